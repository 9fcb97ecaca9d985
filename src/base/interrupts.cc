#include "base/interrupts.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "base/clock.h"
#include "base/error.h"

namespace headrace {
namespace {

using InterruptFlag = std::shared_ptr<std::atomic<bool>>;

thread_local InterruptScope* innermost_scope = nullptr;
// It belongs to the calling thread rather than to a scope, since a task that one call has left in
// the background may hold up the next. While a thread runs a task, this is the flag of its caller.
thread_local InterruptFlag callers_flag;

const InterruptFlag& CallersFlag() {
  if (!callers_flag) callers_flag = std::make_shared<std::atomic<bool>>(false);
  return callers_flag;
}

}  // namespace

InterruptScope::InterruptScope(InterruptCheck check)
    : check_(std::move(check)), outer_(std::exchange(innermost_scope, this)) {}

InterruptScope::~InterruptScope() {
  innermost_scope = outer_;
  if (!error_.ok() && callers_flag) *callers_flag = false;
}

Status InterruptScope::Check() {
  if (error_.ok() && outer_ != nullptr) error_ = outer_->Check();
  if (error_.ok()) error_ = CatchExceptions([&] { return Poll(check_); });
  if (!error_.ok() && callers_flag) *callers_flag = true;
  return error_;
}

Status CheckInterrupts() {
  if (innermost_scope != nullptr) ARROW_RETURN_NOT_OK(innermost_scope->Check());
  return callers_flag && *callers_flag ? Status::Cancelled("interrupted") : Status::OK();
}

std::function<void()> WithCallersInterrupts(std::function<void()> task) {
  return [flag = CallersFlag(), task = std::move(task)] {
    const InterruptFlag own_flag = std::exchange(callers_flag, flag);
    task();
    callers_flag = own_flag;
  };
}

Status SleepInterruptibly(int64_t millis) {
  for (; millis > 0; millis -= kInterruptPollInterval.count()) {
    ARROW_RETURN_NOT_OK(CheckInterrupts());
    Clock().SleepMillis(std::min<int64_t>(millis, kInterruptPollInterval.count()));
  }
  return Status::OK();
}

void WaitForTasks(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                  const std::function<bool()>& is_over) {
  while (!changed.wait_for(lock, kInterruptPollInterval, is_over)) {
    lock.unlock();
    ARROW_UNUSED(CheckInterrupts());
    lock.lock();
  }
}

}  // namespace headrace
