#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

#include "base/worker_pool.h"
#include "headrace/error.h"

namespace headrace {

/// Background work that holds memory. Tasks in one lane run in the order posted, and lanes run in
/// parallel. The first failure is kept, and every task that has not started by then is dropped.
class WorkQueue {
  struct Task {
    int64_t memory_bytes;
    std::function<Status()> run;
  };

 public:
  /// The tasks of one lane run in order. A lane must outlive the queue.
  class Lane {
    friend class WorkQueue;
    std::list<Task> tasks_;
    bool running_ = false;
    std::chrono::nanoseconds serial_time_{0};
  };

  explicit WorkQueue(WorkerPool& pool) : pool_(&pool) {}
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  /// Drops the tasks that have not started, and waits for those that have.
  ~WorkQueue();

  /// `memory_bytes` is what the task holds until it has run.
  void Post(Lane& lane, int64_t memory_bytes, std::function<Status()> task);

  /// Waits until unfinished tasks hold at most `memory_bytes`. Returns the first failure, if any.
  Status WaitUntilHolding(int64_t memory_bytes);

  /// Waits for every task. Returns the first failure, if any.
  Status Drain();

 private:
  void Run(Lane& lane);

  WorkerPool* pool_;
  std::mutex mutex_;
  std::condition_variable progress_;
  int64_t held_bytes_ = 0;
  int64_t running_lanes_ = 0;
  Status error_;
  std::chrono::nanoseconds busiest_lane_time_{0};
  std::chrono::nanoseconds counted_time_{0};  // The part of that which is on a serial clock.
};

}  // namespace headrace
