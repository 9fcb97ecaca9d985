#include "format/zstd.h"

#include <zstd.h>

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/process_local.h"

namespace headrace {
namespace {

using ZstdContext = std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)>;

// There are never more than the threads that have compressed at the same time.
class IdleZstdContexts {
 public:
  // Null if there is no memory for one.
  ZstdContext Take() {
    std::unique_lock lock(mutex_);
    if (contexts_.empty()) {
      lock.unlock();
      return {ZSTD_createCCtx(), &ZSTD_freeCCtx};
    }
    ZstdContext context = std::move(contexts_.back());
    contexts_.pop_back();
    return context;
  }

  // The tables of high levels are large, and setting them up is little beside their work.
  void GiveBack(ZstdContext context) {
    constexpr size_t kMaxKeptBytes = size_t{2} << 20;
    if (ZSTD_sizeof_CCtx(context.get()) > kMaxKeptBytes) return;
    const std::scoped_lock lock(mutex_);
    contexts_.push_back(std::move(context));
  }

 private:
  std::mutex mutex_;
  std::vector<ZstdContext> contexts_;
};

}  // namespace

Status CompressWithZstd(std::string_view bytes, int level, ByteVector& out) {
  auto& idle = ProcessLocal<IdleZstdContexts>();
  ZstdContext context = idle.Take();
  if (!context) return Status::OutOfMemory("cannot make a context for zstd");
  const size_t room = ZSTD_compressBound(bytes.size());
  const size_t size =
      ZSTD_compressCCtx(context.get(), out.Extend(room), room, bytes.data(), bytes.size(), level);
  if (ZSTD_isError(size) != 0)
    return Error(ErrorKind::kInternal, "zstd failed: {}", ZSTD_getErrorName(size));
  out.Truncate(out.size() - room + size);
  idle.GiveBack(std::move(context));
  return Status::OK();
}

}  // namespace headrace
