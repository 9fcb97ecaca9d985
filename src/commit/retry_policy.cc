#include "commit/retry_policy.h"

#include <algorithm>

#include "base/error.h"
#include "base/ids.h"

namespace headrace {

RetryPolicy::RetryPolicy(const CommitOptions& options, Clock& clock,
                         const InterruptCheck& interrupt_check)
    : options_(&options),
      clock_(&clock),
      interrupt_check_(&interrupt_check),
      start_millis_(clock.NowMillis()),
      attempt_start_millis_(start_millis_),
      shortest_attempt_millis_(options.max_wait_millis) {}

int64_t RetryPolicy::age_millis() const {
  return std::max<int64_t>(clock_->NowMillis() - start_millis_, 0);
}

Status RetryPolicy::WaitForNextAttempt() {
  const bool timed_out = options_->timeout_millis && age_millis() >= *options_->timeout_millis;
  if (++attempt_count_ > options_->max_retries || timed_out) {
    return Error(ErrorKind::kCommitConflict,
                 "other commits won the race for the next snapshot {} times; option '{}' allows no "
                 "more attempts",
                 attempt_count_, timed_out ? "commit.timeout" : "commit.max-retries");
  }

  constexpr int64_t kAttemptsPerFirstWait = 8;
  constexpr int64_t kPollMillis = 50;
  shortest_attempt_millis_ =
      std::clamp<int64_t>(clock_->NowMillis() - attempt_start_millis_, 0, shortest_attempt_millis_);
  const int64_t first_bound_millis = std::min(
      std::max(options_->min_wait_millis, kAttemptsPerFirstWait * shortest_attempt_millis_),
      options_->max_wait_millis);
  // A random wait keeps the losers of one race from meeting in the next.
  auto wait_millis = static_cast<int64_t>(
      RandomBits() % (static_cast<uint64_t>(first_bound_millis / attempt_count_) + 1));
  for (; wait_millis > 0; wait_millis -= kPollMillis) {
    ARROW_RETURN_NOT_OK(Poll(*interrupt_check_));
    clock_->SleepMillis(std::min(wait_millis, kPollMillis));
  }
  attempt_start_millis_ = clock_->NowMillis();
  return Status::OK();
}

}  // namespace headrace
