#include "index/hash_index.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <limits>
#include <utility>

#include <arrow/io/interfaces.h>

#include "base/bytes.h"
#include "encoding/key_index.h"
#include "index/hash_file.h"

namespace headrace {
namespace {

constexpr size_t kPrefetchHashes = 8;

// Some hashes in their stored form. A test for any other mostly ends at one bit.
class WantedHashes {
 public:
  explicit WantedHashes(std::span<const uint32_t> hashes) {
    constexpr size_t kBitsPerHash = 32;
    bits_.Fill(std::bit_ceil(std::max<size_t>(hashes.size() * kBitsPerHash / 64, 1024)), 0);
    for (const uint32_t hash : hashes) {
      const uint32_t stored = SwapStoredHash(hash);
      bits_[WordOf(stored)] |= BitOf(stored);
      exact_.FindOrAdd(stored);
    }
  }

  void AddThoseAmong(std::span<const uint32_t> stored_hashes, PodVector<uint32_t>& found) const {
    for (const uint32_t stored : stored_hashes) {
      if ((bits_[WordOf(stored)] & BitOf(stored)) != 0 && exact_.Find(stored))
        found.Push(SwapStoredHash(stored));
    }
  }

 private:
  size_t WordOf(uint32_t stored) const { return (stored / 64) & (bits_.size() - 1); }
  static uint64_t BitOf(uint32_t stored) { return uint64_t{1} << (stored % 64); }

  PodVector<uint64_t> bits_;
  NumberIndex<uint32_t> exact_;
};

}  // namespace

HashIndexSpace::HashIndexSpace(const TableContext& table, int64_t max_memory_bytes,
                               int64_t max_spill_bytes)
    : table_(&table),
      max_memory_bytes_(max_memory_bytes),
      scratch_(table.storage(), table.path, max_spill_bytes) {}

Status HashIndexSpace::Reserve(Map& map, size_t count) {
  const auto resize = [&](Map& one, const auto& change) {
    memory_bytes_ -= one.memory_bytes();
    Status status = change();
    memory_bytes_ += one.memory_bytes();
    return status;
  };
  while (memory_bytes_ > 0 && memory_bytes_ + map.GrowthBytes(count) > max_memory_bytes_) {
    Map& largest = *std::ranges::max_element(maps_, {}, &Map::memory_bytes);
    ARROW_RETURN_NOT_OK(resize(largest, [&] { return largest.Shrink(); }));
  }
  return resize(map, [&] {
    map.Reserve(count);
    return Status::OK();
  });
}

HashIndex::HashIndex(HashIndexSpace& space, const BucketOptions& options, List partition,
                     const std::vector<IndexEntry>& files, int32_t first, int32_t step)
    : space_(&space),
      known_(&space.NewMap()),
      partition_(std::move(partition)),
      keys_per_bucket_(options.keys_per_dynamic_bucket),
      max_buckets_(options.max_dynamic_buckets),
      first_(first),
      step_(step),
      filling_(first) {
  for (const IndexEntry& file : files) {
    Hashes& bucket = buckets_[file.bucket];
    bucket.committed = file;
    bucket.count = file.row_count;
    // Even a file that claims to be empty must be looked at.
    unloaded_count_ += std::clamp<int64_t>(file.row_count, 1, std::numeric_limits<uint32_t>::max());
  }
}

Result<PodVector<uint16_t>> HashIndex::Find(std::span<const uint32_t> hashes) {
  ARROW_ASSIGN_OR_RAISE(PodVector<uint16_t> buckets, known_->Find(hashes));
  if (unloaded_count_ == 0) return buckets;
  PodVector<uint32_t> unknown;
  for (size_t i = 0; i < hashes.size(); ++i) {
    if (buckets[i] == kNoBucket) unknown.Push(hashes[i]);
  }
  if (unknown.empty()) return buckets;

  // Loading a hash costs as much as probing past it this often. From another machine, reading it
  // costs more than either.
  constexpr int kLocalProbesPerLoad = 8;
  constexpr int kRemoteProbesPerLoad = 2;
  const int max_probes = IsLocal(space_->table().path) ? kLocalProbesPerLoad : kRemoteProbesPerLoad;
  const bool loads =
      ++probe_count_ > max_probes || std::ssize(unknown) * max_probes >= unloaded_count_;
  ARROW_RETURN_NOT_OK(loads ? Load() : Probe(unknown.span()));
  return known_->Find(hashes);
}

Status HashIndex::Probe(std::span<const uint32_t> hashes) {
  const WantedHashes wanted(hashes);
  std::vector<const IndexEntry*> files;
  for (const auto& [number, bucket] : buckets_) {
    if (bucket.committed) files.push_back(&*bucket.committed);
  }
  std::vector<PodVector<uint32_t>> found(files.size());
  const TableContext& table = space_->table();
  ARROW_RETURN_NOT_OK(table.environment.pool->ParallelFor(files.size(), [&](size_t i) {
    return ForEachStoredHash(table, partition_, *files[i], 0, [&](auto stored) {
      wanted.AddThoseAmong(stored, found[i]);
      return Status::OK();
    });
  }));
  ARROW_RETURN_NOT_OK(space_->Reserve(*known_, hashes.size()));
  for (size_t i = 0; i < files.size(); ++i) {
    for (const uint32_t hash : found[i].span()) known_->Emplace(hash, files[i]->bucket);
  }
  return Status::OK();
}

Status HashIndex::Load() {
  // A table that has its full size from the start is never held twice.
  if (known_->GrowthBytes(unloaded_count_) <= space_->max_memory_bytes())
    ARROW_RETURN_NOT_OK(space_->Reserve(*known_, unloaded_count_));
  for (const auto& [number, bucket] : buckets_) {
    if (!bucket.committed) continue;
    const IndexEntry& file = *bucket.committed;
    const auto add = [&](std::span<const uint32_t> stored) {
      ARROW_RETURN_NOT_OK(space_->Reserve(*known_, stored.size()));
      for (size_t i = 0; i < stored.size(); ++i) {
        if (i + kPrefetchHashes < stored.size())
          known_->Prefetch(SwapStoredHash(stored[i + kPrefetchHashes]));
        known_->Emplace(SwapStoredHash(stored[i]), file.bucket);
      }
      return Status::OK();
    };
    ARROW_RETURN_NOT_OK(ForEachStoredHash(space_->table(), partition_, file, 0, add));
  }
  unloaded_count_ = 0;
  return Status::OK();
}

Result<PodVector<uint16_t>> HashIndex::Assign(std::span<const uint32_t> hashes) {
  ARROW_ASSIGN_OR_RAISE(PodVector<uint16_t> buckets, Find(hashes));
  const size_t new_count = std::ranges::count(buckets.span(), kNoBucket);
  if (new_count == 0) return buckets;
  ARROW_RETURN_NOT_OK(space_->Reserve(*known_, new_count));
  for (size_t i = 0; i < hashes.size(); ++i) {
    if (i + kPrefetchHashes < hashes.size()) known_->Prefetch(hashes[i + kPrefetchHashes]);
    if (buckets[i] != kNoBucket) continue;
    // The batch may have had the hash before.
    const size_t size_before = known_->size_in_memory();
    buckets[i] = known_->Emplace(hashes[i], BucketWithRoomFor(hashes[i]));
    if (known_->size_in_memory() > size_before)
      ARROW_RETURN_NOT_OK(Append(hashes[i], buckets_[buckets[i]]));
  }
  return buckets;
}

// Once all buckets are full, new hashes are spread over them.
int32_t HashIndex::BucketWithRoomFor(uint32_t hash) {
  while (filling_ < max_buckets_ && CountOf(static_cast<int32_t>(filling_)) >= keys_per_bucket_)
    filling_ += step_;
  if (filling_ < max_buckets_) return static_cast<int32_t>(filling_);
  const int64_t own_count = (filling_ - first_) / step_;
  assert(own_count > 0);
  const int64_t turn = FloorMod(FloorDiv(static_cast<int32_t>(hash), step_), own_count);
  return static_cast<int32_t>(first_ + (step_ * turn));
}

Status HashIndex::Append(uint32_t hash, Hashes& bucket) {
  constexpr size_t kMaxNewestBytes = size_t{64} << 10;
  bucket.newest += BytesOf(SwapStoredHash(hash));
  ++bucket.count;
  if (bucket.newest.size() < kMaxNewestBytes) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(ScratchBytes spilled, ScratchBytes::Of(bucket.newest, space_->scratch()));
  bucket.spilled.push_back(std::move(spilled));
  bucket.newest.clear();
  return Status::OK();
}

Result<bool> HashIndex::Adopt(const IndexEntry& file, int64_t first) {
  bool are_in_place = true;
  const auto adopt = [&](std::span<const uint32_t> stored) -> Status {
    std::vector<uint32_t> hashes(stored.size());
    std::ranges::transform(stored, hashes.begin(), SwapStoredHash);
    ARROW_ASSIGN_OR_RAISE(const PodVector<uint16_t> buckets, Find(hashes));
    ARROW_RETURN_NOT_OK(space_->Reserve(*known_, hashes.size()));
    for (size_t i = 0; i < hashes.size(); ++i) {
      are_in_place &= buckets[i] == kNoBucket || std::cmp_equal(buckets[i], file.bucket);
      if (buckets[i] != kNoBucket) continue;
      known_->Emplace(hashes[i], file.bucket);
      ARROW_RETURN_NOT_OK(Append(hashes[i], buckets_[file.bucket]));
    }
    return Status::OK();
  };
  ARROW_RETURN_NOT_OK(ForEachStoredHash(space_->table(), partition_, file, first, adopt));
  return are_in_place;
}

int64_t HashIndex::CommittedCountOf(int32_t bucket) const {
  const auto found = buckets_.find(bucket);
  if (found == buckets_.end()) return 0;
  const std::optional<IndexEntry>& file = found->second.committed;
  return file ? file->row_count : 0;
}

int64_t HashIndex::CountOf(int32_t bucket) const {
  const auto found = buckets_.find(bucket);
  return found != buckets_.end() ? found->second.count : 0;
}

Status HashIndex::WriteTo(int32_t bucket, arrow::io::OutputStream& out) const {
  const Hashes& hashes = buckets_.at(bucket);
  if (hashes.committed) {
    ARROW_RETURN_NOT_OK(ForEachStoredHash(
        space_->table(), partition_, *hashes.committed, 0, [&](std::span<const uint32_t> stored) {
          return out.Write(stored.data(), static_cast<int64_t>(stored.size_bytes()));
        }));
  }
  std::string bytes;
  for (const ScratchBytes& spilled : hashes.spilled) {
    bytes.resize(spilled.size());
    ARROW_RETURN_NOT_OK(spilled.Read(0, spilled.size(), bytes.data()));
    ARROW_RETURN_NOT_OK(out.Write(bytes));
  }
  return out.Write(hashes.newest);
}

NewHashFile::NewHashFile(IndexEntry entry, int64_t inherited_count, OutputFile file)
    : entry_(std::move(entry)), inherited_count_(inherited_count), file_(std::move(file)) {}

std::optional<NewHashFile> NewHashFile::For(const TableContext& table, const HashIndex& index,
                                            const Bucket& bucket, std::string file_name) {
  const int64_t count = index.CountOf(bucket.number);
  const int64_t inherited_count = index.CommittedCountOf(bucket.number);
  if (count == inherited_count) return std::nullopt;
  IndexEntry entry = {.partition_row = bucket.partition_row,
                      .bucket = bucket.number,
                      .type = std::string(kHashIndex),
                      .file_name = std::move(file_name),
                      .file_size_bytes = 4 * count,
                      .row_count = count};
  OutputFile file(table.environment.storage, table.IndexPath(bucket.partition, entry));
  return NewHashFile(std::move(entry), inherited_count, std::move(file));
}

Status NewHashFile::Write(const HashIndex& index) {
  return file_.Finish([&](const auto& stream) { return index.WriteTo(entry_.bucket, *stream); });
}

WrittenFile NewHashFile::MoveTo(BucketChange& change) {
  change.hash_index = entry_;
  change.inherited_hash_count = inherited_count_;
  return file_.Take(0, {});
}

}  // namespace headrace
