#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/background_loop.h"
#include "base/piece_store.h"
#include "format/parquet/page.h"
#include "format/parquet/settings.h"

namespace headrace {

/// The pages of one file on their way through the compressor. That is most of a writer's work, and
/// needs no order, so it goes on while the next rows are encoded.
///
/// Pages come back only when Collect asks for them, however early they are done. So no size that a
/// writer sees, and no byte of its file, depends on the threads.
class PageBacklog {
 public:
  /// What the backlogs of a format share.
  struct Commons {
    const ParquetSettings* settings;
    WorkerPool* pool;
    std::atomic<int64_t> uncompressed_bytes = 0;
  };

  /// Is told of each compressed page and its leaf, in the order in which they were added.
  using Receiver = std::function<void(int32_t, const ParquetPage&)>;

  /// `commons` must outlive the backlog.
  PageBacklog(Commons& commons, Receiver receiver);
  PageBacklog(const PageBacklog&) = delete;
  PageBacklog& operator=(const PageBacklog&) = delete;
  ~PageBacklog();

  /// Starts to compress the pages, and collects the oldest until at most `max_bytes` are left. It
  /// also takes part while the format's files together have more than that to compress.
  Status Add(std::vector<PageDraft> drafts, int64_t max_bytes);

  /// The size of the pages that are not collected: before compression, and if they shrink as the
  /// last ones did.
  int64_t content_bytes() const { return content_bytes_; }
  int64_t estimated_bytes() const;

  /// Gives up the memory of the pages. All must have been collected.
  PieceStore TakeStore();

 private:
  struct Batch {
    std::vector<PageDraft> drafts;
    int64_t content_bytes = 0;
    std::vector<std::span<PageDraft>> tasks = {};
    std::optional<BackgroundLoop> loop = {};  // It is declared last, since it uses the others.
  };

  Status Start(Batch& batch);
  Status Compress(std::span<PageDraft> drafts);
  Status CollectOldest();

  Commons* commons_;
  Receiver receiver_;
  std::mutex store_mutex_;
  PieceStore store_;
  std::list<Batch> batches_;
  int64_t content_bytes_ = 0;  // Of all `batches_`.
  std::optional<double> stored_bytes_per_content_byte_;
};

}  // namespace headrace
