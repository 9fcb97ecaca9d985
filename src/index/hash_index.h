// With dynamic buckets, no function of a key tells its bucket. The hash index does: it lists the
// key hashes of each bucket, and is committed together with the rows.
//
// A hash that has a bucket keeps it for good, or its key would have two rows. So a writer must ask
// the index of a partition before it places a key there. For a few batches it probes the index
// files: it runs through them, and keeps only the hashes of the batch. Once that has cost about as
// much as loading them would, it loads them. An index file is never changed: a bucket that gains a
// hash gets a new one, with the old hashes and then the new.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "format/output_file.h"
#include "index/spilling_map.h"
#include "metadata/bucket_change.h"

namespace headrace {

/// What the hash indexes of one writer share.
class HashIndexSpace {
 public:
  using Map = SpillingMap<uint32_t, uint16_t>;

  /// `table` must outlive this.
  HashIndexSpace(const TableContext& table, int64_t max_memory_bytes, int64_t max_spill_bytes);

  const TableContext& table() const { return *table_; }
  ScratchFile& scratch() { return scratch_; }
  int64_t memory_bytes() const { return memory_bytes_; }
  int64_t max_memory_bytes() const { return max_memory_bytes_; }

  Map& NewMap() { return maps_.emplace_back(scratch_); }
  /// Makes room for that many more keys in `map`. The largest maps spill if memory is short.
  Status Reserve(Map& map, size_t count);

 private:
  const TableContext* table_;
  int64_t max_memory_bytes_;
  int64_t memory_bytes_ = 0;
  ScratchFile scratch_;
  std::deque<Map> maps_;
};

/// The dynamic buckets of one partition: which bucket has each hash of a key.
class HashIndex {
 public:
  static constexpr uint16_t kNoBucket = HashIndexSpace::Map::kAbsent;

  /// `files` are the partition's committed index files. New hashes go only to the buckets `first`,
  /// `first + step` and so on. `space` must outlive the index.
  HashIndex(HashIndexSpace& space, const BucketOptions& options, List partition,
            const std::vector<IndexEntry>& files, int32_t first = 0, int32_t step = 1);

  /// The bucket of each hash, or kNoBucket.
  Result<PodVector<uint16_t>> Find(std::span<const uint32_t> hashes);
  /// As Find, but a new hash gets the lowest bucket with room.
  Result<PodVector<uint16_t>> Assign(std::span<const uint32_t> hashes);
  /// Takes over what an uncommitted index file has added to its bucket: the hashes from the `first`
  /// on. Returns false if another bucket has one of them by now, which then stays there.
  Result<bool> Adopt(const IndexEntry& file, int64_t first);

  /// How many hashes the bucket's committed file has, and how many it has with the new ones.
  int64_t CommittedCountOf(int32_t bucket) const;
  int64_t CountOf(int32_t bucket) const;
  /// Writes the content of a bucket's new file.
  Status WriteTo(int32_t bucket, arrow::io::OutputStream& out) const;

 private:
  // What one bucket has.
  struct Hashes {
    std::optional<IndexEntry> committed;
    int64_t count = 0;
    // The new hashes as a file has them.
    std::vector<ScratchBytes> spilled;
    std::string newest;
  };

  Status Probe(std::span<const uint32_t> hashes);
  Status Load();
  int32_t BucketWithRoomFor(uint32_t hash);
  Status Append(uint32_t hash, Hashes& bucket);

  HashIndexSpace* space_;
  HashIndexSpace::Map* known_;  // The new hashes, and those that were probed for or loaded.
  List partition_;
  int64_t keys_per_bucket_;
  int32_t max_buckets_;
  int32_t first_;
  int32_t step_;
  std::map<int32_t, Hashes> buckets_;
  int64_t filling_;             // The bucket being filled. No lower bucket of this writer has room.
  int64_t unloaded_count_ = 0;  // The committed hashes, until they are loaded.
  int probe_count_ = 0;
};

/// The new index file of one bucket, from before its first byte until it is handed over.
class NewHashFile {
 public:
  /// Nothing if the bucket has no new hash.
  static std::optional<NewHashFile> For(const TableContext& table, const HashIndex& index,
                                        const Bucket& bucket, std::string file_name);

  /// May be retried, as in FileWriter.
  Status Write(const HashIndex& index);
  /// Names the file in `change`, and returns its owner. Call it after Write.
  WrittenFile MoveTo(BucketChange& change);

 private:
  NewHashFile(IndexEntry entry, int64_t inherited_count, OutputFile file);

  IndexEntry entry_;
  int64_t inherited_count_;
  OutputFile file_;
};

}  // namespace headrace
