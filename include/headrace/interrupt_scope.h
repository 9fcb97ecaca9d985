#pragma once

#include "headrace/error.h"

namespace headrace {

/// Lets a program end the waits of any call that it makes on this thread: for a lock, or for a
/// store or catalog that is failing or silent.
///
/// While the scope lives, those waits run `check` now and then, on this thread. Once it has given
/// an error, a wait for a lock fails with that error, and a request fails as it would if its time
/// for retries had run out. So a commit may still succeed, or end with kCommitUnknown.
class InterruptScope {
 public:
  explicit InterruptScope(InterruptCheck check);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

  /// Runs the checks of this scope and of those around it. Their first error is kept, and returned
  /// from then on.
  Status Check();

 private:
  InterruptCheck check_;
  InterruptScope* outer_;
  Status error_;
};

}  // namespace headrace
