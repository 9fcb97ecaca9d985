#include "io/pending_syncs.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include <arrow/io/interfaces.h>

#include "base/error.h"
#include "base/interrupts.h"

namespace headrace {
namespace {

// There a sync takes less time than to wake a thread.
bool IsInMemory(const std::string& path) {
  struct statfs file_system = {};
  return ::statfs(path.c_str(), &file_system) == 0 && file_system.f_type == TMPFS_MAGIC;
}

}  // namespace

// A thread may get its turn after the owner is gone. So it shares this, and then finds it empty.
class PendingSyncs::Queue {
 public:
  // Returns how many are waiting.
  size_t Push(std::function<Status()> sync) {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(sync));
    return waiting_.size();
  }

  // Runs syncs until none is waiting. Returns the first failure so far.
  Status Work() {
    std::unique_lock lock(mutex_);
    while (!waiting_.empty() && failure_.ok()) {
      std::function<Status()> sync = std::move(waiting_.front());
      waiting_.pop_front();
      ++running_count_;
      lock.unlock();
      const Status status = CatchExceptions(sync);
      sync = nullptr;
      lock.lock();
      failure_ &= status;
      if (--running_count_ == 0) idle_.notify_all();
    }
    return failure_;
  }

  // Drops what still waits.
  Status Finish() {
    std::unique_lock lock(mutex_);
    waiting_.clear();
    WaitForTasks(idle_, lock, [&] { return running_count_ == 0; });
    return failure_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable idle_;
  std::deque<std::function<Status()>> waiting_;
  int running_count_ = 0;
  Status failure_;
};

PendingSyncs::PendingSyncs(const Location& location) : storage_(location.environment.storage) {
  if (!IsLocal(location.path)) return;
  queue_ = std::make_shared<Queue>();
  if (location.environment.pool->thread_count() > 1 && !IsInMemory(location.path))
    threads_ = WorkerPool::ForRequests().ValueOr(nullptr);
}

PendingSyncs::~PendingSyncs() {
  if (queue_) ARROW_UNUSED(queue_->Finish());
}

Status PendingSyncs::Close(std::shared_ptr<arrow::io::OutputStream> file) {
  return Add([file = std::move(file)] { return file->Close(); });
}

Status PendingSyncs::SyncDirectory(std::string path) {
  return Add([this, path = std::move(path)] { return storage_->SyncDirectory(path); });
}

Status PendingSyncs::Add(std::function<Status()> sync) {
  // Each may hold a file open.
  constexpr size_t kMaxWaiting = 16;
  if (!queue_) return sync();
  const size_t waiting_count = queue_->Push(std::move(sync));
  // What no thread takes is left for this one.
  if (threads_) ARROW_UNUSED(threads_->Spawn([queue = queue_] { ARROW_UNUSED(queue->Work()); }));
  return waiting_count < kMaxWaiting ? Status::OK() : queue_->Work();
}

Status PendingSyncs::Wait() {
  if (!queue_) return Status::OK();
  ARROW_UNUSED(queue_->Work());
  return queue_->Finish();
}

}  // namespace headrace
