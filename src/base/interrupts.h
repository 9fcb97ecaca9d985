// How waits heed the InterruptScope of the thread that has called Headrace.
//
// Only that thread may run the scope's check, but it often just waits for a task on another thread,
// which in turn waits for a server. So the caller runs the check whenever it waits, and notes an
// interrupt where the tasks which it has spawned can see it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>

#include "headrace/error.h"
#include "headrace/interrupt_scope.h"

namespace headrace {

/// How often a wait runs the check.
inline constexpr std::chrono::milliseconds kInterruptPollInterval{50};

/// How long a server may be silent after an interrupt. One that is well answers sooner, so that
/// files can still be deleted and locks released.
inline constexpr std::chrono::seconds kSilenceAfterInterrupt{2};

/// The error of this thread's scope or, in a task, a plain one if its caller was interrupted.
Status CheckInterrupts();

inline bool IsInterrupted() { return !CheckInterrupts().ok(); }

/// Whether this thread, or the caller of its task, was interrupted at or after that time.
bool WasInterruptedSince(std::chrono::steady_clock::time_point time);

/// Wraps a task for another thread, so that it sees the interrupts of this one.
std::function<void()> WithCallersInterrupts(std::function<void()> task);

/// Sleeps, unless CheckInterrupts gives an error first.
Status SleepInterruptibly(int64_t millis);

/// As `changed.wait(lock, is_over)`. An interrupt does not end this wait, but it reaches the tasks.
void WaitForTasks(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                  const std::function<bool()>& is_over);

}  // namespace headrace
