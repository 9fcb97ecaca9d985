#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "base/worker_pool.h"
#include "headrace/error.h"

namespace headrace {

class SharedLoop;

/// A WorkerPool::ParallelFor that goes on while its owner does something else. The owner makes the
/// calls that are left when it waits, so tasks on the pool may use this too.
class BackgroundLoop {
 public:
  /// If the pool has no thread to spare, all calls are made before this returns.
  BackgroundLoop(WorkerPool& pool, size_t count, std::function<Status(size_t)> body);
  BackgroundLoop(const BackgroundLoop&) = delete;
  BackgroundLoop& operator=(const BackgroundLoop&) = delete;
  /// Drops the calls that have not started, and waits for those that have.
  ~BackgroundLoop();

  /// Makes one of the calls on this thread. Returns false if all have started.
  bool Help();

  /// Returns the error of the lowest index that failed, however often it is called.
  Status Wait();

 private:
  std::function<Status(size_t)> body_;
  std::shared_ptr<SharedLoop> loop_;
  bool is_serial_;  // There is just one call, whose time is not yet on the owner's serial clock.
};

}  // namespace headrace
