#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "metadata/manifest.h"
#include "metadata/table_context.h"

namespace headrace {

/// A partition as a serialized binary row, and a bucket. It owns nothing.
using BucketKey = std::pair<std::string_view, int32_t>;

/// One bucket of one partition.
struct Bucket {
  BucketKey key() const { return {partition_row, number}; }

  List partition;
  std::string partition_row;  ///< The same values as a serialized binary row.
  int32_t number = 0;
  int32_t total_buckets = -1;  ///< The table's `bucket` option when its files were written.
};

/// The files that one writer or compaction adds to one bucket, and those that it removes.
struct BucketChange {
  std::string Directory() const { return table->BucketDirectory(bucket.partition, bucket.number); }

  /// The manifest entry that adds or deletes `file` in this bucket.
  ManifestEntry EntryOf(int32_t kind, DataFileMeta file) const;

  /// The added data files that this change wrote. A compaction may also move a file to another
  /// level, by removing it and adding it again.
  std::vector<const DataFileMeta*> WrittenFiles() const;

  TablePtr table;  ///< With the schema and options under which the files were written.
  /// The snapshot that the change was worked out from. Only later ones can conflict with it.
  SnapshotRef base;
  Bucket bucket;
  std::vector<DataFileMeta> added = {};
  std::vector<DataFileMeta> removed = {};
  std::vector<DataFileMeta> changelog = {};
  /// The bucket's new hash index, which replaces its present one.
  std::optional<IndexEntry> hash_index = {};
  /// So many of its first hashes are known to be those that the bucket had in the base snapshot.
  int64_t inherited_hash_count = 0;
  /// The names of files that stay, and whose rows the change has deleted or moved.
  std::vector<std::string> read_files = {};
  /// The index files of deletion vectors that the change relies on. With a primary key or fixed
  /// buckets, those are all that the bucket has in the base snapshot.
  std::vector<IndexEntry> known_deletion_vectors = {};
  /// Whether those are removed, and the one file that then takes their place, if any.
  bool replaces_deletion_vectors = false;
  std::optional<IndexEntry> deletion_vectors = {};
};

using BucketChanges = std::vector<const BucketChange*>;

}  // namespace headrace
