// If the primary key lacks a partition key, a row may name another partition than the one that has
// its key, and readers never merge across partitions. So a writer must know where every key is. No
// file records that: the writer reads the keys of the whole table before its first row, and keeps
// 128 bits of a hash of each. Two of a billion keys share those once in 10^20 tables.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/keyed_hash.h"
#include "encoding/key_index.h"
#include "index/spilling_map.h"
#include "write/table_start.h"
#include "write/write_settings.h"

namespace headrace {

/// The partition and bucket of each key of a table whose keys cross partitions.
class KeyPlaces {
 public:
  /// A partition, by its number, and a bucket. The bucket is 0 unless buckets are dynamic.
  struct Place {
    uint32_t partition;
    int32_t bucket;
  };
  struct Entry {
    enum class State : uint8_t {
      kUnknown,
      kLive,
      kDeleted,       ///< The place is where the key was. If stored, later rows must meet it there.
      kDeletedTwice,  ///< Several places have stored retractions of it, and no row can meet them
                      ///< all.
      kRepeated,      ///< Another writer has left the key in several places.
    };

    bool is_stored_retraction() const {
      return is_stored && (state == State::kDeleted || state == State::kDeletedTwice);
    }

    State state = State::kUnknown;
    Place place = {};
    bool is_stored = false;  ///< The table had it there before any row was placed.
  };

  /// The keys of one batch, with what was known of them before it.
  struct Batch {
    PodVector<UInt128> keys;
    PodVector<uint32_t> codes;
  };

  static Result<std::shared_ptr<KeyPlaces>> Make(TablePtr table, const WriteSettings& settings);
  KeyPlaces(TablePtr table, const WriteSettings& settings, BucketOptions buckets, KeyColumns key);

  /// Reads the keys that the files of `start` have.
  Status Load(const TableStart& start, const MergeRules& rules, const WriteRequest& request);
  /// Says that the rows which were placed so far are in those files.
  void NoteFiles(const NewChanges& changes);
  /// Whether the places are those of `start`: all that was noted is committed or still may be, and
  /// nobody else has written since. If so, it goes on from there.
  bool ContinuesAt(const TableStart& start);

  /// Looks the keys of some records up, and makes room for Set.
  Result<Batch> Find(const arrow::RecordBatch& records);
  /// The present entry of a row of the latest batch.
  Entry Get(const Batch& batch, int64_t row);
  void Set(const Batch& batch, int64_t row, Entry entry);

  /// Takes a binary row without its field count.
  uint32_t PartitionNumberOf(std::string_view row);
  std::string PartitionRowOf(uint32_t partition) const;
  /// The bucket of a partition that a new key goes to. It counts the key as being there.
  Place PlaceForNewKey(uint32_t partition, UInt128 key);
  /// A place that has had a key: in that partition, or else in any. Nothing in an empty table.
  std::optional<Place> UsedPlaceNear(uint32_t partition) const;
  void CountKeys(Place place, int64_t change);

  int64_t memory_bytes() const { return map_.memory_bytes(); }

 private:
  using Map = SpillingMap<UInt128, uint32_t>;

  Status AddStored(BucketKey bucket, const arrow::RecordBatch& records, const MergeRules& rules);
  Status CheckOnlyNotedFilesCame(const TableStart& start);
  uint32_t Encode(Entry entry);
  Entry Decode(uint32_t code) const;

  TablePtr table_;
  BucketOptions buckets_;
  KeyColumns key_;  // The whole primary key.
  std::array<HashKey, 2> hash_keys_;
  int64_t max_memory_bytes_;
  ScratchFile scratch_;
  Map map_;
  BytesIndex partitions_;
  std::vector<std::vector<int64_t>> key_counts_;  // By partition, and then by bucket.
  NumberIndex<uint64_t> places_;  // The partition, then the bucket, in 32 bits each.
  SnapshotRef base_;
  std::set<std::string> noted_files_;  // Those that `base_` lacks.
};

}  // namespace headrace
