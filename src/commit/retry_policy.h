#pragma once

#include <cstdint>

#include "base/clock.h"
#include "options/job_options.h"

namespace headrace {

/// Decides whether a commit tries again, and waits before it does.
///
/// If the wait grew with each loss, the commit that has just won would go on winning while the
/// others sleep. So the first wait is the longest, a random part of the time that a few attempts
/// take, and it shrinks with each loss. The commit that has waited longest then mostly starts
/// first.
class RetryPolicy {
 public:
  /// All three must outlive the policy.
  RetryPolicy(const CommitOptions& options, Clock& clock, const InterruptCheck& interrupt_check);

  /// Fails with kCommitConflict once the retries or the time are used up.
  Status WaitForNextAttempt();
  /// How long the commit has been trying.
  int64_t age_millis() const;

 private:
  const CommitOptions* options_;
  Clock* clock_;
  const InterruptCheck* interrupt_check_;
  int64_t start_millis_;
  int64_t attempt_start_millis_;
  int64_t shortest_attempt_millis_;
  int64_t attempt_count_ = 0;
};

}  // namespace headrace
