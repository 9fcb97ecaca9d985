#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "headrace/error.h"

namespace headrace {

class TaskThreads;

/// The threads that encode. A forked child gets new ones on first use. A pool of one thread starts
/// none, and leaves all work to its callers, so that they use one core.
class WorkerPool {
 public:
  /// The pool of the process: HEADRACE_THREADS threads, or one for each usable core.
  static Result<std::shared_ptr<WorkerPool>> Shared();

  /// The process's pool of that size. Its threads start as they are needed.
  static Result<std::shared_ptr<WorkerPool>> Shared(int thread_count);

  /// The process's threads for work that waits on a network rather than computes. A task there must
  /// not wait for one that it has spawned, except through ParallelFor.
  static Result<std::shared_ptr<WorkerPool>> ForRequests();

  static Result<std::shared_ptr<WorkerPool>> Make(int thread_count);

  explicit WorkerPool(int thread_count);

  int thread_count() const;

  /// Wraps `check` so that it does nothing on the pool's threads, since a caller's check may run
  /// only on the caller's own.
  InterruptCheck ForCallersThread(InterruptCheck check) const;

  /// If this fails, the task has not started, and the caller must run it.
  Status Spawn(std::function<void()> task);

  /// Runs `body(0)` to `body(count - 1)`, started in that order, and returns the error of the
  /// lowest index that failed. The calling thread takes part and waits only for calls that are
  /// already running, so tasks on the pool may use this too.
  Status ParallelFor(size_t count, const std::function<Status(size_t)>& body);

  /// As ParallelFor, but on the calling thread alone unless the work is `worth_sharing`.
  Status ParallelForIf(bool worth_sharing, size_t count, const std::function<Status(size_t)>& body);

  /// As ParallelFor, but the calling thread does `own_work` before it takes part. An error of
  /// `body` is reported before one of `own_work`.
  Status ParallelForBeside(const std::function<Status()>& own_work, size_t count,
                           const std::function<Status(size_t)>& body);

 private:
  std::shared_ptr<TaskThreads> threads_;
};

}  // namespace headrace
