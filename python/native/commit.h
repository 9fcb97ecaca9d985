#pragma once

#include <memory>
#include <optional>
#include <utility>

#include <headrace/table.h>

#include "native/bindings.h"

namespace headrace::python {

PartitionSpec ToPartitionSpec(const nb::dict& partition);

/// A committer that keeps its last snapshot, for Python to call its own callbacks with.
template <typename Committer>
struct Watched {
  explicit Watched(Committer watched) : committer(std::move(watched)) {
    committer.AddCallback(
        [last = last](const Snapshot& snapshot, const auto&) { *last = snapshot; });
  }

  Result<std::optional<Snapshot>> SnapshotOf(const Result<std::optional<int64_t>>& id) const {
    ARROW_RETURN_NOT_OK(id);
    return id->has_value() ? std::optional(*last) : std::nullopt;
  }

  Committer committer;
  std::shared_ptr<Snapshot> last = std::make_shared<Snapshot>();
};

}  // namespace headrace::python
