#include "base/worker_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <utility>

#include <arrow/util/thread_pool.h>

#include "base/error.h"
#include "base/interrupts.h"
#include "base/process_local.h"
#include "base/text.h"

namespace headrace {
namespace {

using arrow::internal::ThreadPool;

// Helpers can start after the loop is over, so they share this; they then find nothing to claim
// and never touch `body`.
class SharedLoop {
 public:
  SharedLoop(size_t count, const std::function<Status(size_t)>& body)
      : count_(count), body_(&body), failed_index_(count) {}

  void Work() {
    for (size_t index = next_++; index < count_; index = next_++) {
      Status status = CatchExceptions([&] { return (*body_)(index); });
      const std::scoped_lock lock(mutex_);
      if (!status.ok() && index < failed_index_) {
        failed_index_ = index;
        error_ = std::move(status);
      }
      if (++finished_ == count_) all_finished_.notify_one();
    }
  }

  Status Wait() {
    std::unique_lock lock(mutex_);
    WaitForTasks(all_finished_, lock, [&] { return finished_ == count_; });
    return error_;
  }

 private:
  size_t count_;
  const std::function<Status(size_t)>* body_;
  std::atomic<size_t> next_ = 0;

  std::mutex mutex_;
  std::condition_variable all_finished_;
  size_t finished_ = 0;
  size_t failed_index_;
  Status error_;
};

// The calling thread is one of the workers, and does the share of any that cannot start.
void SpawnHelpers(WorkerPool& pool, const std::shared_ptr<SharedLoop>& loop, size_t workers) {
  for (size_t helper = 1; helper < workers; ++helper) {
    if (!pool.Spawn([loop] { loop->Work(); }).ok()) break;
  }
}

Result<int> ConfiguredThreadCount() {
  const char* text = std::getenv("HEADRACE_THREADS");
  if (text == nullptr || *text == '\0') return ThreadPool::DefaultCapacity();
  const int count = ParseNumber<int>(text).value_or(0);
  if (count < 1) {
    return Error(ErrorKind::kInvalidArgument, "HEADRACE_THREADS is {}, not a positive number",
                 Quote(text));
  }
  return count;
}

}  // namespace

Result<std::shared_ptr<WorkerPool>> WorkerPool::Shared() {
  ARROW_ASSIGN_OR_RAISE(const int thread_count, ConfiguredThreadCount());
  return Shared(thread_count);
}

// The pools are never destroyed, so that a writer may still use one while the process exits. Their
// list takes no lock, which a fork could leave held.
Result<std::shared_ptr<WorkerPool>> WorkerPool::Shared(int thread_count) {
  struct Node {
    std::shared_ptr<WorkerPool> pool;
    Node* next;
  };
  static std::atomic<Node*> first = nullptr;
  while (true) {
    Node* known = first;
    for (const Node* node = known; node != nullptr; node = node->next) {
      if (node->pool->thread_count() == thread_count) return node->pool;
    }
    ARROW_ASSIGN_OR_RAISE(auto pool, Make(thread_count));
    auto node = std::make_unique<Node>(Node{std::move(pool), known});
    if (first.compare_exchange_strong(known, node.get())) return node.release()->pool;
  }
}

Result<std::shared_ptr<WorkerPool>> WorkerPool::ForRequests() {
  struct RequestThreads {
    Result<std::shared_ptr<WorkerPool>> pool = Make(/*thread_count=*/16);
  };
  return ProcessLocal<RequestThreads>().pool;
}

Result<std::shared_ptr<WorkerPool>> WorkerPool::Make(int thread_count) {
  ARROW_ASSIGN_OR_RAISE(auto threads, ThreadPool::Make(thread_count));
  return std::make_shared<WorkerPool>(std::move(threads));
}

WorkerPool::WorkerPool(std::shared_ptr<ThreadPool> threads) : threads_(std::move(threads)) {}

int WorkerPool::thread_count() const { return threads_->GetCapacity(); }

InterruptCheck WorkerPool::ForCallersThread(InterruptCheck check) const {
  return [threads = threads_, check = std::move(check)] {
    return threads->OwnsThisThread() ? Status::OK() : Poll(check);
  };
}

Status WorkerPool::Spawn(std::function<void()> task) {
  if (thread_count() == 1) return Status::CapacityError("the pool has no thread to spare");
  return CatchExceptions([&] {
    return threads_->Spawn([task = WithCallersInterrupts(std::move(task))] {
      [[maybe_unused]] static thread_local const int kNamed =
          pthread_setname_np(pthread_self(), "headrace");
      task();
    });
  });
}

Status WorkerPool::ParallelFor(size_t count, const std::function<Status(size_t)>& body) {
  return ParallelForIf(true, count, body);
}

Status WorkerPool::ParallelForIf(bool worth_sharing, size_t count,
                                 const std::function<Status(size_t)>& body) {
  const auto loop = std::make_shared<SharedLoop>(count, body);
  const size_t workers = worth_sharing ? std::min<size_t>(count, thread_count()) : 1;
  SpawnHelpers(*this, loop, workers);
  loop->Work();
  return loop->Wait();
}

Status WorkerPool::ParallelForBeside(const std::function<Status()>& own_work, size_t count,
                                     const std::function<Status(size_t)>& body) {
  const auto loop = std::make_shared<SharedLoop>(count, body);
  SpawnHelpers(*this, loop, std::min<size_t>(count + 1, thread_count()));
  const Status own = CatchExceptions(own_work);
  loop->Work();
  return loop->Wait() & own;
}

}  // namespace headrace
