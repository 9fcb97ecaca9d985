#include "base/interrupts.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "base/clock.h"
#include "base/error.h"

namespace headrace {
namespace {

using SteadyClock = std::chrono::steady_clock;

// It belongs to the calling thread rather than to a scope, since a task that one call has left in
// the background may hold up the next.
struct Caller {
  std::atomic<bool> is_interrupted = false;
  std::atomic<SteadyClock::time_point> last_interrupted = SteadyClock::time_point::min();
};

thread_local InterruptScope* innermost_scope = nullptr;
// While this thread runs a task, the caller that has spawned it.
thread_local const std::shared_ptr<Caller>* spawner = nullptr;
// A writer may be destroyed as the process exits, which is after the objects of its thread.
thread_local bool has_thread_ended = false;

std::shared_ptr<Caller> CurrentCaller() {
  struct OfThread {
    OfThread() = default;
    OfThread(const OfThread&) = delete;
    OfThread& operator=(const OfThread&) = delete;
    ~OfThread() { has_thread_ended = true; }

    std::shared_ptr<Caller> caller = std::make_shared<Caller>();
  };
  if (spawner != nullptr) return *spawner;
  if (has_thread_ended) return std::make_shared<Caller>();
  thread_local const OfThread kOwn;
  return kOwn.caller;
}

}  // namespace

InterruptScope::InterruptScope(InterruptCheck check)
    : check_(std::move(check)), outer_(std::exchange(innermost_scope, this)) {}

InterruptScope::~InterruptScope() {
  innermost_scope = outer_;
  if (error_.ok()) return;
  CurrentCaller()->last_interrupted = SteadyClock::now();
  CurrentCaller()->is_interrupted = false;
}

Status InterruptScope::Check() {
  if (error_.ok() && outer_ != nullptr) error_ = outer_->Check();
  if (error_.ok()) error_ = CatchExceptions([&] { return Poll(check_); });
  if (!error_.ok()) CurrentCaller()->is_interrupted = true;
  return error_;
}

Status CheckInterrupts() {
  if (innermost_scope != nullptr) ARROW_RETURN_NOT_OK(innermost_scope->Check());
  return CurrentCaller()->is_interrupted ? Status::Cancelled("interrupted") : Status::OK();
}

bool WasInterruptedSince(SteadyClock::time_point time) {
  return IsInterrupted() || CurrentCaller()->last_interrupted.load() >= time;
}

std::function<void()> WithCallersInterrupts(std::function<void()> task) {
  return [caller = CurrentCaller(), task = std::move(task)] {
    const std::shared_ptr<Caller>* outer = std::exchange(spawner, &caller);
    task();
    spawner = outer;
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
