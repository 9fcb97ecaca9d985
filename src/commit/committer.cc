#include "commit/committer.h"

#include <algorithm>
#include <cassert>
#include <memory>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/interrupts.h"
#include "base/log.h"
#include "commit/conflicts/conflict_detector.h"
#include "commit/conflicts/new_files_check.h"
#include "commit/new_files.h"
#include "commit/retry_policy.h"
#include "commit/schema_checks.h"
#include "io/side_by_side.h"

namespace headrace {
namespace {

// A data file that only a snapshot with this change can have, if the change writes any.
std::optional<std::string> AnyWrittenFileOf(const TableChange& change) {
  for (const BucketChange* bucket : change.buckets) {
    if (const auto files = bucket->WrittenFiles(); !files.empty()) return files[0]->file_name;
  }
  return std::nullopt;
}

// The table may be dropped or renamed at any time, and another take its directory. If `latest` is
// not a snapshot that the change began from, a file of the change must show whose it is.
Status CheckIsOfOurTable(const std::optional<SnapshotFile>& latest, const TableContext& table,
                         const TableChange& change, const SnapshotBuilder& builder) {
  const auto is_based_on_it = [&](const BucketChange* bucket) {
    return bucket->base == SnapshotRef::Of(latest);
  };
  if (latest && std::ranges::any_of(change.buckets, is_based_on_it)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(std::optional<std::string> path, AnyFileInside(table, change.buckets));
  if (!path) path = builder.AnyAdditionFile();
  if (!path) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> size_bytes, table.storage().FileSize(*path));
  if (size_bytes) return Status::OK();
  return Error(ErrorKind::kCommitConflict,
               "{} is gone; the table was replaced by another, or cleaned, during the commit",
               *path);
}

Result<std::optional<SnapshotFile>> WriteAdditionsAndReadLatest(
    const TableContext& table, SnapshotBuilder& builder, std::unique_ptr<CommitScope>& scope) {
  std::optional<SnapshotFile> latest;
  ARROW_RETURN_NOT_OK(
      RunSideBySide(table.path, {[&] { return builder.WriteAdditions(); },
                                 [&] { return table.LatestSnapshot().Value(&latest); }}));
  // The store began the commit by the history that it had last seen, which may have been dropped.
  if (!latest && !scope) ARROW_RETURN_NOT_OK(table.store->BeginCommit().Value(&scope));
  return latest;
}

void LogCommit(const TableContext& table, const TableChange& change, const Snapshot& snapshot,
               const Stopwatch& stopwatch) {
  size_t added_count = 0;
  for (const BucketChange* bucket : change.buckets) added_count += bucket->added.size();
  Log(LogLevel::kInfo, "Committed snapshot {} of {} in {}: {}, {} new data files, {:+} records",
      snapshot.id, table.branch_directory(), stopwatch.Elapsed(), snapshot.commit_kind, added_count,
      snapshot.delta_record_count);
}

}  // namespace

Result<Committer> Committer::Open(TablePtr table, InterruptCheck interrupt_check,
                                  std::optional<StreamHistory> stream) {
  ARROW_RETURN_NOT_OK(table->options.write_support);
  ARROW_ASSIGN_OR_RAISE(CommitOptions options, table->options.commit);
  ARROW_ASSIGN_OR_RAISE(const ManifestFormat manifest_format, ManifestFormat::Of(*table));
  ARROW_RETURN_NOT_OK(table->store->CheckCanPublish());
  return Committer(std::move(table), std::move(options), manifest_format,
                   std::move(interrupt_check), std::move(stream));
}

Committer::Committer(TablePtr table, CommitOptions options, ManifestFormat manifest_format,
                     InterruptCheck interrupt_check, std::optional<StreamHistory> stream)
    : table_(std::move(table)),
      options_(std::move(options)),
      manifest_format_(manifest_format),
      interrupt_check_(std::move(interrupt_check)),
      stream_(std::move(stream)),
      adds_columns_(!table_->is_schema_stored && table_->schema.id > 0) {}

Result<std::optional<Snapshot>> Committer::Commit(const TableChange& change, int64_t identifier,
                                                  const KeepFiles& keep_files,
                                                  const Rebase& rebase) {
  assert(is_of_stream() == (identifier != kBatchIdentifier) ||
         change.operation == Operation::kCompact);
  assert(change.operation == Operation::kOverwrite || !change.replaces);
  InterruptScope interrupts(interrupt_check_);  // A store may wait for a lock or a server.
  Result<std::optional<Snapshot>> snapshot =
      CheckAndPublish(change, identifier, keep_files, rebase);
  // A request whose retries an interrupt has ended fails with the server's last answer.
  if (!snapshot.ok() && KindOf(snapshot.status()) == ErrorKind::kStorage)
    ARROW_RETURN_NOT_OK(interrupts.Check());
  return snapshot;
}

Result<std::optional<Snapshot>> Committer::CheckAndPublish(const TableChange& change,
                                                           int64_t identifier,
                                                           const KeepFiles& keep_files,
                                                           const Rebase& rebase) {
  const Stopwatch stopwatch;
  checked_schema_id_.reset();
  const bool needs_snapshot = NeedsSnapshot(change);
  if (adds_columns_) ARROW_RETURN_NOT_OK(CheckSchemaIsNext(*table_));
  // A schema cannot be taken back, so new columns wait until the snapshot is all but published.
  if (!adds_columns_ || !needs_snapshot) ARROW_RETURN_NOT_OK(StoreSchema());

  // This comes before any look at the files, since those of a replay may be compacted and gone.
  ARROW_ASSIGN_OR_RAISE(const auto latest, stream_ ? table_->LatestSnapshot() : std::nullopt);
  ARROW_ASSIGN_OR_RAISE(const bool is_replay, IsReplay(change, identifier, latest));
  if (is_replay || !needs_snapshot) return std::nullopt;

  const auto check_schema = [&] {
    return adds_columns_ ? Status::OK()
                         : CheckTableIsTheSame(*table_, change).Value(&checked_schema_id_);
  };
  PendingSyncs syncs(*table_);
  ARROW_RETURN_NOT_OK(
      RunSideBySide(table_->path, {check_schema, [&] { return MakeDurable(change, syncs); }}));

  RetryPolicy retries(options_, *table_->environment.clock, interrupt_check_);
  for (const TableChange* current = &change;;) {
    ARROW_ASSIGN_OR_RAISE(Outcome outcome, PublishWithRetries(*current, identifier, keep_files,
                                                              rebase, retries, syncs));
    if (outcome.snapshot) LogCommit(*table_, *current, *outcome.snapshot, stopwatch);
    if (outcome.rebased == nullptr) return std::move(outcome.snapshot);
    current = outcome.rebased;
    ARROW_RETURN_NOT_OK(MakeDurable(*current, syncs));
  }
}

// Files are also gone once they are committed under other names, which the caller must be told.
Status Committer::MakeDurable(const TableChange& change, PendingSyncs& syncs) const {
  Status status = MakeFilesDurable(*table_, change.buckets, syncs);
  if (status.ok() || KindOf(status) != ErrorKind::kInvalidState) return status;
  for (const FilesAreNew* known : change.RequirementsOfKind<FilesAreNew>())
    ARROW_RETURN_NOT_OK(CheckFilesAreUnused(*table_, change.buckets, *known));
  return status;
}

bool Committer::NeedsSnapshot(const TableChange& change) const {
  if (!change.buckets.empty() || change.replaces || change.rewrites_manifests) return true;
  return change.operation == Operation::kAppend &&
         (stream_ ? options_.keeps_empty_stream_commits : options_.keeps_empty_batch_commits);
}

// Several loads may set out to create or alter one table. They all succeed if they meant the same.
Status Committer::StoreSchema() const {
  if (table_->is_schema_stored) return Status::OK();
  const TableSchema& schema = table_->schema;
  ARROW_ASSIGN_OR_RAISE(const bool is_ours, table_->store->PublishSchema(schema));
  if (is_ours) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const TableSchema theirs, table_->store->ReadSchema(schema.id));
  if (static_cast<const Schema&>(theirs) == schema) return Status::OK();
  return Error(ErrorKind::kCommitConflict,
               "someone else {} the table {} meanwhile, with another schema",
               schema.id == 0 ? "created" : "altered", table_->path);
}

Result<bool> Committer::IsReplay(const TableChange& change, int64_t identifier,
                                 const std::optional<SnapshotFile>& latest) {
  if (!stream_ || !latest) return false;
  ARROW_ASSIGN_OR_RAISE(const bool is_replay,
                        stream_->Has(identifier, change.buckets.empty(), *table_, *latest));
  // To report a replay is to say that the rows are durable, and the first commit may have died
  // before its sync.
  if (is_replay) ARROW_RETURN_NOT_OK(table_->store->SyncSnapshots());
  return is_replay;
}

bool Committer::HasExpired(const std::optional<SnapshotFile>& snapshot) const {
  return snapshot && !table_->store->HasSnapshot(snapshot->id).ValueOr(true);
}

Result<std::optional<SnapshotFile>> Committer::Propose(const TableChange& change,
                                                       const std::optional<SnapshotFile>& latest,
                                                       ConflictDetector& conflicts,
                                                       SnapshotBuilder& builder) {
  ARROW_RETURN_NOT_OK(conflicts.CheckAgainst(latest));
  ARROW_RETURN_NOT_OK(CheckIsOfOurTable(latest, *table_, change, builder));
  if (!conflicts.overtaking().empty()) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(SnapshotFile snapshot,
                        builder.Propose(latest, std::exchange(checked_schema_id_, {})));
  conflicts.running_streams().NoteIn(snapshot);
  if (adds_columns_) {
    ARROW_RETURN_NOT_OK(StoreSchema());
    ARROW_RETURN_NOT_OK(CheckTableIsTheSame(*table_, change));
    adds_columns_ = false;
  }
  return snapshot;
}

PublishResult Committer::Publish(const TableChange& change, const SnapshotRef& expected,
                                 SnapshotFile& next) {
  return stream_ ? stream_->Publish(*table_, expected, next, AnyWrittenFileOf(change))
                 : table_->store->Publish(expected, next);
}

Result<Committer::Outcome> Committer::PublishWithRetries(const TableChange& change,
                                                         int64_t identifier,
                                                         const KeepFiles& keep_files,
                                                         const Rebase& rebase, RetryPolicy& retries,
                                                         PendingSyncs& syncs) {
  ConflictDetector conflicts(*table_, change);
  ARROW_RETURN_NOT_OK(conflicts.CheckChange());
  // Batch commits all have one identifier, so each has a commit user of its own.
  std::string user =
      stream_ ? stream_->user() : options_.user_prefix + table_->environment.new_uuid();

  ARROW_ASSIGN_OR_RAISE(auto scope, table_->store->BeginCommit());
  SnapshotBuilder builder(*table_, options_, manifest_format_, syncs, change, std::move(user),
                          identifier);
  ARROW_ASSIGN_OR_RAISE(auto latest, WriteAdditionsAndReadLatest(*table_, builder, scope));

  for (bool has_waited = false;; has_waited = true) {
    ARROW_RETURN_NOT_OK(CheckInterrupts());
    ARROW_ASSIGN_OR_RAISE(const bool is_replay, IsReplay(change, identifier, latest));
    if (is_replay) return Outcome();

    Result<std::optional<SnapshotFile>> proposal = Propose(change, latest, conflicts, builder);
    // If the latest snapshot has expired under us, others have committed since: a lost race.
    if (!proposal.ok() && (KindOf(proposal.status()) != ErrorKind::kStorage || !HasExpired(latest)))
      return proposal.status();
    const bool is_overtaken = proposal.ok() && !*proposal;
    if (is_overtaken && (!rebase || options_.max_retries == 0))
      return conflicts.overtaking().conflict;
    // To be overtaken is to lose a race too, so the rebase comes after a wait, on what is then the
    // latest.
    if (is_overtaken && has_waited) {
      Log(LogLevel::kInfo, "Rebasing a commit to {} after {} ms, since others wrote to its buckets",
          table_->branch_directory(), retries.age_millis());
      ARROW_ASSIGN_OR_RAISE(const TableChange* rebased,
                            rebase(conflicts.overtaking(), latest, retries.age_millis()));
      return Outcome{.rebased = rebased};
    }

    std::optional<SnapshotFile> next = std::move(proposal).ValueOr(std::nullopt);
    const PublishResult result = next ? Publish(change, SnapshotRef::Of(latest), *next)
                                      : PublishResult{PublishOutcome::kAlreadyExists};
    if (result.outcome == PublishOutcome::kFailed) return result.error;
    if (!next || result.outcome == PublishOutcome::kAlreadyExists) {
      Log(LogLevel::kInfo, "Retrying a commit to {} after {} ms, since another came first",
          table_->branch_directory(), retries.age_millis());
      ARROW_RETURN_NOT_OK(retries.WaitForNextAttempt());
      ARROW_ASSIGN_OR_RAISE(latest, table_->LatestSnapshot());
      continue;
    }
    builder.Release();
    keep_files(result.outcome);
    numbered_entries_ = std::move(builder.numbered_entries());
    replaced_partitions_ = std::move(builder.replaced_partitions());
    if (result.outcome == PublishOutcome::kPublished) return Outcome{*next};
    return Error(ErrorKind::kCommitUnknown,
                 "snapshot {} of {} may or may not be published; its commit user is {}: {}",
                 next->id, table_->path, next->commit_user, result.error.message());
  }
}

}  // namespace headrace
