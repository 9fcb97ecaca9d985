#include "write/request_loop.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "base/error.h"
#include "base/interrupts.h"
#include "base/worker_pool.h"

namespace headrace {

Result<size_t> RunRequestsInOrder(size_t count, const std::function<bool(size_t)>& may_start,
                                  const std::function<bool(size_t, const InterruptCheck&)>& request,
                                  const InterruptCheck& interrupt_check) {
  ARROW_RETURN_NOT_OK(Poll(interrupt_check));
  ARROW_ASSIGN_OR_RAISE(const auto pool, WorkerPool::ForRequests());
  std::mutex mutex;
  std::condition_variable worker_ended;
  size_t next = 0;
  size_t worker_count = 0;
  std::atomic<size_t> end = count;  // It only falls, and only under the mutex.

  const auto work = [&] {
    std::unique_lock lock(mutex);
    while (next < end) {
      if (!may_start(next)) {
        end = next;
        break;
      }
      const size_t index = next++;
      lock.unlock();
      const bool goes_on = request(index, [&end, index] {
        return index < end ? Status::OK() : Status::Cancelled("no longer wanted");
      });
      lock.lock();
      if (!goes_on) end = std::min<size_t>(end, index + 1);
    }
    --worker_count;
    worker_ended.notify_one();
  };

  std::unique_lock lock(mutex);
  Status status;
  while (status.ok() && worker_count < std::min<size_t>(count, pool->thread_count())) {
    status = pool->Spawn(work);
    if (status.ok()) ++worker_count;
  }
  if (worker_count > 0) status = Status::OK();  // Fewer threads will do.
  while (!worker_ended.wait_for(lock, kInterruptPollInterval, [&] { return worker_count == 0; })) {
    lock.unlock();
    status &= CheckInterrupts();
    if (status.ok()) status = CatchExceptions([&] { return Poll(interrupt_check); });
    lock.lock();
    if (!status.ok()) end = 0;
  }
  ARROW_RETURN_NOT_OK(status);
  return end.load();
}

}  // namespace headrace
