#pragma once

#include <atomic>
#include <functional>
#include <memory>

namespace headrace {

/// Threads that run tasks in the order in which they come. They start as they are needed, and a
/// forked child gets new ones.
///
/// Arrow's thread pool wraps each task in a tracing span, whose globals are destroyed as the
/// process exits. A helper that starts after its loop is over would then crash. These threads use
/// no global.
class TaskThreads {
 public:
  explicit TaskThreads(int max_count);
  TaskThreads(const TaskThreads&) = delete;
  TaskThreads& operator=(const TaskThreads&) = delete;
  /// The threads end by themselves once no task is left.
  ~TaskThreads();

  int max_count() const { return max_count_; }
  bool IncludeThisThread() const;

  /// Throws, and does not keep the task, if there is no thread and none can start.
  void Run(std::function<void()> task);

 private:
  class Queue;
  struct OfProcess;

  OfProcess& OfThisProcess();

  int max_count_;
  std::atomic<OfProcess*> latest_;
};

}  // namespace headrace
