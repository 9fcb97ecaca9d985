#include "io/object/object_stream.h"

#include <condition_variable>
#include <future>
#include <mutex>
#include <utility>
#include <vector>

#include <arrow/io/interfaces.h>

#include "base/error.h"
#include "base/interrupts.h"
#include "base/process_local.h"
#include "base/worker_pool.h"
#include "io/object/object_file.h"

namespace headrace {
namespace {

// An object has at most 10,000 parts, which at these sizes hold 600 GiB.
size_t SizeOfPart(size_t index) { return (size_t{10} << 20) << (index / 2000); }

// Parts that are on their way lie outside any writer's budget, so a process has few of them.
class BackgroundSlots {
 public:
  // It gives up after a while, since the parts in the slots may need the very thread that waits.
  bool Take() {
    std::unique_lock lock(mutex_);
    if (!freed_.wait_for(lock, std::chrono::seconds(1), [&] { return free_count_ > 0; }))
      return false;
    --free_count_;
    return true;
  }

  void GiveBack() {
    const std::scoped_lock lock(mutex_);
    ++free_count_;
    freed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  int free_count_ = 4;
};

void WaitForPart(const std::future<Result<PartReceipt>>& part) {
  while (part.wait_for(kInterruptPollInterval) != std::future_status::ready)
    ARROW_UNUSED(CheckInterrupts());
}

class ObjectStream final : public arrow::io::OutputStream {
 public:
  ObjectStream(std::shared_ptr<const StoreBucket> bucket, std::string key)
      : bucket_(std::move(bucket)), key_(std::move(key)) {}
  ObjectStream(const ObjectStream&) = delete;
  ObjectStream& operator=(const ObjectStream&) = delete;
  ~ObjectStream() override { GiveUp(); }

  using OutputStream::Write;
  Status Write(const void* data, int64_t size_bytes) override {
    if (is_closed_) return Status::Invalid("the stream is closed");
    if (error_.ok())
      error_ = Append({static_cast<const char*>(data), static_cast<size_t>(size_bytes)});
    return error_;
  }

  Status Close() override {
    if (std::exchange(is_closed_, true)) return error_;
    if (error_.ok()) error_ = upload_ ? FinishParts() : PutWhole();
    if (error_.ok()) upload_.reset();
    GiveUp();
    return error_;
  }

  bool closed() const override { return is_closed_; }
  Result<int64_t> Tell() const override { return size_bytes_; }

 private:
  Status Append(std::string_view bytes) {
    constexpr size_t kSmallBytes = size_t{1} << 20;
    size_bytes_ += std::ssize(bytes);
    while (!bytes.empty()) {
      const size_t part_bytes = SizeOfPart(sent_parts_.size());
      const std::string_view piece = bytes.substr(0, part_bytes - part_.size());
      if (part_.size() + piece.size() > kSmallBytes) part_.reserve(part_bytes);
      part_ += piece;
      bytes.remove_prefix(piece.size());
      if (part_.size() == part_bytes) ARROW_RETURN_NOT_OK(SendPart());
    }
    return Status::OK();
  }

  // The writer waits for a slot or sends the part itself, and so cannot run ahead of the network.
  Status SendPart() {
    if (!upload_) {
      ARROW_ASSIGN_OR_RAISE(upload_, bucket_->StartUpload(key_));
    }
    ARROW_ASSIGN_OR_RAISE(const auto pool, WorkerPool::ForRequests());
    const auto number = static_cast<int32_t>(sent_parts_.size() + 1);
    const auto send = std::make_shared<std::packaged_task<Result<PartReceipt>()>>(
        [upload = upload_.get(), number, bytes = std::exchange(part_, {})]() mutable {
          const std::string freed_on_return = std::move(bytes);
          return CatchExceptions([&] { return upload->SendPart(number, freed_on_return); });
        });
    sent_parts_.push_back(send->get_future());

    auto& slots = ProcessLocal<BackgroundSlots>();
    const auto send_in_slot = [send, &slots] {
      (*send)();
      slots.GiveBack();
    };
    if (!slots.Take()) {
      (*send)();
    } else if (!pool->Spawn(send_in_slot).ok()) {
      send_in_slot();
    }
    return CollectReceipts(/*waits=*/false);
  }

  Status CollectReceipts(bool waits) {
    while (receipts_.size() < sent_parts_.size()) {
      std::future<Result<PartReceipt>>& next = sent_parts_[receipts_.size()];
      if (!waits && next.wait_for(std::chrono::seconds(0)) != std::future_status::ready) break;
      WaitForPart(next);
      ARROW_ASSIGN_OR_RAISE(PartReceipt receipt, next.get());
      receipts_.push_back(std::move(receipt));
    }
    return Status::OK();
  }

  Status FinishParts() {
    if (!part_.empty()) ARROW_RETURN_NOT_OK(SendPart());
    ARROW_RETURN_NOT_OK(CollectReceipts(/*waits=*/true));
    Status completed = upload_->Complete(receipts_);
    if (completed.ok()) return completed;
    // If only the reply was lost, the next attempt finds the upload gone and the object there.
    const std::optional<ObjectStart> stored = ReadStartOf(*bucket_, key_, 1).ValueOr(std::nullopt);
    return stored && stored->size_bytes == size_bytes_ ? Status::OK() : completed;
  }

  Status PutWhole() {
    const std::string content = std::exchange(part_, {});
    return bucket_->Call({"PUT", key_, {}, content, Creation::kReplace}).status();
  }

  void GiveUp() {
    for (const auto& part : sent_parts_) {
      if (part.valid()) WaitForPart(part);
    }
    if (const std::unique_ptr<PartUpload> upload = std::move(upload_)) {
      ARROW_WARN_NOT_OK(CatchExceptions([&] { return upload->Abort(); }),
                        "Headrace left an upload open");
    }
  }

  std::shared_ptr<const StoreBucket> bucket_;
  std::string key_;
  std::string part_;  // The bytes that are not sent yet.
  int64_t size_bytes_ = 0;
  std::unique_ptr<PartUpload> upload_;  // From the first part, until it is completed or aborted.
  std::vector<std::future<Result<PartReceipt>>> sent_parts_;
  std::vector<PartReceipt> receipts_;  // Of the first of those.
  Status error_;                       // Once bytes are lost, the object must not appear.
  bool is_closed_ = false;
};

}  // namespace

std::shared_ptr<arrow::io::OutputStream> CreateObject(std::shared_ptr<const StoreBucket> bucket,
                                                      std::string key) {
  return std::make_shared<ObjectStream>(std::move(bucket), std::move(key));
}

}  // namespace headrace
