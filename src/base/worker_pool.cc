#include "base/worker_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <utility>

#include <arrow/util/thread_pool.h>

#include "base/error.h"
#include "base/interrupts.h"
#include "base/process_local.h"
#include "base/serial_time.h"
#include "base/shared_loop.h"
#include "base/task_threads.h"
#include "base/text.h"

namespace headrace {
namespace {

Result<int> ConfiguredThreadCount() {
  const char* text = std::getenv("HEADRACE_THREADS");
  if (text == nullptr || *text == '\0') return arrow::internal::ThreadPool::DefaultCapacity();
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
  if (thread_count < 1)
    return Error(ErrorKind::kInvalidArgument, "{} threads cannot do any work", thread_count);
  return std::make_shared<WorkerPool>(thread_count);
}

WorkerPool::WorkerPool(int thread_count) : threads_(std::make_shared<TaskThreads>(thread_count)) {}

int WorkerPool::thread_count() const { return threads_->max_count(); }

InterruptCheck WorkerPool::ForCallersThread(InterruptCheck check) const {
  return [threads = threads_, check = std::move(check)] {
    return threads->IncludeThisThread() ? Status::OK() : Poll(check);
  };
}

Status WorkerPool::Spawn(std::function<void()> task) {
  if (thread_count() == 1) return Status::CapacityError("the pool has no thread to spare");
  return CatchExceptions([&] {
    threads_->Run(WithCallersInterrupts(std::move(task)));
    return Status::OK();
  });
}

Status WorkerPool::ParallelFor(size_t count, const std::function<Status(size_t)>& body) {
  return ParallelForIf(true, count, body);
}

// The calling thread is one of the workers, and does the share of any that cannot start.
Status WorkerPool::ParallelForIf(bool worth_sharing, size_t count,
                                 const std::function<Status(size_t)>& body) {
  if (!worth_sharing || count < 2) {
    Status status;
    for (size_t i = 0; i < count; ++i) status &= CatchExceptions([&] { return body(i); });
    return status;
  }
  const auto loop = std::make_shared<SharedLoop>(count, body);
  SpawnHelpers(*this, loop, std::min<size_t>(count, thread_count()) - 1);
  loop->RunRest();
  Status status = loop->Wait();
  AddSerialTime(loop->longest_call());
  return status;
}

Status WorkerPool::ParallelForBeside(const std::function<Status()>& own_work, size_t count,
                                     const std::function<Status(size_t)>& body) {
  const auto loop = std::make_shared<SharedLoop>(count, body);
  SpawnHelpers(*this, loop, std::min<size_t>(count, thread_count() - 1));
  Status own;
  const auto call = [&] { own = CatchExceptions(own_work); };
  const std::chrono::nanoseconds own_time = RunAsShared(std::ref(call));
  loop->RunRest();
  const Status status = loop->Wait();
  AddSerialTime(std::max(own_time, loop->longest_call()));
  return status & own;
}

}  // namespace headrace
