#include "maintenance/compaction/placement.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "base/error.h"
#include "commit/committer.h"
#include "commit/new_files.h"
#include "encoding/binary_row.h"
#include "maintenance/compaction/compaction.h"
#include "maintenance/record_replay.h"
#include "metadata/manifest_reader.h"
#include "metadata/partition_files.h"
#include "metadata/postponed_order.h"
#include "metadata/running_streams.h"
#include "read/keyed_groups.h"

namespace headrace {
namespace {

struct Amount {
  static Amount Of(const std::vector<DataFileMeta>& files) {
    Amount amount;
    for (const DataFileMeta& file : files) {
      amount.row_count += file.row_count;
      amount.size_bytes += file.file_size_bytes;
    }
    return amount;
  }

  int64_t row_count = 0;
  int64_t size_bytes = 0;
};

// For each postponed bucket, a change that removes its files. They are in their order of arrival.
Result<std::vector<BucketChange>> RemovalsIn(
    const TableView& view, const std::optional<std::set<std::string>>& partitions) {
  const TableContext& table = *view.table;
  const SnapshotFile& snapshot = view.snapshot.value();
  ARROW_ASSIGN_OR_RAISE(auto entries, partitions ? ReadLiveEntriesOf(table, snapshot, *partitions)
                                                 : ReadLiveEntries(table, snapshot));
  std::erase_if(entries, [](const ManifestEntry& entry) { return !IsPostponed(&entry); });
  ARROW_RETURN_NOT_OK(SortPostponedByArrival(table, snapshot, entries));
  std::vector<BucketChange> removals;
  for (const EntryViews& files : GroupByBucket(entries)) {
    const std::string& row = files[0]->partition_row;
    ARROW_ASSIGN_OR_RAISE(List partition, DeserializeRow(table.partitions.key().fields, row));
    BucketChange& removal = removals.emplace_back(
        BucketChange{view.table,
                     SnapshotRef::Of(snapshot),
                     {std::move(partition), row, kPostponedBucket, files[0]->total_buckets}});
    for (const ManifestEntry* entry : files) removal.removed.push_back(entry->file);
  }
  return removals;
}

Result<NewChanges> WriteToRealBuckets(const TableView& view,
                                      const std::vector<BucketChange>& removals,
                                      const InterruptCheck& interrupt_check) {
  ARROW_ASSIGN_OR_RAISE(const BucketOptions options, view.table->options.buckets);
  Replay plan = {view.snapshot};
  for (const BucketChange& removal : removals) {
    const Amount amount = Amount::Of(removal.removed);
    plan.bucket_counts[removal.bucket.partition_row] =
        options.postpone.BucketCountFor(amount.row_count, amount.size_bytes);
  }
  ARROW_ASSIGN_OR_RAISE(const auto replay,
                        RecordReplay::Open(view.table, {.interrupt_check = interrupt_check,
                                                        .postponement = Postponement::kNever,
                                                        .replay = std::move(plan)}));
  for (const BucketChange& removal : removals)
    ARROW_RETURN_NOT_OK(replay->AddFiles(removal.bucket, removal.removed));
  return replay->Finish();
}

Result<CompactionSummary> PlaceOnce(const TableContext& handle,
                                    const std::optional<std::set<std::string>>& partitions,
                                    const InterruptCheck& interrupt_check) {
  ARROW_ASSIGN_OR_RAISE(const TableView view, LatestViewOf(handle));
  CompactionSummary summary;
  if (!view.snapshot || view.table->options.bucket_mode != BucketMode::kPostponed) return summary;
  ARROW_ASSIGN_OR_RAISE(const std::vector<BucketChange> removals, RemovalsIn(view, partitions));
  if (removals.empty()) return summary;
  RunningStreams streams(*view.table);
  ARROW_RETURN_NOT_OK(streams.CatchUpTo(*view.snapshot));
  ARROW_RETURN_NOT_OK(streams.CheckMayCompact());

  ARROW_ASSIGN_OR_RAISE(NewChanges written, WriteToRealBuckets(view, removals, interrupt_check));
  PendingChanges placed(std::move(written));
  TableChange change = {.operation = Operation::kCompact, .requirements = {NoStreamCompacts()}};
  for (const BucketChange& removal : removals) {
    summary.removed_file_count += std::ssize(removal.removed);
    change.buckets.push_back(&removal);
    change.requirements.emplace_back(NoOtherCompaction{&removal});
  }
  for (const auto& message : placed.changes()) {
    const BucketChange* files = &message->files;
    summary.added_file_count += std::ssize(files->added);
    change.buckets.push_back(files);
    change.requirements.insert(change.requirements.end(),
                               {NoOtherWriter{files}, BucketCountHolds{files}});
  }
  ARROW_ASSIGN_OR_RAISE(Committer committer, Committer::Open(view.table, interrupt_check));
  NewChanges kept;
  ARROW_ASSIGN_OR_RAISE(const std::optional<Snapshot> snapshot,
                        committer.Commit(change, kBatchIdentifier, [&](PublishOutcome /*outcome*/) {
                          kept = placed.Release();
                        }));
  summary.snapshot_id = snapshot.value().id;
  return summary;
}

}  // namespace

Result<CompactionSummary> PlacePostponedRecords(
    const TableContext& table, const std::optional<std::set<std::string>>& partitions,
    const InterruptCheck& interrupt_check) {
  return RepeatWhileItLoses(
      [&](bool /*has_lost*/) { return PlaceOnce(table, partitions, interrupt_check); });
}

Status SpreadNewPartitions(NewChanges& changes, const WriteRequest& request) {
  Replay plan;
  PreparedChanges crowded;
  for (const auto& change : changes) {
    if (!change->has_provisional_count) continue;
    ARROW_ASSIGN_OR_RAISE(const BucketOptions options, change->files.table->options.buckets);
    const Amount amount = Amount::Of(change->files.added);
    const int32_t count = options.postpone.BucketCountForLoad(amount.row_count, amount.size_bytes);
    if (count == 1) continue;
    plan.bucket_counts[change->files.bucket.partition_row] = count;
    crowded.push_back(change.get());
  }
  if (crowded.empty()) return Status::OK();

  const PreparedChange& first = *crowded[0];
  const TablePtr table = first.files.table;
  ARROW_ASSIGN_OR_RAISE(const auto replay,
                        RecordReplay::Open(table, {.overwrites = request.overwrites,
                                                   .partitions = request.partitions,
                                                   .interrupt_check = request.interrupt_check,
                                                   .postponement = Postponement::kNever,
                                                   .replay = std::move(plan)}));
  ARROW_RETURN_NOT_OK(replay->AddMessages(crowded));
  ARROW_ASSIGN_OR_RAISE(const NewChanges spread, replay->Finish());
  for (const auto& change : spread) {
    change->files.base = first.files.base;
    change->writer = first.writer;
    change->has_kept_old_partitions = first.has_kept_old_partitions;
    change->blob_packs = first.blob_packs;
    if (change->blob_packs) ++change->blob_packs->user_count;
  }
  changes.insert(changes.end(), spread.begin(), spread.end());
  ARROW_RETURN_NOT_OK(DeletePreparedFiles(*table, crowded));
  std::erase_if(changes, [](const auto& change) { return change->fate->is_aborted.load(); });
  return Status::OK();
}

}  // namespace headrace
