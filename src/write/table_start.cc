#include "write/table_start.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "metadata/manifest_reader.h"
#include "metadata/postponed_order.h"
#include "metadata/running_streams.h"

namespace headrace {
namespace {

Result<std::optional<SnapshotFile>> BaseOf(const TableContext& table, const WriteRequest& request) {
  if (request.replay) return request.replay->base;
  if (!table.is_schema_stored && table.schema.id == 0) return std::nullopt;
  if (!request.shard) return table.LatestSnapshot();
  const int64_t id = request.shard->snapshot_id;
  if (id == 0) return std::nullopt;
  return table.store->ReadSnapshot(id);
}

void AddFile(int32_t bucket, int32_t total_buckets, const DataFileMeta& file,
             PartitionStart& partition) {
  if (bucket == kPostponedBucket) {
    const int64_t time_millis = file.creation_time.value_or(Timestamp()).millis_since_epoch;
    partition.next_postponed_millis = std::max(partition.next_postponed_millis, time_millis + 1);
    return;
  }
  partition.bucket_counts.insert(total_buckets);
  int64_t& next = partition.next_sequence_numbers[bucket];
  next = std::max(next, file.max_sequence_number + 1);
}

}  // namespace

Result<TableStart> TableStart::Read(const TableContext& table, const MergeRules* rules,
                                    const WriteRequest& request) {
  TableStart start;
  start.table_ = &table;
  ARROW_ASSIGN_OR_RAISE(start.snapshot_, BaseOf(table, request));
  if (rules != nullptr) ARROW_RETURN_NOT_OK(start.CheckStreams(*rules, request));
  if (request.overwrites || table.options.bucket_mode == BucketMode::kUnaware) return start;

  if (const std::optional<SnapshotFile>& snapshot = start.snapshot_) {
    ARROW_ASSIGN_OR_RAISE(start.files_, PartitionFiles::Open(table, *snapshot));
    if (table.options.has_hash_index()) {
      ARROW_ASSIGN_OR_RAISE(start.hash_indexes_, ReadHashIndexes(table, *snapshot));
    }
  }
  start.uncommitted_ = request.preceding;
  std::set<std::string> names;
  for (const auto& preceding : request.preceding) {
    for (const DataFileMeta& file : preceding->files.added) names.insert(file.file_name);
  }
  start.uncommitted_names_ = std::make_shared<std::set<std::string>>(std::move(names));
  return start;
}

Status TableStart::CheckStreams(const MergeRules& rules, const WriteRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const BucketOptions buckets, table_->options.buckets);
  const bool is_configured = request.postponement == Postponement::kAsConfigured &&
                             buckets.postpone.loads_fill_real_buckets;
  fills_real_buckets_ = rules.bucket_mode == BucketMode::kPostponed &&
                        (is_configured || request.postponement == Postponement::kNever);
  const bool must_be_alone = request.overwrites || !rules.ToleratesOtherWriters();
  if (!snapshot_ || request.only_checks || request.replay ||
      !(must_be_alone || fills_real_buckets_))
    return Status::OK();

  RunningStreams streams(*table_);
  ARROW_RETURN_NOT_OK(streams.CatchUpTo(*snapshot_));
  if (must_be_alone) return streams.CheckMayWrite();
  // A job that places postponed rows keeps the real buckets to itself.
  Status status = streams.CheckMayCompact();
  if (!is_configured) return status;
  fills_real_buckets_ = status.ok();
  return Status::OK();
}

// The snapshot may have expired while the writer was open. A later one serves as well, since the
// commit still looks for conflicts in all that has come since the first.
Result<std::vector<ManifestEntry>> TableStart::CommittedFilesOf(const std::string& partition_row) {
  if (!files_) return std::vector<ManifestEntry>();
  Result<std::vector<ManifestEntry>> files = files_->Of(partition_row);
  if (files.ok() || KindOf(files.status()) != ErrorKind::kStorage) return files;
  ARROW_ASSIGN_OR_RAISE(const auto latest, table_->LatestSnapshot());
  if (!latest || SnapshotRef::Of(latest) == base()) return files;
  ARROW_ASSIGN_OR_RAISE(PartitionFiles later, PartitionFiles::Open(*table_, *latest));
  return files_.emplace(std::move(later)).Of(partition_row);
}

Result<PartitionStart> TableStart::Of(const std::string& partition_row) {
  PartitionStart partition;
  ARROW_ASSIGN_OR_RAISE(const auto files, CommittedFilesOf(partition_row));
  for (const ManifestEntry& entry : files)
    AddFile(entry.bucket, entry.total_buckets, entry.file, partition);
  if (const auto indexes = hash_indexes_.find(partition_row); indexes != hash_indexes_.end())
    partition.hash_indexes = indexes->second;

  for (const auto& preceding : uncommitted_) {
    const BucketChange& change = preceding->files;
    if (change.bucket.partition_row != partition_row) continue;
    for (const DataFileMeta& file : change.added)
      AddFile(change.bucket.number, change.bucket.total_buckets, file, partition);
    if (change.hash_index) partition.uncommitted_indexes.push_back(preceding.get());
  }
  return partition;
}

Result<std::vector<ManifestEntry>> TableStart::AllFiles() const {
  ARROW_ASSIGN_OR_RAISE(
      auto files, snapshot_ ? ReadLiveEntries(*table_, *snapshot_) : std::vector<ManifestEntry>());
  if (snapshot_) ARROW_RETURN_NOT_OK(SortPostponedByArrival(*table_, *snapshot_, files));
  // Another process may have committed a copy of a message.
  std::set<std::string> uncommitted =
      uncommitted_names_ ? *uncommitted_names_ : std::set<std::string>();
  for (const ManifestEntry& entry : files) uncommitted.erase(entry.file.file_name);
  for (const auto& preceding : uncommitted_) {
    for (const DataFileMeta& file : preceding->files.added) {
      if (uncommitted.contains(file.file_name))
        files.push_back(preceding->files.EntryOf(ManifestEntry::kAdd, file));
    }
  }
  return files;
}

}  // namespace headrace
