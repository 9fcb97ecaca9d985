#include "format/parquet/page_backlog.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "columns/data_size.h"
#include "format/parquet/page_compressor.h"

namespace headrace {
namespace {

int64_t ContentBytesOf(std::span<const PageDraft> drafts) {
  int64_t size_bytes = 0;
  for (const PageDraft& draft : drafts) size_bytes += std::ssize(draft.content);
  return size_bytes;
}

// Short pages are dealt out several at a time. The largest tasks come first, so that the threads
// end at about the same time.
std::vector<std::span<PageDraft>> CompressionTasksOf(std::span<PageDraft> drafts) {
  std::vector<std::span<PageDraft>> tasks;
  while (!drafts.empty()) {
    size_t count = 0;
    for (int64_t size_bytes = 0; count < drafts.size() && size_bytes < kParallelBytes; ++count)
      size_bytes += std::ssize(drafts[count].content);
    tasks.push_back(drafts.first(count));
    drafts = drafts.subspan(count);
  }
  std::ranges::stable_sort(tasks, std::greater(), ContentBytesOf);
  return tasks;
}

}  // namespace

PageBacklog::PageBacklog(Commons& commons, Receiver receiver)
    : commons_(&commons), receiver_(std::move(receiver)) {}

PageBacklog::~PageBacklog() {
  for (Batch& batch : batches_) {
    batch.loop.reset();
    commons_->uncompressed_bytes -= ContentBytesOf(batch.drafts);
  }
}

Status PageBacklog::Add(std::vector<PageDraft> drafts, int64_t max_bytes) {
  if (!drafts.empty()) {
    Batch& batch = batches_.emplace_back();
    batch.drafts = std::move(drafts);
    ARROW_RETURN_NOT_OK(Start(batch));
  }
  const bool can_estimate = max_bytes > 0 && stored_bytes_per_content_byte_;
  while (!batches_.empty() && (!can_estimate || content_bytes_ > max_bytes))
    ARROW_RETURN_NOT_OK(CollectOldest());
  for (Batch& batch : batches_) {
    while (batch.loop && commons_->uncompressed_bytes > max_bytes && batch.loop->Help()) {
    }
  }
  return Status::OK();
}

Status PageBacklog::Start(Batch& batch) {
  batch.content_bytes = ContentBytesOf(batch.drafts);
  content_bytes_ += batch.content_bytes;
  commons_->uncompressed_bytes += batch.content_bytes;
  if (batch.content_bytes < kParallelBytes) return Compress(batch.drafts);
  batch.tasks = CompressionTasksOf(batch.drafts);
  batch.loop.emplace(*commons_->pool, batch.tasks.size(),
                     [this, &batch](size_t i) { return Compress(batch.tasks[i]); });
  return Status::OK();
}

Status PageBacklog::Compress(std::span<PageDraft> drafts) {
  PageCompressor compressor(*commons_->settings);
  for (PageDraft& draft : drafts) {
    const ByteVector content = std::move(draft.content);
    commons_->uncompressed_bytes -= std::ssize(content);
    ARROW_ASSIGN_OR_RAISE(
        const PageCompressor::Parts parts,
        compressor.Compress(draft.page.header, AsText(content.data(), content.size())));
    std::unique_lock lock(store_mutex_);
    const std::span<char> stored = store_.Allocate(parts.header.size() + parts.body.size());
    lock.unlock();
    std::ranges::copy(parts.body, std::ranges::copy(parts.header, stored.data()).out);
    draft.page.bytes = {stored.data(), stored.size()};
  }
  return Status::OK();
}

Status PageBacklog::CollectOldest() {
  Batch& batch = batches_.front();
  if (batch.loop) ARROW_RETURN_NOT_OK(batch.loop->Wait());
  int64_t stored_bytes = 0;
  for (const PageDraft& draft : batch.drafts) {
    stored_bytes += std::ssize(draft.page.bytes);
    receiver_(draft.leaf, draft.page);
  }
  if (batch.loop) {
    stored_bytes_per_content_byte_ =
        static_cast<double>(stored_bytes) / static_cast<double>(batch.content_bytes);
  }
  content_bytes_ -= batch.content_bytes;
  batches_.pop_front();
  return Status::OK();
}

int64_t PageBacklog::estimated_bytes() const {
  return static_cast<int64_t>(static_cast<double>(content_bytes_) *
                              stored_bytes_per_content_byte_.value_or(1));
}

PieceStore PageBacklog::TakeStore() { return std::exchange(store_, {}); }

}  // namespace headrace
