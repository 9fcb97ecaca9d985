#include "commit/snapshot_builder.h"

#include <limits>
#include <set>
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
  std::vector<ManifestEntry> changelog;
  for (const BucketIncrement* increment : increments) {
    // Returns how many rows they have.
    const auto list = [&](int32_t kind, const std::vector<DataFileMeta>& files,
                          std::vector<ManifestEntry>& out) {
      int64_t row_count = 0;
      for (const DataFileMeta& file : files) {
        out.push_back(
            {kind, increment->partition_row, increment->bucket, increment->total_buckets, file});
        row_count += file.row_count;
      }
      return row_count;
    };
    partition_rows_.insert(increment->partition_row);
    compacts_ |= !increment->replaced.empty();
    added_row_count_ -= list(ManifestEntry::kDelete, increment->replaced, entries);
    added_row_count_ += list(ManifestEntry::kAdd, increment->file_metas, entries);
    changelog_row_count_ += list(ManifestEntry::kAdd, increment->changelog, changelog);
    if (increment->hash_index) hash_indexes_.push_back(*increment->hash_index);
  }
  if (!changelog.empty()) {
    ARROW_ASSIGN_OR_RAISE(const auto manifests,
                          manifests_->WriteManifests(changelog, addition_files_));
    ARROW_ASSIGN_OR_RAISE(changelog_list_, manifests_->WriteList(manifests, addition_files_));
  }
  if (OptionReader(table_->schema.options).Flag("row-tracking.enabled")) {
    awaiting_row_ids_ = std::move(entries);
    return Status::OK();
  }
  return manifests_->WriteManifests(entries, addition_files_).Value(&additions_);
}

Result<std::vector<ManifestEntry>> SnapshotBuilder::DeletionsIn(const SnapshotFile& latest) const {
  if (replaces_ == Replaces::kNothing) return std::vector<ManifestEntry>();
  ARROW_ASSIGN_OR_RAISE(auto entries, ReadLiveEntries(*table_, latest));
  std::erase_if(entries,
                [&](const ManifestEntry& entry) { return !IsReplaced(entry.partition_row); });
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
  if (compacts_) snapshot.commit_kind = "COMPACT";
  snapshot.changelog_manifest_list = changelog_list_;
  snapshot.changelog_record_count = changelog_row_count_;
  ARROW_RETURN_NOT_OK(UpdateIndexManifest(snapshot));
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

bool SnapshotBuilder::IsReplaced(const std::string& partition_row) const {
  return replaces_ == Replaces::kEverything ||
         (replaces_ == Replaces::kItsPartitions && partition_rows_.contains(partition_row));
}

Status SnapshotBuilder::UpdateIndexManifest(SnapshotFile& snapshot) {
  if (hash_indexes_.empty() && replaces_ == Replaces::kNothing) return Status::OK();
  std::set<std::pair<std::string_view, int32_t>> rewritten;
  for (const IndexEntry& index : hash_indexes_)
    rewritten.emplace(index.partition_row, index.bucket);
  ARROW_ASSIGN_OR_RAISE(std::vector<IndexEntry> indexes, ReadIndexManifest(*table_, snapshot));
  std::erase_if(indexes, [&](const IndexEntry& index) {
    return IsReplaced(index.partition_row) ||
           (index.type == kHashIndex && rewritten.contains({index.partition_row, index.bucket}));
  });
  indexes.insert(indexes.end(), hash_indexes_.begin(), hash_indexes_.end());
  snapshot.index_manifest.reset();
  return indexes.empty() ? Status::OK()
                         : manifests_->WriteIndexManifest(indexes, proposal_files_)
                               .Value(&snapshot.index_manifest);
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
