#include "base/task_threads.h"

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/process_id.h"

namespace headrace {
namespace {

thread_local const void* queue_of_this_thread = nullptr;

}  // namespace

// The threads share it, and so may outlive their owner.
class TaskThreads::Queue : public std::enable_shared_from_this<Queue> {
 public:
  void Push(std::function<void()> task, int max_threads) {
    {
      const std::scoped_lock lock(mutex_);
      if (std::ssize(tasks_) >= idle_count_ && thread_count_ < max_threads) StartThread();
      tasks_.push_back(std::move(task));
    }
    changed_.notify_one();
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

 private:
  void StartThread() {
    try {
      std::thread([self = shared_from_this()] { self->Work(); }).detach();
    } catch (const std::system_error&) {
      if (thread_count_ == 0) throw;
      return;
    }
    ++thread_count_;
    ++idle_count_;
  }

  void Work() {
    queue_of_this_thread = this;
    ::pthread_setname_np(::pthread_self(), "headrace");
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return is_closed_ || !tasks_.empty(); });
      if (tasks_.empty()) return;
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      --idle_count_;
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
      ++idle_count_;
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  int thread_count_ = 0;
  int idle_count_ = 0;
  bool is_closed_ = false;
};

// A forked child never touches its parent's queue, whose mutex may be held for good.
struct TaskThreads::OfProcess {
  pid_t process = ProcessId();
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
  OfProcess* of_parent = nullptr;  // Keeps it reachable, for leak checkers.
};

TaskThreads::TaskThreads(int max_count) : max_count_(max_count), latest_(new OfProcess()) {}

TaskThreads::~TaskThreads() {
  if (latest_.load()->process != ProcessId()) return;
  const std::unique_ptr<OfProcess> own(latest_);
  own->queue->Close();
}

bool TaskThreads::IncludeThisThread() const {
  return queue_of_this_thread == latest_.load()->queue.get();
}

void TaskThreads::Run(std::function<void()> task) {
  OfThisProcess().queue->Push(std::move(task), max_count_);
}

TaskThreads::OfProcess& TaskThreads::OfThisProcess() {
  OfProcess* seen = latest_;
  if (seen->process == ProcessId()) return *seen;
  auto fresh = std::make_unique<OfProcess>();
  fresh->of_parent = seen;
  return latest_.compare_exchange_strong(seen, fresh.get()) ? *fresh.release() : *seen;
}

}  // namespace headrace
