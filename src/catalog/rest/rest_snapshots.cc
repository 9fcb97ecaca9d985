#include <cassert>
#include <optional>
#include <utility>

#include "base/error.h"
#include "catalog/rest/partition_statistics.h"
#include "catalog/rest/rest_store.h"
#include "io/deletion_mark.h"
#include "io/storage_failure.h"

namespace headrace {
namespace {

bool IsStillLatest(const SnapshotRef& expected, const std::optional<SnapshotFile>& latest) {
  return latest ? expected.Names(*latest) : expected.id == 0;
}

}  // namespace

Result<std::optional<int64_t>> RestStore::LatestSnapshotId() const {
  ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotFile> latest, LatestSnapshot());
  return latest ? std::optional(latest->id) : std::nullopt;
}

// The answer does not say whose snapshot it is. But if the name is still our table's afterwards, it
// was so then.
Result<std::optional<SnapshotFile>> RestStore::LatestSnapshot() const {
  ARROW_ASSIGN_OR_RAISE(std::optional<SnapshotFile> latest, served().LatestUnderName());
  ARROW_RETURN_NOT_OK(served().Describe());
  return latest;
}

// Whoever deletes files goes by the snapshots in the directory, so those must not be behind.
Status RestStore::CheckHistory() const {
  for (std::optional<SnapshotRef> missing;;) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotFile> latest, LatestSnapshot());
    if (!latest) return Status::OK();
    const SnapshotRef ref = SnapshotRef::Of(latest);
    ARROW_ASSIGN_OR_RAISE(const bool is_stored, HasInHistory(ref));
    if (is_stored) return FileStore::CheckHistory();
    if (std::exchange(missing, ref) != ref) continue;
    return Error(ErrorKind::kCorruptTable, "{}: it is not the snapshot that the server has",
                 NameOfSnapshot(ref.id));
  }
}

PublishResult RestStore::PublishStored(const SnapshotRef& expected, const StoredSnapshot& next) {
  assert(next.id == expected.id + 1);
  const Result<std::optional<RestCall>> call =
      CatchExceptions([&] { return CommitCall(expected, next); });
  if (!call.ok()) return {PublishOutcome::kFailed, call.status()};
  const std::optional<RestCall>& request = *call;
  if (!request) return {PublishOutcome::kAlreadyExists};
  const Result<PublishResult> result = CatchExceptions(
      [&]() -> Result<PublishResult> { return Commit(*request, expected, SnapshotRef::Of(next)); });
  return result.ValueOr(PublishResult{PublishOutcome::kUnknown, result.status()});
}

// Nothing if the race is lost already. A server compares only the uuid of the base, which snapshots
// of Paimon 1 lack and servers of Paimon 1 ignore. So the base is looked at last of all.
Result<std::optional<RestCall>> RestStore::CommitCall(const SnapshotRef& expected,
                                                      const StoredSnapshot& next) const {
  // The options that name partitions may have changed while the table was empty.
  Schema schema = *any_schema_;
  if (!schema.partition_keys.empty()) {
    ARROW_ASSIGN_OR_RAISE(const TableDescription described, served().Describe());
    schema.options = described.schema.options;
  }
  Json body = {{"tableId", served().id}, {"snapshot", Json::parse(next.json)}};
  ARROW_ASSIGN_OR_RAISE(const SnapshotFile as_written, SnapshotFile::FromJson(next.json));
  if (as_written.is_by_headrace)
    body["snapshot"]["properties"][kWrittenByHeadraceProperty] = next.delta_manifest_list.name;
  ARROW_ASSIGN_OR_RAISE(body["statistics"], PartitionStatisticsOf(table(), schema, next));

  ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotFile> latest, served().LatestUnderName());
  if (!IsStillLatest(expected, latest)) return std::nullopt;
  if (latest) PutOptional(body, "baseSnapshotUuid", latest->uuid);
  return served().Call("CommitTable", "POST", {"commit"}, body);
}

// Every copy of the request proposes the same snapshot for the same id, so at most one is taken.
PublishResult RestStore::Commit(RestCall call, const SnapshotRef& expected,
                                const SnapshotRef& next) const {
  using enum RestOutcome::Kind;
  const RestOutcome outcome =
      served().server->Change({std::move(call), [&] { return LookForCommit(expected, next); },
                               /*may_be_resent=*/true,
                               /*is_answered_by_flag=*/true});
  if (outcome.kind == kDone) return {PublishOutcome::kPublished};
  if (outcome.kind == kRuledOut) return {PublishOutcome::kAlreadyExists};
  if (outcome.kind == kUnknown) return {PublishOutcome::kUnknown, outcome.error};
  const HttpResponse& answer = outcome.reply.http;
  if (!answer.was_sent) return {PublishOutcome::kFailed, outcome.error};

  // No refusal is proof. A gateway may have repeated the request, and a server can fail after it
  // has published.
  const Result<Sighting> seen = LookForCommit(expected, next);
  if (!seen.ok()) {
    const bool is_gone = answer.status == 404 && KindOf(seen.status()) == ErrorKind::kTableNotFound;
    return {is_gone ? PublishOutcome::kFailed : PublishOutcome::kUnknown, seen.status()};
  }
  if (*seen == Sighting::kDone) return {PublishOutcome::kPublished};
  if (answer.is_success() || answer.status == 409) return {PublishOutcome::kAlreadyExists};
  return {PublishOutcome::kFailed, outcome.error};
}

// Only a rival that holds our id rules our commit out. After a rollback, a server that does not
// compare bases would still take it.
Result<Sighting> RestStore::LookForCommit(const SnapshotRef& expected,
                                          const SnapshotRef& next) const {
  ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotFile> latest, LatestSnapshot());
  if (!latest || latest->id <= expected.id) return Sighting::kOpen;
  if (next.Names(*latest)) return Sighting::kDone;
  // Java's writers take back a compaction that is in their way, which would free the id again.
  if (latest->id == next.id) return latest->is_compaction() ? Sighting::kOpen : Sighting::kRuledOut;
  // If the snapshot of our id has expired already, nothing shows whose it was.
  ARROW_ASSIGN_OR_RAISE(const SnapshotFile holder, ReadSnapshot(next.id));
  return next.Names(holder) ? Sighting::kDone : Sighting::kRuledOut;
}

Status RestStore::DeleteSnapshot(int64_t id) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> latest_id, LatestSnapshotId());
  if (id < latest_id) return FileStore::DeleteSnapshot(id);
  return Error(ErrorKind::kCommitConflict,
               "the table was rolled back while its snapshots expired; {} stays",
               NameOfSnapshot(id));
}

Result<bool> RestStore::Withdraw(const SnapshotRef& latest) {
  ARROW_ASSIGN_OR_RAISE(const bool has_previous, HasSnapshot(latest.id - 1));
  if (!has_previous) return false;
  return RollBackFrom(latest, {{"type", "snapshot"}, {"snapshotId", latest.id - 1}});
}

Result<bool> RestStore::ReplaceHistory(const SnapshotRef& only, const StoredSnapshot& other) {
  ARROW_ASSIGN_OR_RAISE(const bool has_previous, HasSnapshot(only.id - 1));
  ARROW_ASSIGN_OR_RAISE(const bool has_next, HasSnapshot(only.id + 1));
  if (has_previous || has_next) return false;
  ARROW_RETURN_NOT_OK(CheckHasNoMarkInside(table().storage(), snapshots().path()));
  ARROW_ASSIGN_OR_RAISE(const auto tags, ReadAllTags());
  for (const auto& [name, tag] : tags) {
    if (tag.id < only.id && SnapshotRef::Of(other).Names(tag))
      return RollBackFrom(only, {{"type", "tag"}, {"tagName", name}});
  }
  return Error(ErrorKind::kUnsupported,
               "{} is in a REST catalog, which cannot start a history with snapshot {}",
               served().FullName(), other.id);
}

// It is never sent twice, since a late copy could take back a new commit that has got the same id.
Result<bool> RestStore::RollBackFrom(const SnapshotRef& latest, const Json& instant) const {
  const auto look = [&]() -> Result<Sighting> {
    ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotFile> now, LatestSnapshot());
    if (IsStillLatest(latest, now)) return Sighting::kOpen;
    ARROW_ASSIGN_OR_RAISE(const bool stays, HasInHistory(latest));
    return stays ? Sighting::kRuledOut : Sighting::kDone;
  };
  const Json body = {{"instant", instant}, {"fromSnapshot", latest.id}};
  RestOutcome outcome = {RestOutcome::Kind::kRuledOut};
  const auto send = [&] {
    // The server checks only the id, which another snapshot may have got while we placed the mark.
    ARROW_ASSIGN_OR_RAISE(const Sighting before, look());
    if (before != Sighting::kOpen) return Status::OK();
    outcome = served().server->Change(
        {served().Call("RollbackToSnapshot", "POST", {"rollback"}, body), look});
    const bool may_still_arrive =
        outcome.kind == RestOutcome::Kind::kUnknown && outcome.reply.http.may_still_arrive();
    return may_still_arrive ? MakeError(StorageFailure::kUnansweredDelete, outcome.error.message())
                            : Status::OK();
  };
  ARROW_RETURN_NOT_OK(
      RunUnderMark(table().storage(), DeletionByRollback(snapshots(), latest.id), send));
  if (outcome.kind == RestOutcome::Kind::kDone) return true;
  const bool has_lost = outcome.kind == RestOutcome::Kind::kRuledOut ||
                        (outcome.kind == RestOutcome::Kind::kRefused &&
                         look().ValueOr(Sighting::kOpen) != Sighting::kOpen);
  if (has_lost) return false;
  return outcome.error;
}

}  // namespace headrace
