#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "merge/merge_rules.h"
#include "metadata/manifest_reader.h"
#include "metadata/partition_files.h"
#include "write/write_request.h"

namespace headrace {

/// What a writer needs to know of the files that one partition has.
struct PartitionStart {
  /// The `total_buckets` of its files outside the postponed bucket.
  std::set<int32_t> bucket_counts = {};
  std::map<int32_t, int64_t> next_sequence_numbers = {};  ///< By bucket.
  int64_t next_postponed_millis = 0;  ///< Later than the creation of any postponed file.
  std::vector<IndexEntry> hash_indexes = {};
  /// The changes that the writer's stream has handed over with a new hash index.
  PreparedChanges uncommitted_indexes = {};
};

/// What a writer's new files will stand beside: those of the latest snapshot or its sharding's, and
/// those that its stream has handed over. A partition is read only once the writer has a row for
/// it.
class TableStart {
 public:
  /// `rules` is null without a primary key. Refuses now what another engine's stream would make the
  /// commit refuse. `table` must outlive the result.
  static Result<TableStart> Read(const TableContext& table, const MergeRules* rules,
                                 const WriteRequest& request);

  const std::optional<SnapshotFile>& snapshot() const { return snapshot_; }
  SnapshotRef base() const { return SnapshotRef::Of(snapshot_); }
  /// Whether the rows of a table with postponed buckets go to real ones.
  bool fills_real_buckets() const { return fills_real_buckets_; }
  const std::shared_ptr<const std::set<std::string>>& uncommitted_names() const {
    return uncommitted_names_;
  }

  /// Takes a serialized binary row. For an overwrite, every partition is empty.
  Result<PartitionStart> Of(const std::string& partition_row);
  /// The files of all partitions, for an overwrite too.
  Result<std::vector<ManifestEntry>> AllFiles() const;

 private:
  Status CheckStreams(const MergeRules& rules, const WriteRequest& request);
  Result<std::vector<ManifestEntry>> CommittedFilesOf(const std::string& partition_row);

  const TableContext* table_ = nullptr;
  std::optional<SnapshotFile> snapshot_;
  bool fills_real_buckets_ = false;
  std::optional<PartitionFiles> files_;  // Unset if the committed files do not matter.
  HashIndexes hash_indexes_;
  std::vector<std::shared_ptr<const PreparedChange>> uncommitted_;
  std::shared_ptr<const std::set<std::string>> uncommitted_names_;
};

}  // namespace headrace
