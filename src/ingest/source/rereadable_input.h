#pragma once

#include <memory>
#include <utility>

#include "ingest/source/byte_source.h"
#include "ingest/source/input_paths.h"

namespace headrace {

/// A file or pipe over which a load makes several passes. Between them it holds no descriptor, but
/// for that of a pipe's copy.
class RereadableInput {
 public:
  explicit RereadableInput(InputPath path) : path_(std::move(path)) {}

  const InputPath& path() const { return path_; }

  /// A pass that is not the last copies a pipe, as its bytes come. The last takes that copy away.
  Result<std::shared_ptr<LocalFile>> Open(bool is_last_pass, const InterruptCheck& interrupt_check);

  /// Later passes get this file in place of the input, or the input again if it is null.
  void SetCopy(std::shared_ptr<LocalFile> copy) { copy_ = std::move(copy); }

 private:
  InputPath path_;
  std::shared_ptr<LocalFile> copy_;
  Status failure_;  // A copy that has failed has taken bytes from the pipe, so that is final.
};

}  // namespace headrace
