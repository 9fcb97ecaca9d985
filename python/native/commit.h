#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <headrace/table.h>

#include "native/bindings.h"

namespace headrace::python {

PartitionSpec ToPartitionSpec(const nb::dict& partition);
nb::tuple PartitionTuple(const Partition& partition);
nb::list ReplacementTuples(const std::vector<ReplacedPartition>& replaced);

/// A snapshot, and the messages as it has them.
using Published = std::pair<Snapshot, std::vector<CommitMessage>>;

/// A committer that keeps what it has published last, for Python to call its own callbacks with.
template <typename Committer>
struct Watched {
  explicit Watched(Committer watched) : committer(std::move(watched)) {
    committer.AddCallback([last = last](const Snapshot& snapshot, const auto& messages) {
      *last = {snapshot, messages};
    });
  }

  Result<std::optional<Published>> PublishedAs(const Result<std::optional<int64_t>>& id) const {
    ARROW_RETURN_NOT_OK(id);
    return id->has_value() ? std::optional(std::move(*last)) : std::nullopt;
  }

  Committer committer;
  std::shared_ptr<Published> last = std::make_shared<Published>();
};

}  // namespace headrace::python
