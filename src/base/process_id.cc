#include "base/process_id.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>

namespace headrace {
namespace {

// 0 until the library is loaded, and for good if it cannot learn of forks.
std::atomic<pid_t> known_process_id = 0;

void NoteProcessId() { known_process_id = ::getpid(); }

[[gnu::constructor]] void FollowForks() {
  if (::pthread_atfork(nullptr, nullptr, NoteProcessId) == 0) NoteProcessId();
}

}  // namespace

pid_t ProcessId() {
  const pid_t id = known_process_id.load(std::memory_order_relaxed);
  return id != 0 ? id : ::getpid();
}

}  // namespace headrace
