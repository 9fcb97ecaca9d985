#include "base/background_loop.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/serial_time.h"
#include "base/shared_loop.h"

namespace headrace {

BackgroundLoop::BackgroundLoop(WorkerPool& pool, size_t count, std::function<Status(size_t)> body)
    : body_(std::move(body)),
      loop_(std::make_shared<SharedLoop>(count, body_)),
      is_serial_(count == 1) {
  if (SpawnHelpers(pool, loop_, std::min<size_t>(count, pool.thread_count())) == 0)
    loop_->RunRest();
}

BackgroundLoop::~BackgroundLoop() {
  loop_->SkipRest();
  std::ignore = loop_->Wait();
}

bool BackgroundLoop::Help() { return loop_->RunNext(); }

Status BackgroundLoop::Wait() {
  loop_->RunRest();
  Status status = loop_->Wait();
  if (std::exchange(is_serial_, false)) AddSerialTime(loop_->longest_call());
  return status;
}

}  // namespace headrace
