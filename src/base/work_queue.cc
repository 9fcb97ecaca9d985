#include "base/work_queue.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/interrupts.h"
#include "base/serial_time.h"

namespace headrace {

WorkQueue::~WorkQueue() {
  std::unique_lock lock(mutex_);
  error_ &= Status::Cancelled("the queue is closing");
  WaitForTasks(progress_, lock, [&] { return running_lanes_ == 0; });
}

void WorkQueue::Post(Lane& lane, int64_t memory_bytes, std::function<Status()> task) {
  {
    const std::scoped_lock lock(mutex_);
    lane.tasks_.push_back({memory_bytes, std::move(task)});
    held_bytes_ += memory_bytes;
    if (std::exchange(lane.running_, true)) return;
    ++running_lanes_;
  }
  if (!pool_->Spawn([this, &lane] { Run(lane); }).ok()) Run(lane);
}

void WorkQueue::Run(Lane& lane) {
  std::unique_lock lock(mutex_);
  while (!lane.tasks_.empty()) {
    Task task = std::move(lane.tasks_.front());
    lane.tasks_.pop_front();
    const bool dropped = !error_.ok();
    lock.unlock();
    Status status;
    const auto call = [&] {
      if (!dropped) status = CatchExceptions(task.run);
      task.run = nullptr;
    };
    const std::chrono::nanoseconds time = RunAsShared(std::ref(call));
    lock.lock();
    busiest_lane_time_ = std::max(busiest_lane_time_, lane.serial_time_ += time);
    error_ &= status;
    held_bytes_ -= task.memory_bytes;
    progress_.notify_all();
  }
  lane.running_ = false;
  --running_lanes_;
  progress_.notify_all();
}

Status WorkQueue::WaitUntilHolding(int64_t memory_bytes) {
  std::unique_lock lock(mutex_);
  WaitForTasks(progress_, lock, [&] { return held_bytes_ <= memory_bytes; });
  return error_;
}

Status WorkQueue::Drain() {
  std::unique_lock lock(mutex_);
  WaitForTasks(progress_, lock, [&] { return running_lanes_ == 0; });
  AddSerialTime(busiest_lane_time_ - counted_time_);
  counted_time_ = busiest_lane_time_;
  return error_;
}

}  // namespace headrace
