#include "operations/upkeep/maintain.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "base/log.h"
#include "commit/committer.h"
#include "maintenance/compaction/compaction.h"
#include "maintenance/expiry.h"
#include "operations/history/automatic_tags.h"
#include "operations/upkeep/partition_expiry.h"

namespace headrace {
namespace {

// What upkeep after a commit leaves for later, so that its cost for each commit stays low.
struct UpkeepPace {
  bool expires_partitions = true;
  bool expires_in_batches = false;
};

// An option that has been removed since the handle was opened must not delete anything, and an
// override that keeps data for longer must not be dropped.
Result<TablePtr> WithLatestOptions(const TableContext& table) {
  ARROW_ASSIGN_OR_RAISE(const TablePtr latest, table.UnderLatestSchema());
  return latest->With({latest->schema, table.overrides, latest->is_schema_stored});
}

class Maintainer {
 public:
  Maintainer(TablePtr table, const MaintainOptions& options, UpkeepPace pace)
      : table_(std::move(table)), options_(&options), pace_(pace) {}

  // Tags come before their snapshots can expire, and expired partitions are not worth compacting.
  Result<MaintenanceSummary> Run(const TableContext& opened) {
    ARROW_RETURN_NOT_OK(Note(TagPeriods(*table_, options_->dry_run).Value(&summary_.created_tags)));
    // A snapshot that should have been tagged must stay.
    const bool may_expire = first_error_.ok();
    if (pace_.expires_partitions) ARROW_RETURN_NOT_OK(Note(DropOldPartitions()));
    const CompactOptions due = {.only_if_due = true, .dry_run = options_->dry_run};
    ARROW_RETURN_NOT_OK(
        Note(CompactTable(opened, due, options_->interrupt_check).Value(&summary_.compaction)));
    if (may_expire) ARROW_RETURN_NOT_OK(Note(Expire()));
    ARROW_RETURN_NOT_OK(first_error_);
    return summary_;
  }

 private:
  // Fails only if the caller has interrupted the work.
  Status Note(const Status& step) {
    if (step.IsCancelled()) return step;
    if (first_error_.ok()) first_error_ = step;
    return Poll(options_->interrupt_check);
  }

  Status DropOldPartitions() {
    ARROW_ASSIGN_OR_RAISE(PartitionExpiry expiry,
                          ExpirePartitions(*table_, options_->dry_run, options_->interrupt_check));
    summary_.expired_partitions = std::move(expiry.expired);
    summary_.undated_partitions = std::move(expiry.undated);
    return Status::OK();
  }

  Status Expire() {
    ExpiryExtras extras = {.waits_for_batch = pace_.expires_in_batches};
    const size_t planned_tag_count = options_->dry_run ? summary_.created_tags.size() : 0;
    ARROW_ASSIGN_OR_RAISE(extras.tags, ExpiredTags(*table_, planned_tag_count));
    ARROW_ASSIGN_OR_RAISE(extras.consumers, IdleConsumers(*table_));
    for (const auto& [name, tag] : extras.tags) summary_.expired_tags.push_back(name);
    summary_.expired_consumers = extras.consumers;
    const ExpireOptions options = {.dry_run = options_->dry_run,
                                   .interrupt_check = options_->interrupt_check,
                                   .external_paths = options_->external_paths};
    return ExpireSnapshots(table_, options, extras).Value(&summary_.cleanup);
  }

  TablePtr table_;
  const MaintainOptions* options_;
  UpkeepPace pace_;
  MaintenanceSummary summary_;
  Status first_error_;
};

// Time is cut into intervals, and the first commit in each looks for expired partitions. So writers
// need to remember nothing, and several of them do not repeat the work.
Result<bool> IsFirstCommitOfInterval(const TableContext& table, const Snapshot& snapshot) {
  ARROW_ASSIGN_OR_RAISE(const PartitionExpiryOptions options, table.options.partition_expiry);
  const int64_t length = options.check_interval_millis;
  if (!options.retained_millis || length == 0) return true;
  for (int64_t id = snapshot.id - 1;; --id) {
    const Result<SnapshotFile> earlier = table.store->ReadSnapshot(id);
    if (!earlier.ok() && KindOf(earlier.status()) == ErrorKind::kSnapshotNotFound) return true;
    ARROW_RETURN_NOT_OK(earlier);
    if (!earlier->is_compaction())
      return FloorDiv(earlier->time_millis, length) != FloorDiv(snapshot.time_millis, length);
  }
}

Status Tend(const TableContext& opened, const Snapshot& snapshot) {
  ARROW_ASSIGN_OR_RAISE(TablePtr table, WithLatestOptions(opened));
  if (snapshot.commit_identifier == kBatchIdentifier) ARROW_RETURN_NOT_OK(TagBatch(*table));
  if (table->options.is_write_only) return Status::OK();
  if (!table->options.maintains_after_commit) return TagPeriods(*table, /*dry_run=*/false).status();
  UpkeepPace pace = {.expires_in_batches = true};
  ARROW_ASSIGN_OR_RAISE(pace.expires_partitions, IsFirstCommitOfInterval(*table, snapshot));
  const MaintainOptions options;
  return Maintainer(std::move(table), options, pace).Run(opened).status();
}

}  // namespace

Result<MaintenanceSummary> Maintain(const TableContext& table, const MaintainOptions& options) {
  const Stopwatch stopwatch;
  ARROW_ASSIGN_OR_RAISE(TablePtr latest, WithLatestOptions(table));
  ARROW_ASSIGN_OR_RAISE(MaintenanceSummary summary,
                        Maintainer(std::move(latest), options, {}).Run(table));
  if (!options.dry_run)
    Log(LogLevel::kInfo, "{}: maintained in {}", table.branch_directory(), stopwatch.Elapsed());
  return summary;
}

void TendAfterCommit(const TableContext& table, const Snapshot& snapshot) {
  const Result<AutoTagOptions>& tags = table.options.auto_tags;
  const bool makes_tags = tags.ok() && tags->mode != AutoTagOptions::Mode::kNone;
  // Another schema than the handle's may have other options.
  if (!makes_tags && !table.options.maintains_after_commit && snapshot.schema_id == table.schema.id)
    return;
  const Status status = CatchExceptions([&] { return Tend(table, snapshot); });
  if (!status.ok()) {
    Log(LogLevel::kWarning, "{}: snapshot {} is committed, but the upkeep after it failed: {}",
        table.branch_directory(), snapshot.id, status.message());
  }
}

}  // namespace headrace
