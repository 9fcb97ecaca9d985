#include "maintenance/compaction/compaction.h"

#include <algorithm>
#include <map>
#include <utility>

#include <arrow/util/logging.h>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "commit/committer.h"
#include "maintenance/compaction/append_compaction.h"
#include "maintenance/compaction/bucket_compaction.h"
#include "maintenance/compaction/occasion.h"
#include "maintenance/compaction/placement.h"
#include "maintenance/compaction/purge.h"
#include "metadata/manifest_reader.h"
#include "metadata/running_streams.h"
#include "types/type_traits.h"
#include "write/hand_over.h"

namespace headrace {
namespace {

Result<std::map<BucketPlace, std::vector<IndexEntry>>> DeletionVectorsOf(const TableView& view) {
  ARROW_ASSIGN_OR_RAISE(auto indexes, ReadIndexManifest(*view.table, view.snapshot.value()));
  ARROW_RETURN_NOT_OK(CheckIndexesSurviveRewrite(*view.table, indexes));
  std::map<BucketPlace, std::vector<IndexEntry>> vectors;
  for (IndexEntry& index : indexes) {
    if (index.type == kDeletionVectorIndex)
      vectors[{index.partition_row, index.bucket}].push_back(std::move(index));
  }
  return vectors;
}

Result<std::vector<BucketCompaction>> CompactBuckets(CompactionContext& context,
                                                     const Occasion& occasion) {
  if (!context.keyed) return CompactAppendTable(context, occasion.options);
  if (occasion.repacks) return RepackBlobs(context);
  ARROW_ASSIGN_OR_RAISE(const auto entries, FilesInScope(context, occasion));
  std::vector<BucketState> buckets;
  std::vector<CompactionGoal> goals;
  for (EntryViews& files : GroupByBucket(entries)) {
    if (const std::optional<CompactionGoal> goal = GoalFor(context, files, occasion)) {
      buckets.push_back({std::move(files)});
      goals.push_back(*goal);
    }
  }
  std::vector<BucketCompaction> results(buckets.size());
  if (buckets.empty()) return results;

  ARROW_ASSIGN_OR_RAISE(auto vectors, DeletionVectorsOf(context.view));
  std::vector<int64_t> open_bytes;
  for (BucketState& bucket : buckets) {
    bucket.deletion_vectors = vectors[{bucket.files[0]->partition_row, bucket.files[0]->bucket}];
    open_bytes.push_back(OpenBytesOfRuns(context, bucket.files));
  }
  ARROW_RETURN_NOT_OK(context.RunInLanes(std::move(open_bytes), [&](size_t i) {
    if (!occasion.options.dry_run)
      return CompactRuns(context, buckets[i], goals[i]).Value(&results[i]);
    results[i].change.removed.resize(CountFilesToCompact(context, buckets[i], goals[i]));
    return Status::OK();
  }));
  return results;
}

Result<CompactionSummary> Publish(const CompactionContext& context,
                                  std::vector<BucketCompaction>& buckets, int64_t identifier,
                                  bool is_dry_run, const InterruptCheck& interrupt_check) {
  CompactionSummary summary;
  TableChange change = {.operation = Operation::kCompact, .requirements = {NoStreamCompacts()}};
  for (const BucketCompaction& bucket : buckets) {
    const BucketChange* files = &bucket.change;
    if (files->removed.empty()) continue;
    summary.removed_file_count += std::ssize(files->removed);
    summary.added_file_count += std::ssize(files->added);
    change.buckets.push_back(files);
    change.requirements.push_back(context.keyed ? Requirement(NoOtherCompaction{files})
                                                : FilesAreAsRead{files});
    change.requirements.emplace_back(BucketCountHolds{files});
  }
  if (change.buckets.empty() || is_dry_run) return summary;

  ARROW_ASSIGN_OR_RAISE(Committer committer, Committer::Open(context.view.table, interrupt_check));
  const auto keep_files = [&](PublishOutcome /*outcome*/) {
    for (BucketCompaction& bucket : buckets) ReleaseFiles(bucket.files);
  };
  ARROW_ASSIGN_OR_RAISE(const std::optional<Snapshot> snapshot,
                        committer.Commit(change, identifier, keep_files));
  summary.snapshot_id = snapshot.value().id;
  return summary;
}

// A commit's own snapshot was the latest a moment ago, and takes fewer requests to find.
Result<TableView> ViewAfter(const TableContext& table, const std::optional<Snapshot>& committed) {
  if (!committed || committed->schema_id != table.schema.id || !table.is_schema_stored)
    return LatestViewOf(table);
  Result<SnapshotFile> snapshot = table.store->ReadSnapshot(committed->id);
  if (!snapshot.ok() || snapshot->commit_user != committed->commit_user) return LatestViewOf(table);
  TableView view = TableView::OfSchema(std::make_shared<const TableContext>(table));
  view.snapshot = std::move(*snapshot);
  return view;
}

Result<CompactionSummary> CompactOnce(const TableContext& handle, Occasion& occasion,
                                      const InterruptCheck& interrupt_check, bool& leaves_work) {
  ARROW_ASSIGN_OR_RAISE(TableView view, ViewAfter(handle, std::exchange(occasion.committed, {})));
  ARROW_RETURN_NOT_OK(view.table->options.write_support);
  ARROW_ASSIGN_OR_RAISE(CompactionContext context,
                        CompactionContext::Of(std::move(view), interrupt_check));
  if (!context.view.snapshot) return CompactionSummary();

  // Beside a streaming job that compacts, a commit leaves its own compaction to that job.
  RunningStreams streams(context.table());
  ARROW_RETURN_NOT_OK(streams.CatchUpTo(*context.view.snapshot));
  if (const Status refusal = streams.CheckMayCompact(); !refusal.ok()) {
    if (occasion.is_asked_for || KindOf(refusal) != ErrorKind::kInvalidState) return refusal;
    if (context.table().options.hides_level_zero())
      ARROW_WARN_NOT_OK(refusal, "The rows show once the streaming job has compacted them");
    return CompactionSummary();
  }

  ARROW_ASSIGN_OR_RAISE(std::vector<BucketCompaction> results, CompactBuckets(context, occasion));
  leaves_work = std::ranges::any_of(results, &BucketCompaction::leaves_work);
  // The identifier of batch commits would pass any compaction off as a full one.
  const bool is_between_full_ones = context.policy.commits_per_full_compaction &&
                                    !IsFullCompactionDue(context.policy, occasion.identifier);
  return Publish(context, results, is_between_full_ones ? occasion.identifier : kBatchIdentifier,
                 occasion.options.dry_run, interrupt_check);
}

void AddStep(const CompactionSummary& step, CompactionSummary& total) {
  if (step.snapshot_id) total.snapshot_id = step.snapshot_id;
  total.removed_file_count += step.removed_file_count;
  total.added_file_count += step.added_file_count;
}

// Whoever wins a race has done some of the work, so the next attempt has less. It adds to `total`.
Result<CompactionSummary> Compact(const TableContext& table, Occasion occasion,
                                  const InterruptCheck& interrupt_check,
                                  CompactionSummary total = {}) {
  while (true) {
    const Stopwatch stopwatch;
    bool leaves_work = false;
    ARROW_ASSIGN_OR_RAISE(const CompactionSummary step, RepeatWhileItLoses([&](bool has_lost) {
                            occasion.is_retry = has_lost;
                            return CompactOnce(table, occasion, interrupt_check, leaves_work);
                          }));
    if (step.snapshot_id) {
      Log(LogLevel::kInfo, "Compacted {} files of {} into {} in {}", step.removed_file_count,
          table.branch_directory(), step.added_file_count, stopwatch.Elapsed());
    }
    AddStep(step, total);
    if (!leaves_work) return total;
  }
}

Status CheckCanSort(const TableContext& table) {
  if (table.has_primary_key())
    return Error(
        ErrorKind::kInvalidArgument,
        "`order_by` is for append tables; a primary key decides the order of its own table");
  if (!table.options.has_data_evolution) return Status::OK();
  return Error(ErrorKind::kInvalidArgument,
               "`order_by` would change the row ids of a table with 'data-evolution.enabled', "
               "which are the places of its rows");
}

Result<CompactionSummary> PlaceIfPostponed(const TableContext& table, const CompactOptions& options,
                                           const InterruptCheck& interrupt_check) {
  if (table.options.bucket_mode != BucketMode::kPostponed) return CompactionSummary();
  if (options.dry_run) {
    ARROW_ASSIGN_OR_RAISE(const auto latest, table.LatestSnapshot());
    ARROW_ASSIGN_OR_RAISE(const auto entries,
                          latest ? ReadLiveEntries(table, *latest) : std::vector<ManifestEntry>());
    return CompactionSummary{.removed_file_count = std::ranges::count(entries, kPostponedBucket,
                                                                      &ManifestEntry::bucket)};
  }
  Result<CompactionSummary> placed = PlacePostponedRecords(table, std::nullopt, interrupt_check);
  // A streaming job that places the records does what is due.
  const bool is_left_to_job =
      !placed.ok() && options.only_if_due && KindOf(placed.status()) == ErrorKind::kInvalidState;
  return is_left_to_job ? CompactionSummary() : placed;
}

bool CompactsByItself(const TableContext& table) {
  return table.has_primary_key() && !table.options.is_write_only;
}

}  // namespace

Result<CompactionSummary> RepeatWhileItLoses(
    const std::function<Result<CompactionSummary>(bool has_lost)>& attempt) {
  constexpr int kMaxLosses = 100;
  for (int loss_count = 0;; ++loss_count) {
    Result<CompactionSummary> outcome = CatchExceptions([&] { return attempt(loss_count > 0); });
    const bool has_lost = !outcome.ok() && KindOf(outcome.status()) == ErrorKind::kCommitConflict;
    if (!has_lost || loss_count == kMaxLosses) return outcome;
  }
}

Status CheckIndexesSurviveRewrite(const TableContext& table,
                                  const std::vector<IndexEntry>& indexes) {
  for (const IndexEntry& index : indexes) {
    if (index.type == kHashIndex ||
        (index.type == kDeletionVectorIndex && table.options.has_deletion_vectors))
      continue;
    return Error(ErrorKind::kUnsupported,
                 "compacting a table with an index of the type {} is not supported",
                 Quote(index.type));
  }
  return Status::OK();
}

Result<TableView> LatestViewOf(const TableContext& table) {
  ARROW_ASSIGN_OR_RAISE(std::optional<SnapshotFile> snapshot, table.LatestSnapshot());
  ARROW_ASSIGN_OR_RAISE(const TablePtr latest, table.UnderLatestSchema());
  TableView view = TableView::OfSchema(latest);
  view.snapshot = std::move(snapshot);
  return view;
}

Result<CompactionSummary> CompactTable(const TableContext& table, const CompactOptions& options,
                                       const InterruptCheck& interrupt_check) {
  if (!options.order_by.empty()) ARROW_RETURN_NOT_OK(CheckCanSort(table));
  const bool is_whole = !options.only_if_due && !options.dry_run;
  ARROW_ASSIGN_OR_RAISE(
      const bool purges,
      is_whole ? CatchExceptions([&] { return MayHaveTracesOfDeletes(table); }) : false);
  ARROW_ASSIGN_OR_RAISE(CompactionSummary total, PlaceIfPostponed(table, options, interrupt_check));
  Occasion occasion = {.is_asked_for = !options.only_if_due, .options = options};
  ARROW_ASSIGN_OR_RAISE(total, Compact(table, occasion, interrupt_check, total));

  occasion.repacks =
      is_whole && table.has_primary_key() && ContainsKind(table.schema.fields, TypeKind::kBlob);
  if (occasion.repacks) {
    ARROW_ASSIGN_OR_RAISE(total, Compact(table, occasion, interrupt_check, total));
  }
  if (!purges) return total;
  ARROW_ASSIGN_OR_RAISE(const CompactionSummary rewritten,
                        CatchExceptions([&] { return RewriteManifests(table, interrupt_check); }));
  if (!total.snapshot_id) total.snapshot_id = rewritten.snapshot_id;
  return total;
}

// The compaction cannot be interrupted, since the caller would take the error for a commit that
// failed.
Status CompactAfterCommit(const TableContext& table, const BucketChanges& changes,
                          const Snapshot& snapshot) {
  if (!CompactsByItself(table)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const MergeRules rules, MergeRules::Of(table.schema, table.options));
  ARROW_ASSIGN_OR_RAISE(const CompactionOptions options, table.options.compaction);
  Occasion occasion = {.identifier = snapshot.commit_identifier, .committed = snapshot};
  bool is_needed_by_readers = false;
  for (const BucketChange* change : changes) {
    if (change->bucket.number == kPostponedBucket) continue;
    int64_t& last_number = occasion.written[{change->bucket.partition_row, change->bucket.number}];
    for (const DataFileMeta& file : change->added) {
      last_number = std::max(last_number, file.max_sequence_number);
      const bool has_deletes_to_compact =
          rules.NeedsDeletesCompacted() && file.delete_row_count > 0;
      is_needed_by_readers |=
          file.level == 0 && (table.options.hides_level_zero() || has_deletes_to_compact);
    }
  }
  if (occasion.written.empty() && !CatchesUp(options, occasion.identifier)) return Status::OK();

  const Status status = Compact(table, std::move(occasion), {}).status();
  if (status.ok() || !is_needed_by_readers) {
    ARROW_WARN_NOT_OK(status, "Headrace committed the rows, but could not compact");
    return Status::OK();
  }
  return Error(ErrorKind::kCommitUnknown,
               "snapshot {} of {} is published, but readers get its rows only once the table is "
               "compacted, which failed; repeat the commit, or compact: {}",
               snapshot.id, table.path, status.message());
}

Status CompactWhatReadersNeed(const TableContext& table, int64_t identifier) {
  if (!CompactsByItself(table)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const MergeRules rules, MergeRules::Of(table.schema, table.options));
  ARROW_ASSIGN_OR_RAISE(const CompactionOptions options, table.options.compaction);
  if (!rules.looks_up_keys && !rules.NeedsDeletesCompacted() &&
      !IsFullCompactionDue(options, identifier))
    return Status::OK();
  const Status status = Compact(table, {.identifier = identifier}, {}).status();
  if (status.ok()) return Status::OK();
  return Error(ErrorKind::kCommitUnknown,
               "the rows are committed to {}, but readers get them only once the table is "
               "compacted, which failed; repeat the commit, or compact: {}",
               table.path, status.message());
}

}  // namespace headrace
