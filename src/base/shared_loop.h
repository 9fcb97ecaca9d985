#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>

#include "base/worker_pool.h"
#include "headrace/error.h"

namespace headrace {

/// The calls `body(0)` to `body(count - 1)`, which threads claim one by one. Helpers can start
/// after the loop is over, so they share it; they then find nothing to claim and never touch
/// `body`.
class SharedLoop {
 public:
  /// `body` must live until Wait has returned.
  SharedLoop(size_t count, const std::function<Status(size_t)>& body)
      : count_(count), body_(&body), failed_index_(count) {}

  /// Makes the next call that nobody has claimed. Returns false if there is none.
  bool RunNext();
  void RunRest();
  /// Claims the rest of the calls, and makes none of them.
  void SkipRest();

  /// Waits until all calls are over, and returns the error of the lowest index that failed.
  Status Wait();

  /// The serial time of the longest call. Ask for it after Wait.
  std::chrono::nanoseconds longest_call() const { return longest_call_; }

 private:
  size_t count_;
  const std::function<Status(size_t)>* body_;
  std::atomic<size_t> next_ = 0;

  std::mutex mutex_;
  std::condition_variable all_finished_;
  size_t finished_ = 0;
  size_t failed_index_;
  Status error_;
  std::chrono::nanoseconds longest_call_{0};
};

/// Asks for up to `count` threads of the pool to work on the loop, and returns how many it got.
size_t SpawnHelpers(WorkerPool& pool, const std::shared_ptr<SharedLoop>& loop, size_t count);

}  // namespace headrace
