#include "write/key_places.h"

#include <algorithm>
#include <span>
#include <utility>

#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/ids.h"
#include "encoding/binary_row.h"
#include "merge/sorted_records.h"
#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

// The code of an entry is the number of its place, whether it is stored, and its state.
constexpr int kStateBits = 3;
constexpr uint32_t kStoredBit = 1 << kStateBits;
constexpr int kPlaceShift = kStateBits + 1;

}  // namespace

Result<std::shared_ptr<KeyPlaces>> KeyPlaces::Make(TablePtr table, const WriteSettings& settings) {
  ARROW_ASSIGN_OR_RAISE(BucketOptions buckets, table->options.buckets);
  ARROW_ASSIGN_OR_RAISE(
      KeyColumns key,
      KeyColumns::Find(table->schema.fields, table->schema.primary_keys, "primary key"));
  return std::make_shared<KeyPlaces>(std::move(table), settings, std::move(buckets),
                                     std::move(key));
}

KeyPlaces::KeyPlaces(TablePtr table, const WriteSettings& settings, BucketOptions buckets,
                     KeyColumns key)
    : table_(std::move(table)),
      buckets_(std::move(buckets)),
      key_(std::move(key)),
      hash_keys_{{{RandomBits(), RandomBits()}, {RandomBits(), RandomBits()}}},
      max_memory_bytes_(settings.budget.max_index_bytes()),
      scratch_(table_->storage(), table_->path, settings.options.max_spill_bytes),
      map_(scratch_) {}

Status KeyPlaces::Load(const TableStart& start, const MergeRules& rules,
                       const WriteRequest& request) {
  base_ = start.base();
  if (start.uncommitted_names()) noted_files_ = *start.uncommitted_names();
  ARROW_ASSIGN_OR_RAISE(const std::vector<ManifestEntry> files, start.AllFiles());
  return request.scan_keys(table_, start.snapshot(), files,
                           [&](BucketKey bucket, const arrow::RecordBatch& records) -> Status {
                             ARROW_RETURN_NOT_OK(Poll(request.interrupt_check));
                             return AddStored(bucket, records, rules);
                           });
}

Status KeyPlaces::AddStored(BucketKey bucket, const arrow::RecordBatch& records,
                            const MergeRules& rules) {
  const bool is_dynamic = table_->options.bucket_mode == BucketMode::kDynamic;
  if (is_dynamic && (bucket.second < 0 || bucket.second > kMaxDynamicBuckets))
    return Error(ErrorKind::kCorruptTable, "{} has a bucket {}", table_->path, bucket.second);
  const Place place = {PartitionNumberOf(WithoutFieldCount(bucket.first)),
                       is_dynamic ? bucket.second : 0};
  using enum Entry::State;
  ARROW_ASSIGN_OR_RAISE(const Batch batch, Find(records));
  const std::span<const RowKind> kinds = KindsOf(records);
  const bool removes_rows = rules.RemovesRows();
  int64_t live_count = 0;
  for (size_t row = 0; row < kinds.size(); ++row) {
    const Entry::State known =
        batch.codes[row] == Map::kAbsent ? kUnknown : Decode(batch.codes[row]).state;
    const bool has_row = known == kLive || known == kRepeated;
    const auto set = [&](Entry::State state) {
      map_.Set(batch.keys[row], Encode({state, place, /*is_stored=*/true}));
    };
    // Where no row is ever removed, a lone retraction is the start of one.
    if (!removes_rows || !IsRetraction(kinds[row])) {
      set(has_row ? kRepeated : kLive);
      ++live_count;
    } else if (!has_row && !rules.SurelyRemovesRow(kinds[row]) && !rules.MayForget(kinds[row])) {
      set(known == kUnknown ? kDeleted : kDeletedTwice);
    }
  }
  CountKeys(place, live_count);
  return Status::OK();
}

void KeyPlaces::NoteFiles(const NewChanges& changes) {
  for (const auto& change : changes) {
    for (const DataFileMeta& file : change->files.added) noted_files_.insert(file.file_name);
  }
}

bool KeyPlaces::ContinuesAt(const TableStart& start) {
  if (!CheckOnlyNotedFilesCame(start).ok()) return false;
  base_ = start.base();
  return noted_files_ == *start.uncommitted_names();
}

// Takes the files that have been committed out of the noted ones.
Status KeyPlaces::CheckOnlyNotedFilesCame(const TableStart& start) {
  const auto changed = [] { return Status::Invalid("another writer has changed the table"); };
  if (base_.id > start.base().id) return changed();
  for (int64_t id = std::max<int64_t>(base_.id, 1); id <= start.base().id; ++id) {
    ARROW_ASSIGN_OR_RAISE(const SnapshotFile snapshot, table_->store->ReadSnapshot(id));
    if (id == base_.id && !base_.Names(snapshot)) return changed();
    // A compaction moves no key, but it may drop rows for their age.
    if (id == base_.id || (snapshot.is_compaction() && !table_->options.compaction->row_lifetime))
      continue;
    ARROW_ASSIGN_OR_RAISE(const auto delta, ReadDeltaEntries(*table_, snapshot));
    for (const ManifestEntry& entry : delta) {
      if (entry.kind != ManifestEntry::kAdd || noted_files_.erase(entry.file.file_name) == 0)
        return changed();
    }
  }
  return Status::OK();
}

Result<KeyPlaces::Batch> KeyPlaces::Find(const arrow::RecordBatch& records) {
  const BinaryRows rows(records, key_);
  Batch batch;
  for (int64_t row = 0; row < records.num_rows(); ++row) {
    batch.keys.Push((UInt128{KeyedHash(hash_keys_[0], rows[row])} << 64) |
                    KeyedHash(hash_keys_[1], rows[row]));
  }
  while (map_.memory_bytes() > 0 &&
         map_.memory_bytes() + map_.GrowthBytes(batch.keys.size()) > max_memory_bytes_)
    ARROW_RETURN_NOT_OK(map_.Shrink());
  map_.Reserve(batch.keys.size());
  ARROW_ASSIGN_OR_RAISE(batch.codes, map_.Find(batch.keys.span()));
  return batch;
}

// An earlier row of the batch may have changed the entry, which is then in the hash table.
KeyPlaces::Entry KeyPlaces::Get(const Batch& batch, int64_t row) {
  const uint32_t found = batch.codes[row];
  return Decode(map_.Emplace(batch.keys[row], found == Map::kAbsent ? 0 : found));
}

void KeyPlaces::Set(const Batch& batch, int64_t row, Entry entry) {
  map_.Set(batch.keys[row], Encode(entry));
}

uint32_t KeyPlaces::Encode(Entry entry) {
  const uint32_t place =
      places_.FindOrAdd((uint64_t{entry.place.partition} << 32) | entry.place.bucket);
  return (place << kPlaceShift) | (entry.is_stored ? kStoredBit : 0) |
         static_cast<uint32_t>(entry.state);
}

KeyPlaces::Entry KeyPlaces::Decode(uint32_t code) const {
  const auto state = static_cast<Entry::State>(code % kStoredBit);
  if (state == Entry::State::kUnknown) return {};
  const uint64_t place = places_[code >> kPlaceShift];
  return {state,
          {static_cast<uint32_t>(place >> 32), static_cast<int32_t>(place)},
          (code & kStoredBit) != 0};
}

uint32_t KeyPlaces::PartitionNumberOf(std::string_view row) {
  const uint32_t number = partitions_.FindOrAdd(row);
  if (number == key_counts_.size()) key_counts_.emplace_back();
  return number;
}

std::string KeyPlaces::PartitionRowOf(uint32_t partition) const {
  return SerializeRow(table_->partitions.key().fields.size(), partitions_[partition]);
}

KeyPlaces::Place KeyPlaces::PlaceForNewKey(uint32_t partition, UInt128 key) {
  Place place = {partition, 0};
  if (table_->options.bucket_mode == BucketMode::kDynamic) {
    const std::vector<int64_t>& counts = key_counts_[partition];
    const auto has_room = [&](int64_t count) { return count < buckets_.keys_per_dynamic_bucket; };
    place.bucket = static_cast<int32_t>(std::ranges::find_if(counts, has_room) - counts.begin());
    // Once all buckets are full, new keys are spread over them.
    if (place.bucket >= buckets_.max_dynamic_buckets)
      place.bucket = static_cast<int32_t>(key % buckets_.max_dynamic_buckets);
  }
  CountKeys(place, 1);
  return place;
}

std::optional<KeyPlaces::Place> KeyPlaces::UsedPlaceNear(uint32_t partition) const {
  if (!key_counts_[partition].empty()) return Place{partition, 0};
  if (places_.size() == 0) return std::nullopt;
  return Place{static_cast<uint32_t>(places_[0] >> 32), static_cast<int32_t>(places_[0])};
}

void KeyPlaces::CountKeys(Place place, int64_t change) {
  std::vector<int64_t>& counts = key_counts_[place.partition];
  counts.resize(std::max<size_t>(counts.size(), place.bucket + 1));
  counts[place.bucket] += change;
}

}  // namespace headrace
