#pragma once

#include <algorithm>
#include <cstdint>

namespace headrace {

/// How one writer shares out `write-buffer-size`. Its rows are in memory in three forms:
///
///   gathered  copied into their bucket, until they fill a chunk
///   queued    in a chunk that waits for a worker, or that a worker is encoding
///   encoded   in a row group, its backlog of pages, or a sort buffer, that is not in storage yet
///
/// Gathered and encoded rows together take three quarters of the budget, and queued rows the last.
/// An index of keys takes what it needs, up to a limit, and the rows share what is left.
class MemoryBudget {
 public:
  MemoryBudget() = default;
  explicit MemoryBudget(int64_t total_bytes) : total_bytes_(total_bytes) {}

  /// Past this, an index of keys spills. The lower bound keeps a tiny budget from spilling each
  /// batch.
  int64_t max_index_bytes() const { return std::max(kIndexParts * part_bytes(), kMinIndexBytes); }
  /// What is left for rows beside an index of that size.
  MemoryBudget Beside(int64_t index_bytes) const {
    return MemoryBudget(total_bytes_ - std::min(index_bytes, kIndexParts * part_bytes()));
  }

  /// How much of one bucket's rows is gathered before it is encoded. Small chunks cost more calls
  /// and make small pages, and beyond the upper bound a larger chunk encodes no faster.
  int64_t chunk_bytes() const { return std::clamp(part_bytes(), kMinChunkBytes, kMaxChunkBytes); }

  /// Whether there are so many buckets that they could not each gather a sixteenth of a chunk in
  /// half of the budget. Their row groups would be tiny, unless rows wait on disk.
  bool IsCrowded(int64_t bucket_count) const {
    constexpr int64_t kLeastGathersPerChunk = 16;
    constexpr int64_t kGatheringParts = 8;
    return bucket_count * (chunk_bytes() / kLeastGathersPerChunk) > kGatheringParts * part_bytes();
  }

  /// Past this, the buckets that have gathered the most send their rows on.
  int64_t MaxGatheredBytes(bool is_crowded, bool sorts) const {
    // Among many buckets, the longer rows gather, the fewer pieces go to disk. A sorting writer
    // needs the room for its sort buffers instead, since each that is flushed makes one more sorted
    // run.
    constexpr int64_t kCrowdedParts = 10;
    constexpr int64_t kUsualParts = 4;
    constexpr int64_t kSortingParts = 2;
    if (is_crowded) return kCrowdedParts * part_bytes();
    return (sorts ? kSortingParts : kUsualParts) * part_bytes();
  }

  /// Past this, the caller waits for the workers. More than a chunk for each thread would only
  /// wait. One part is left for what the threads need while they encode.
  int64_t MaxQueuedBytes(int thread_count) const {
    return std::min((kQueuedParts - 1) * part_bytes(), chunk_bytes() * thread_count);
  }

  /// How much may wait to be compressed. Past this, whoever encodes also compresses.
  int64_t max_backlog_bytes() const { return std::min(part_bytes(), kMaxBacklogBytes); }

  /// Past this much in gathered and encoded rows, the largest buckets end their row groups early.
  int64_t max_held_bytes() const { return (kParts - kQueuedParts) * part_bytes(); }

  /// A writer that passes a limit frees this much more than it must, so that it need not rank its
  /// buckets again after the next batch.
  int64_t margin_bytes() const { return part_bytes(); }

  /// In a crowded writer, fewer rows than this wait on disk rather than become a row group.
  int64_t min_row_group_bytes() const { return chunk_bytes() / kSmallRowGroupsPerChunk; }

  /// A call's rows are all checked before any is accepted. The columns that the check has converted
  /// are kept up to this size. The rest are converted again, which costs time instead of memory.
  int64_t max_staged_bytes() const { return kStagedParts * part_bytes(); }

  /// Once this much has been downloaded, no more downloads start until it is written.
  int64_t max_downloaded_bytes() const { return 2 * chunk_bytes(); }
  /// A larger blob is streamed instead, since each of many threads may hold this much.
  int64_t max_download_bytes() const { return chunk_bytes() / 2; }

  /// What each lane of a compaction may hold of encoded rows. The other half of the budget is for
  /// the files that it reads.
  int64_t CompactionShareBytes(int lane_count) const {
    return kCompactionParts * part_bytes() / lane_count;
  }
  /// How much each lane of a compaction reads at once. It holds several times that while it merges:
  /// the rows as they were read and in order, their sort keys, and their changelog.
  int64_t CompactionReadBytes(int lane_count) const {
    return std::clamp(part_bytes() / lane_count, kMinChunkBytes, kMaxChunkBytes);
  }
  /// What the pages and decoders of the files that a compaction has open may take, in all lanes.
  int64_t max_open_file_bytes() const { return kOpenFileParts * part_bytes(); }

 private:
  // The budget is shared out in parts, each as large as the default budget's largest useful chunk.
  static constexpr int64_t kParts = 16;
  static constexpr int64_t kQueuedParts = 4;
  static constexpr int64_t kStagedParts = 2;
  static constexpr int64_t kIndexParts = 6;
  static constexpr int64_t kMinIndexBytes = int64_t{256} << 10;
  static constexpr int64_t kCompactionParts = 8;
  static constexpr int64_t kOpenFileParts = 5;
  static constexpr int64_t kSmallRowGroupsPerChunk = 4;
  static constexpr int64_t kMinChunkBytes = int64_t{64} << 10;
  static constexpr int64_t kMaxChunkBytes = int64_t{16} << 20;
  static constexpr int64_t kMaxBacklogBytes = int64_t{64} << 20;  // A page for each of 64 cores.

  int64_t part_bytes() const { return total_bytes_ / kParts; }

  int64_t total_bytes_;
};

}  // namespace headrace
