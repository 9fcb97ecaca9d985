#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "encoding/binary_row.h"
#include "encoding/bucket_function.h"
#include "encoding/key_index.h"
#include "index/hash_index.h"
#include "write/hand_over.h"
#include "write/table_start.h"

namespace headrace {

/// One bucket of one partition, and the numbers that its new files start from.
struct Destination {
  Bucket bucket;
  FileNumbering numbering;
  /// The partition is postponed and new, and has one bucket only until its size is known.
  bool has_provisional_count = false;
};

/// Where the rows of a batch that passed the router's checks are to go.
struct Routes {
  int64_t memory_bytes() const { return numbers.memory_bytes() + key_hashes.memory_bytes(); }

  /// The destination of each row; nothing stands for destination 0 throughout. With dynamic buckets
  /// these are the numbers of partitions, until the rows are assigned.
  PodVector<uint32_t> numbers;
  PodVector<int32_t> key_hashes;  ///< With dynamic buckets, until the rows are assigned.
};

/// Finds the destination of each row. Destinations are numbered from 0 as they are first seen.
///
/// A table with buckets continues the sequence numbers of its files, keeps each key where it is,
/// and must not mix bucket counts in a partition.
class Router {
 public:
  /// `table` must outlive the router.
  static Result<Router> Open(const TableContext& table, const WriteSettings& settings,
                             TableStart start, const WriteRequest& request);

  /// Checks and routes a canonical batch, but puts no key in a hash index. Messages give the first
  /// row the number `first_row_number`.
  Result<Routes> Route(const arrow::RecordBatch& batch, int64_t first_row_number);
  /// Gives new keys their dynamic buckets, and returns the destination of each row. Call it once
  /// the rows are accepted. After a failure the router is of no use.
  Result<std::span<const uint32_t>> Assign(Routes& routes);
  /// As Assign, for dynamic buckets that have no hash index. `buckets` has that of each row.
  std::span<const uint32_t> AssignTo(std::span<const int32_t> buckets, Routes& routes);
  /// Appends the shard that must write each row. It assigns no bucket.
  Status AddShardsOf(const arrow::RecordBatch& batch, int64_t first_row_number,
                     PodVector<int32_t>& shards);
  /// Refuses rows that another shard must write.
  Status CheckIsOurs(const arrow::RecordBatch& batch, int64_t first_row_number);
  /// Whether Route will take this row of canonical values.
  Status CheckRow(const List& row);

  uint32_t destination_count() const { return static_cast<uint32_t>(destinations_.size()); }
  Destination DestinationOf(uint32_t number) const;
  /// The hash index of the destination's partition, or null if the table has none.
  const HashIndex* HashIndexOf(uint32_t number) const;
  int64_t index_bytes() const { return index_space_->memory_bytes(); }
  const TableStart& start() const { return start_; }
  const ShardMap& shards() const { return shards_; }

 private:
  struct Partition {
    List values = {};
    std::string row;
    int32_t hash;
    Status refusal = {};
    int32_t bucket_count = 0;
    bool has_provisional_count = false;
    std::map<int32_t, int64_t> next_sequence_numbers = {};
    int64_t next_postponed_millis = 0;
    std::unique_ptr<HashIndex> hashes = {};
  };
  // The partition of each row, and its bucket or, with dynamic buckets, the hash of its key.
  struct Places {
    PodVector<uint32_t> partitions;
    PodVector<int32_t> buckets;
  };
  using HashQuery = Result<PodVector<uint16_t>> (HashIndex::*)(std::span<const uint32_t>);

  Router(const TableContext& table, TableStart start);
  /// Takes a binary row without its field count.
  uint32_t PartitionNumberOf(std::string_view key);
  /// Thread-safe. Returns false, and `numbers` are of no use, if a partition is new or refused.
  bool FindPartitions(const BinaryRows& keys, std::span<uint32_t> numbers) const;
  Status Admit(Partition& partition);
  Status ChooseBucketCount(const PartitionStart& start, Partition& partition) const;
  Result<Places> PlacesOf(const arrow::RecordBatch& batch, int64_t first_row_number);
  /// Asks the hash index of each row's partition.
  Result<PodVector<uint16_t>> Ask(HashQuery query, std::span<const uint32_t> partitions,
                                  std::span<const int32_t> hashes);

  const TableContext* table_;
  TableStart start_;
  BucketOptions options_;
  BucketFunction buckets_;
  ShardMap shards_;
  std::optional<PartitionFilter> allowed_;
  Replay replay_;
  std::unique_ptr<HashIndexSpace> index_space_;
  BytesIndex partition_numbers_;
  std::vector<Partition> partitions_;
  bool has_refused_partition_ = false;
  NumberIndex<uint64_t> destinations_;  // The partition's number, then the bucket, in 32 bits each.
};

}  // namespace headrace
