#include "commit/snapshot_builder.h"

#include <limits>
#include <utility>

#include "base/error.h"
#include "commit/row_ids.h"
#include "metadata/manifest_reader.h"
#include "metadata/schema_store.h"
#include "types/options.h"

namespace headrace {
namespace {

constexpr int64_t kBatchCommitIdentifier = std::numeric_limits<int64_t>::max();

}  // namespace

SnapshotBuilder::SnapshotBuilder(const TableContext& table, ManifestWriter& manifests,
                                 Replaces replaces, std::string commit_user)
    : table_(&table),
      manifests_(&manifests),
      replaces_(replaces),
      commit_user_(std::move(commit_user)) {}

Status SnapshotBuilder::Add(const std::vector<const BucketIncrement*>& increments) {
  std::vector<ManifestEntry> entries;
  for (const BucketIncrement* increment : increments) {
    partition_rows_.insert(increment->partition_row);
    for (const DataFileMeta& file : increment->file_metas) {
      entries.push_back({ManifestEntry::kAdd, increment->partition_row, increment->bucket,
                         increment->total_buckets, file});
      added_row_count_ += file.row_count;
    }
  }
  if (OptionReader(table_->schema.options).Flag("row-tracking.enabled")) {
    awaiting_row_ids_ = std::move(entries);
    return Status::OK();
  }
  return manifests_->WriteManifests(entries, addition_files_).Value(&additions_);
}

Result<std::vector<ManifestEntry>> SnapshotBuilder::DeletionsIn(const SnapshotFile& latest) const {
  if (replaces_ == Replaces::kNothing) return std::vector<ManifestEntry>();
  if (latest.index_manifest) {
    return Error(ErrorKind::kUnsupported,
                 "overwriting a table that has index files ({}) is not supported",
                 *latest.index_manifest);
  }
  ARROW_ASSIGN_OR_RAISE(auto entries, ReadLiveEntries(*table_, latest));
  std::erase_if(entries, [&](const ManifestEntry& entry) {
    return replaces_ == Replaces::kItsPartitions && !partition_rows_.contains(entry.partition_row);
  });
  for (ManifestEntry& entry : entries) entry.kind = ManifestEntry::kDelete;
  return entries;
}

Result<SnapshotFile> SnapshotBuilder::Propose(const std::optional<SnapshotFile>& latest) {
  proposal_files_.clear();
  std::vector<ManifestFileMeta> base;
  std::vector<ManifestEntry> deletions;
  if (latest) {
    ARROW_ASSIGN_OR_RAISE(base, ReadManifestsOf(*table_, *latest));
    ARROW_ASSIGN_OR_RAISE(deletions, DeletionsIn(*latest));
  }
  ARROW_ASSIGN_OR_RAISE(auto delta, manifests_->WriteManifests(deletions, proposal_files_));
  delta.insert(delta.end(), additions_.begin(), additions_.end());
  ARROW_ASSIGN_OR_RAISE(const auto schema_id, table_->schemas().LatestId());
  if (!schema_id) return Error(ErrorKind::kTableNotFound, "the table {} is gone", table_->path);

  // The index manifest, the watermark and the next row id are inherited.
  SnapshotFile snapshot = latest.value_or(SnapshotFile());
  if (snapshot.schema_id != *schema_id) snapshot.statistics.reset();
  snapshot.id += 1;
  snapshot.uuid = table_->environment.new_uuid();
  snapshot.schema_id = *schema_id;
  snapshot.commit_user = commit_user_;
  snapshot.commit_identifier = kBatchCommitIdentifier;
  snapshot.commit_kind = replaces_ == Replaces::kNothing ? "APPEND" : "OVERWRITE";
  snapshot.time_millis = table_->environment.clock->NowMillis();
  snapshot.delta_record_count = added_row_count_;
  for (const ManifestEntry& entry : deletions) snapshot.delta_record_count -= entry.file.row_count;
  snapshot.total_record_count += snapshot.delta_record_count;
  if (!awaiting_row_ids_.empty()) ARROW_RETURN_NOT_OK(AddWithRowIds(snapshot, delta));
  ARROW_ASSIGN_OR_RAISE(snapshot.base_manifest_list, manifests_->WriteList(base, proposal_files_));
  ARROW_ASSIGN_OR_RAISE(snapshot.delta_manifest_list,
                        manifests_->WriteList(delta, proposal_files_));
  ARROW_RETURN_NOT_OK(table_->storage().SyncDirectory(table_->ManifestDirectory()));
  return snapshot;
}

Status SnapshotBuilder::AddWithRowIds(SnapshotFile& snapshot,
                                      std::vector<ManifestFileMeta>& delta) {
  std::vector<ManifestEntry> entries = awaiting_row_ids_;
  snapshot.next_row_id = AssignRowIds(entries, snapshot.id, snapshot.next_row_id.value_or(0));
  ARROW_ASSIGN_OR_RAISE(const auto added, manifests_->WriteManifests(entries, proposal_files_));
  delta.insert(delta.end(), added.begin(), added.end());
  return Status::OK();
}

void SnapshotBuilder::Release() {
  for (PendingFile& file : addition_files_) file.Release();
  for (PendingFile& file : proposal_files_) file.Release();
}

}  // namespace headrace
