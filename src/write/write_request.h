#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "headrace/blob_descriptor.h"
#include "headrace/error.h"
#include "headrace/postponement.h"
#include "metadata/partition_filter.h"
#include "metadata/prepared_change.h"
#include "write/shard_map.h"

namespace headrace {

class KeyPlaces;

/// Gives the records that a merge of `files` leaves, with at least their primary keys. It names
/// each batch's bucket, which is the postponed one if the batch may be of any in its partition. The
/// files are those of the snapshot, if there is one, and perhaps newer ones.
using KeyScan = std::function<Status(
    const TablePtr&, const std::optional<SnapshotFile>&, const std::vector<ManifestEntry>& files,
    const std::function<Status(BucketKey, const arrow::RecordBatch& records)>&)>;

/// How a writer takes records that the table, or a commit message, has already.
struct Replay {
  /// The snapshot to build on. Unset stands for an empty table.
  std::optional<SnapshotFile> base = {};
  /// How many sequence numbers to leave out, after those that each bucket has used.
  int64_t skipped_numbers = 0;
  /// By partition row, the bucket counts of postponed partitions that have no real buckets yet.
  std::map<std::string, int32_t> bucket_counts = {};
};

/// What a user asks of one writer. BatchWriteBuilder says what each means.
struct WriteRequest {
  bool overwrites = false;
  /// The partitions that may get rows. Any may if this is unset, which it is not for an overwrite.
  std::optional<PartitionFilter> partitions = {};
  InterruptCheck interrupt_check = {};
  std::optional<std::vector<std::string>> write_type = {};
  BlobConsumer consumer = {};

  /// Set if the writer is one of several that share the rows of a commit.
  std::optional<Shard> shard = {};

  Postponement postponement = Postponement::kAlways;
  /// Where keys cross partitions, it finds the keys that the table has. Without it each row stays
  /// in the partition that it names.
  KeyScan scan_keys = {};
  std::optional<Replay> replay = {};
  /// Blobs that belong in packs or external storage are there already, and the rows have their
  /// descriptors.
  bool has_stored_blobs = false;
  /// The writer is opened to check the table's options or to rehearse rows, and writes none.
  bool only_checks = false;

  /// The writer opens again after each prepare.
  bool is_stream = false;
  /// The changes that the writer's stream has handed over, and that may yet be committed.
  std::vector<std::shared_ptr<const PreparedChange>> preceding = {};
  /// Where a stream keeps the places of keys from one writer to the next. May be null.
  std::shared_ptr<std::shared_ptr<KeyPlaces>> kept_places = {};
};

}  // namespace headrace
