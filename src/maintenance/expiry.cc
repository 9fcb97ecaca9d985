#include "maintenance/expiry.h"

#include <algorithm>
#include <span>

#include <arrow/buffer.h>

#include "base/error.h"
#include "base/json.h"
#include "maintenance/deletion.h"
#include "options/quantities.h"
#include "options/retention_options.h"

namespace headrace {
namespace {

Result<RetentionOptions> RetentionOf(const TableContext& table, const ExpireOptions& options) {
  RetentionOptions::Given given = {options.retain_min, options.retain_max, std::nullopt};
  if (options.older_than) {
    ARROW_ASSIGN_OR_RAISE(given.millis, ParseDurationMillis("older_than", *options.older_than));
  }
  return RetentionOptions::Parse(table.options.settings, given);
}

// The lowest snapshot that a streaming reader has yet to read, or `limit` if that is lower.
Result<int64_t> FirstUnconsumed(const TableContext& table, int64_t limit) {
  const std::string directory = table.branch_directory() + "/consumer";
  ARROW_ASSIGN_OR_RAISE(const auto names, table.storage().List(directory));
  for (const std::string& name : names) {
    if (!name.starts_with("consumer-")) continue;
    const std::string path = Format("{}/{}", directory, name);
    const auto next_of = [](const Json& json) -> Result<int64_t> {
      return json.at("nextSnapshot").get<int64_t>();
    };
    ARROW_ASSIGN_OR_RAISE(const auto text, table.storage().ReadAll(path));
    ARROW_ASSIGN_OR_RAISE(
        const int64_t next,
        Annotate(ReadJson(std::string_view(*text), ErrorKind::kCorruptTable, next_of), path));
    limit = std::min(limit, next);
  }
  return limit;
}

// How many of the oldest snapshots expire. A snapshot counts as old from the time of the next one,
// since a reader may have begun on it until then.
Result<size_t> ExpiredCount(const TableContext& table, std::span<const int64_t> ids,
                            const RetentionOptions& retention) {
  if (ids.empty()) return 0;
  ARROW_ASSIGN_OR_RAISE(const int64_t end_id,
                        FirstUnconsumed(table, ids.back() - retention.min_count + 1));
  const int64_t cutoff_millis = table.environment.clock->NowMillis() - retention.millis;
  size_t count = 0;
  for (; ids[count] < end_id; ++count) {
    if (ids[count] <= ids.back() - retention.max_count) continue;
    const Result<SnapshotFile> next = table.store->ReadSnapshot(ids[count + 1]);
    // Another expiry has gone further already.
    if (!next.ok() && KindOf(next.status()) == ErrorKind::kSnapshotNotFound) continue;
    ARROW_RETURN_NOT_OK(next);
    if (next->time_millis > cutoff_millis) break;
  }
  return count;
}

// The files that the expired snapshots name. Those in an external path that is not vouched for are
// known only from the manifests.
Result<std::vector<OwnFile>> FilesOfExpired(const TableContext& table, const FileInventory& expired,
                                            const std::set<std::string>& external_paths) {
  std::set<std::string_view> names;
  std::vector<OwnFile> files;
  for (const auto& [location, file] : expired.files()) {
    const std::string path = file.is_external ? ResolvePath(location).ValueOr(location) : location;
    const auto holds_it = [&](const std::string& root) { return IsInside(path, root); };
    if (file.is_external && std::ranges::none_of(external_paths, holds_it)) {
      files.push_back({{path, 0, 0}, /*has_known_name=*/true, std::string(kExternalPathDoubt)});
    } else {
      names.insert(FileNameOf(location));
    }
  }
  ARROW_ASSIGN_OR_RAISE(OwnFiles own, ListOwnFiles(table, external_paths));
  for (OwnFile& file : own.files) {
    if (names.contains(FileNameOf(file.path))) files.push_back(std::move(file));
  }
  return files;
}

Status DeleteSnapshots(MetadataStore& store, std::span<const int64_t> ids,
                       const InterruptCheck& interrupt_check) {
  ARROW_RETURN_NOT_OK(store.SyncSnapshots());
  for (const int64_t id : ids) {
    ARROW_RETURN_NOT_OK(Poll(interrupt_check));
    // The latest snapshot must never go. That a next one exists proves that this is not the latest,
    // but another expiry may have taken the next one already.
    ARROW_ASSIGN_OR_RAISE(const bool has_next, store.HasSnapshot(id + 1));
    ARROW_ASSIGN_OR_RAISE(const auto later_id,
                          has_next ? std::optional(id + 1) : store.LatestSnapshotId());
    if (later_id <= id) {
      return Error(ErrorKind::kCommitConflict,
                   "the table was rolled back while its snapshots expired; {} stays",
                   store.NameOfSnapshot(id));
    }
    ARROW_RETURN_NOT_OK(store.DeleteSnapshot(id));
  }
  return Status::OK();
}

}  // namespace

// Snapshots go before their files, so each that exists is whole, and a crash leaves only orphans.
// A writer is safe at any age: its new files are in no expired snapshot, and it inherits only those
// of the latest.
Result<CleanupSummary> ExpireSnapshots(const TablePtr& table, const ExpireOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const RetentionOptions retention, RetentionOf(*table, options));
  ARROW_ASSIGN_OR_RAISE(const auto external_paths, ResolveExternalPaths(options.external_paths));
  ARROW_RETURN_NOT_OK(CheckCanBeMaintained(*table));
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, table->store->SnapshotIds());
  ARROW_ASSIGN_OR_RAISE(const size_t count, ExpiredCount(*table, ids, retention));
  if (count == 0) return CleanupSummary();
  const std::span<const int64_t> expired_ids = std::span(ids).first(count);

  FileInventory needed(table, options.interrupt_check);
  ARROW_RETURN_NOT_OK(needed.AddSnapshotsFrom(ids[count]));
  ARROW_RETURN_NOT_OK(needed.AddTagsAndBranches());
  ARROW_RETURN_NOT_OK(CheckIsWhole(needed));
  // If some manifests of the expired snapshots cannot be read, their files are left as orphans.
  FileInventory expired(table, options.interrupt_check);
  ARROW_RETURN_NOT_OK(expired.AddSnapshots(expired_ids));
  ARROW_ASSIGN_OR_RAISE(std::vector<OwnFile> files,
                        FilesOfExpired(*table, expired, external_paths));

  if (!options.dry_run) {
    ARROW_RETURN_NOT_OK(DeleteSnapshots(*table->store, expired_ids, options.interrupt_check));
    table->store->NoteEarliestSnapshot(ids[count]);
    // Meanwhile, a new tag or a rollback may have taken up one of the expired snapshots.
    ARROW_RETURN_NOT_OK(needed.AddEverything());
    ARROW_RETURN_NOT_OK(CheckIsWhole(needed));
  }
  CleanupSummary summary = SortOut(std::move(files), needed.Names());
  summary.snapshot_count = static_cast<int64_t>(count);
  if (!options.dry_run)
    ARROW_RETURN_NOT_OK(DeleteFiles(*table, summary.paths, options.interrupt_check));
  return summary;
}

}  // namespace headrace
