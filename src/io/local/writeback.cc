#include "io/local/writeback.h"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "base/worker_pool.h"

namespace headrace {

void Writeback::Advance(int descriptor, int64_t size_bytes) {
  constexpr int64_t kStepBytes = int64_t{8} << 20;
  const int64_t length = size_bytes - started_bytes_;
  if (length < kStepBytes || (is_starting_ && *is_starting_)) return;
  const int64_t offset = std::exchange(started_bytes_, size_bytes);
  if (!StartOnOtherThread(descriptor, offset, length))
    ::sync_file_range(descriptor, offset, length, SYNC_FILE_RANGE_WRITE);
}

// The call may wait for the disk, so it is kept from the threads that encode.
bool Writeback::StartOnOtherThread(int descriptor, int64_t offset, int64_t length) {
  const auto encoders = WorkerPool::Shared();
  if (!encoders.ok() || (*encoders)->thread_count() == 1) return false;
  const auto threads = WorkerPool::ForRequests();
  if (!threads.ok()) return false;
  is_starting_ = std::make_shared<std::atomic<bool>>(true);
  // The file may be closed before the thread gets its turn.
  const int copy = ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  const auto start = [copy, offset, length, is_starting = is_starting_] {
    ::sync_file_range(copy, offset, length, SYNC_FILE_RANGE_WRITE);
    ::close(copy);
    *is_starting = false;
  };
  if (copy >= 0 && (*threads)->Spawn(start).ok()) return true;
  if (copy >= 0) ::close(copy);
  is_starting_ = nullptr;
  return false;
}

}  // namespace headrace
