#include "base/shared_loop.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/interrupts.h"
#include "base/serial_time.h"

namespace headrace {

bool SharedLoop::RunNext() {
  const size_t index = next_++;
  if (index >= count_) return false;
  Status status;
  const auto call = [&] { status = CatchExceptions([&] { return (*body_)(index); }); };
  const std::chrono::nanoseconds time = RunAsShared(std::ref(call));

  const std::scoped_lock lock(mutex_);
  longest_call_ = std::max(longest_call_, time);
  if (!status.ok() && index < failed_index_) {
    failed_index_ = index;
    error_ = std::move(status);
  }
  if (++finished_ == count_) all_finished_.notify_one();
  return true;
}

void SharedLoop::RunRest() {
  while (RunNext()) {
  }
}

void SharedLoop::SkipRest() {
  const size_t claimed = std::min(next_.exchange(count_), count_);
  const std::scoped_lock lock(mutex_);
  finished_ += count_ - claimed;
}

Status SharedLoop::Wait() {
  std::unique_lock lock(mutex_);
  WaitForTasks(all_finished_, lock, [&] { return finished_ == count_; });
  return error_;
}

size_t SpawnHelpers(WorkerPool& pool, const std::shared_ptr<SharedLoop>& loop, size_t count) {
  size_t spawned = 0;
  while (spawned < count && pool.Spawn([loop] { loop->RunRest(); }).ok()) ++spawned;
  return spawned;
}

}  // namespace headrace
