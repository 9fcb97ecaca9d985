#include "commit/snapshot_builder.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "base/error.h"
#include "commit/conflicts/rebase_note.h"
#include "commit/manifest_merger.h"
#include "commit/row_ids.h"
#include "commit/stream_history.h"
#include "io/side_by_side.h"
#include "metadata/manifest_cache.h"
#include "metadata/manifest_reader.h"
#include "metadata/partition_totals.h"

namespace headrace {

namespace {

const char* CommitKindOf(Operation operation) {
  switch (operation) {
    case Operation::kEdit:
    case Operation::kOverwrite:
      return "OVERWRITE";
    case Operation::kCompact:
      return "COMPACT";
    case Operation::kAppend:
    case Operation::kUpdate:
      break;
  }
  return "APPEND";
}

// Adds an entry of that kind for each file to `entries`. Returns how many rows the files have.
int64_t AddEntries(const BucketChange& change, int32_t kind, const std::vector<DataFileMeta>& files,
                   std::vector<ManifestEntry>& entries) {
  int64_t row_count = 0;
  for (const DataFileMeta& file : files) {
    entries.push_back(change.EntryOf(kind, file));
    row_count += file.row_count;
  }
  return row_count;
}

}  // namespace

SnapshotBuilder::SnapshotBuilder(const TableContext& table, const CommitOptions& options,
                                 ManifestFormat format, PendingSyncs& syncs,
                                 const TableChange& change, std::string user, int64_t identifier)
    : table_(&table),
      options_(&options),
      syncs_(&syncs),
      manifests_(table, format, syncs),
      change_(&change),
      user_(std::move(user)),
      identifier_(identifier) {}

Status SnapshotBuilder::WriteAdditions() {
  std::vector<ManifestEntry> entries;
  std::vector<ManifestEntry> changelog;
  for (const BucketChange* bucket : change_->buckets) {
    assert(bucket->removed.empty() || change_->operation == Operation::kCompact ||
           change_->operation == Operation::kEdit);
    added_row_count_ -= AddEntries(*bucket, ManifestEntry::kDelete, bucket->removed, entries);
    added_row_count_ += AddEntries(*bucket, ManifestEntry::kAdd, bucket->added, entries);
    changelog_row_count_ += AddEntries(*bucket, ManifestEntry::kAdd, bucket->changelog, changelog);
    if (bucket->replaces_deletion_vectors) {
      for (const IndexEntry& index : bucket->known_deletion_vectors)
        removed_vector_files_.insert(index.file_name);
      if (bucket->deletion_vectors) added_vector_files_.push_back(*bucket->deletion_vectors);
    }
    if (const std::optional<IndexEntry>& index = bucket->hash_index) {
      // Of several indexes from one stream, the largest has every hash that the others have.
      IndexEntry& kept = hash_indexes_[{index->partition_row, index->bucket}];
      if (index->row_count > kept.row_count) kept = *index;
    }
  }
  if (!changelog.empty()) {
    ARROW_ASSIGN_OR_RAISE(const auto manifests,
                          manifests_.WriteManifests(changelog, addition_files_));
    ARROW_ASSIGN_OR_RAISE(changelog_list_, manifests_.WriteList(manifests, addition_files_));
  }
  if (table_->options.tracks_rows) {
    awaiting_row_ids_ = std::move(entries);
    return Status::OK();
  }
  return manifests_.WriteManifests(entries, addition_files_).Value(&additions_);
}

Result<std::vector<ManifestEntry>> SnapshotBuilder::DeletionsIn(const SnapshotFile& latest) const {
  if (!change_->replaces) return std::vector<ManifestEntry>();
  ARROW_ASSIGN_OR_RAISE(auto entries, ReadLiveEntries(*table_, latest));
  std::erase_if(
      entries, [&](const ManifestEntry& entry) { return !change_->replaces(entry.partition_row); });
  for (ManifestEntry& entry : entries) entry.kind = ManifestEntry::kDelete;
  return entries;
}

Result<SnapshotFile> SnapshotBuilder::Propose(const std::optional<SnapshotFile>& latest,
                                              std::optional<int64_t> schema_id) {
  assert(awaiting_row_ids_.empty() || additions_.empty());
  proposal_files_.clear();
  std::vector<ManifestFileMeta> base;
  std::vector<ManifestEntry> deletions;
  if (latest) {
    ARROW_ASSIGN_OR_RAISE(base, table_->manifest_cache->ManifestsOf(*table_, *latest));
    ARROW_ASSIGN_OR_RAISE(
        base, MergeManifests(*table_, *options_, std::move(base), change_->rewrites_manifests,
                             manifests_, proposal_files_));
    ARROW_ASSIGN_OR_RAISE(deletions, DeletionsIn(*latest));
  }
  ARROW_ASSIGN_OR_RAISE(auto delta, manifests_.WriteManifests(deletions, proposal_files_));
  delta.insert(delta.end(), additions_.begin(), additions_.end());
  // Before the first snapshot, only its schemas show that the table has not been dropped.
  if (!latest || schema_id < latest->schema_id)
    ARROW_RETURN_NOT_OK(table_->store->LatestSchemaId().Value(&schema_id));
  if (!schema_id) return Error(ErrorKind::kTableNotFound, "the table {} is gone", table_->path);
  if (!table_->is_schema_stored) schema_id = std::max(*schema_id, table_->schema.id);

  // The index manifest, the watermark, the next row id and our own properties are inherited.
  SnapshotFile snapshot = latest.value_or(SnapshotFile());
  if (snapshot.schema_id != *schema_id || change_->rewrites_manifests) snapshot.statistics.reset();
  snapshot.id += 1;
  StreamHistory::HandOn(snapshot);
  NoteRebasedFiles(change_->rebased_files, snapshot);
  snapshot.uuid = table_->environment.new_uuid();
  snapshot.schema_id = *schema_id;
  snapshot.commit_user = user_;
  snapshot.commit_identifier = identifier_;
  snapshot.commit_kind = CommitKindOf(change_->operation);
  snapshot.changelog_manifest_list = changelog_list_;
  snapshot.changelog_record_count = changelog_row_count_;
  if (ChangesIndexes()) {
    ARROW_ASSIGN_OR_RAISE(std::vector<IndexEntry> indexes, ReadIndexManifest(*table_, snapshot));
    if (change_->replaces) ARROW_RETURN_NOT_OK(NoteReplaced(deletions, indexes));
    ARROW_RETURN_NOT_OK(UpdateIndexManifest(std::move(indexes), snapshot));
  }
  snapshot.time_millis = table_->environment.clock->NowMillis();
  snapshot.delta_record_count = added_row_count_;
  for (const ManifestEntry& entry : deletions) snapshot.delta_record_count -= entry.file.row_count;
  snapshot.total_record_count += snapshot.delta_record_count;
  if (!awaiting_row_ids_.empty()) ARROW_RETURN_NOT_OK(AddWithRowIds(snapshot, delta));
  ARROW_RETURN_NOT_OK(WriteLists(base, delta, snapshot));
  ARROW_RETURN_NOT_OK(syncs_->SyncDirectory(table_->ManifestDirectory()));
  base.insert(base.end(), delta.begin(), delta.end());
  table_->manifest_cache->NoteManifestsOf(snapshot, std::move(base));
  ARROW_RETURN_NOT_OK(syncs_->Wait());
  return snapshot;
}

bool SnapshotBuilder::ChangesIndexes() const {
  return !hash_indexes_.empty() || !removed_vector_files_.empty() || !added_vector_files_.empty() ||
         change_->replaces;
}

Status SnapshotBuilder::NoteReplaced(const std::vector<ManifestEntry>& deletions,
                                     const std::vector<IndexEntry>& indexes) {
  std::map<std::string, int64_t> new_row_counts;
  for (const BucketChange* change : change_->buckets) {
    for (const DataFileMeta& file : change->added) {
      if (RoleOfFile(file.file_name) == FileRole::kNormal)
        new_row_counts[change->bucket.partition_row] += file.row_count;
    }
  }
  ARROW_ASSIGN_OR_RAISE(PartitionTotals replaced, PartitionsOfFiles(*table_, deletions, indexes));
  replaced_partitions_ = Replacements(std::move(replaced), new_row_counts);
  return Status::OK();
}

Status SnapshotBuilder::UpdateIndexManifest(std::vector<IndexEntry> indexes,
                                            SnapshotFile& snapshot) {
  std::erase_if(indexes, [&](const IndexEntry& index) {
    const BucketKey bucket = {index.partition_row, index.bucket};
    return (change_->replaces && change_->replaces(index.partition_row)) ||
           (index.type == kHashIndex && hash_indexes_.contains(bucket)) ||
           removed_vector_files_.contains(index.file_name);
  });
  for (const auto& [bucket, index] : hash_indexes_) indexes.push_back(index);
  indexes.insert(indexes.end(), added_vector_files_.begin(), added_vector_files_.end());
  snapshot.index_manifest.reset();
  return indexes.empty() ? Status::OK()
                         : manifests_.WriteIndexManifest(indexes, proposal_files_)
                               .Value(&snapshot.index_manifest);
}

Status SnapshotBuilder::WriteLists(const std::vector<ManifestFileMeta>& base,
                                   const std::vector<ManifestFileMeta>& delta,
                                   SnapshotFile& snapshot) {
  std::vector<PendingFile> delta_file;
  ARROW_RETURN_NOT_OK(RunSideBySide(
      table_->path,
      {[&] {
         return manifests_.WriteList(base, proposal_files_).Value(&snapshot.base_manifest_list);
       },
       [&] {
         return manifests_.WriteList(delta, delta_file).Value(&snapshot.delta_manifest_list);
       }}));
  proposal_files_.push_back(std::move(delta_file[0]));
  return Status::OK();
}

Status SnapshotBuilder::AddWithRowIds(SnapshotFile& snapshot,
                                      std::vector<ManifestFileMeta>& delta) {
  numbered_entries_ = awaiting_row_ids_;
  snapshot.next_row_id =
      AssignRowIds(numbered_entries_, snapshot.id, snapshot.next_row_id.value_or(0));
  ARROW_ASSIGN_OR_RAISE(const auto added,
                        manifests_.WriteManifests(numbered_entries_, proposal_files_));
  delta.insert(delta.end(), added.begin(), added.end());
  return Status::OK();
}

void SnapshotBuilder::Release() {
  for (PendingFile& file : addition_files_) file.Release();
  for (PendingFile& file : proposal_files_) file.Release();
}

}  // namespace headrace
