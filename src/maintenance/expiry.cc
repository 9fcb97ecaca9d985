#include "maintenance/expiry.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "base/quantities.h"
#include "io/storage_failure.h"
#include "maintenance/deletion.h"
#include "maintenance/expiry_plan.h"
#include "metadata/consumers.h"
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

// The files of all that expires. Those in an external path that is not vouched for are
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

// A tag that was pointed at another snapshot meanwhile has a new lifetime. One whose delete is
// under way keeps its files for now.
Status DeleteExpiredTag(MetadataStore& store, const std::string& name, const TagFile& expired) {
  const Result<TagFile> tag = store.ReadTagFile(name);
  if (tag.ok() && (tag->json != expired.json || tag->lifetime != expired.lifetime))
    return Status::OK();
  const Status deleted = tag.ok() ? store.DeleteTag(name) : tag.status();
  if (deleted.ok() || HasFailure(deleted, StorageFailure::kNameIsMarked)) return Status::OK();
  return KindOf(deleted) == ErrorKind::kTagNotFound ? Status::OK() : deleted;
}

Status DeleteHistory(MetadataStore& store, const ExpiryPlan& plan, const ExpiryExtras& extras,
                     const InterruptCheck& interrupt_check) {
  ARROW_RETURN_NOT_OK(store.SyncSnapshots());
  ARROW_RETURN_NOT_OK(store.DeleteChangelogs(plan.changelogs));
  ARROW_RETURN_NOT_OK(store.KeepChangelogs(plan.new_changelogs));
  for (const int64_t id : plan.snapshots) {
    ARROW_RETURN_NOT_OK(Poll(interrupt_check));
    ARROW_RETURN_NOT_OK(store.DeleteSnapshot(id));
  }
  if (!plan.snapshots.empty()) store.NoteEarliestSnapshot(plan.first_kept_snapshot_id);
  for (const auto& [name, tag] : extras.tags)
    ARROW_RETURN_NOT_OK(DeleteExpiredTag(store, name, tag));
  return Status::OK();
}

bool IsWorthExpiring(const ExpiryPlan& plan, const ExpiryExtras& extras) {
  constexpr int64_t kKeptPerExpired = 10;
  const auto count = static_cast<int64_t>(std::max(plan.snapshots.size(), plan.changelogs.size()));
  const int64_t min_count = extras.waits_for_batch ? plan.kept_snapshot_count / kKeptPerExpired : 0;
  return !extras.tags.empty() || (count > 0 && count >= min_count);
}

}  // namespace

// Snapshots go before their files, so each that exists is whole, and a crash leaves only orphans.
// A writer is safe at any age: its new files are in no expired snapshot, and it inherits only those
// of the latest.
Result<CleanupSummary> ExpireSnapshots(const TablePtr& table, const ExpireOptions& options,
                                       const ExpiryExtras& extras) {
  const Stopwatch stopwatch;
  ARROW_ASSIGN_OR_RAISE(const RetentionOptions retention, RetentionOf(*table, options));
  ARROW_ASSIGN_OR_RAISE(const auto external_paths, ResolveExternalPaths(options.external_paths));
  ARROW_RETURN_NOT_OK(CheckCanBeMaintained(*table));
  for (const std::string& id : extras.consumers) {
    if (!options.dry_run) ARROW_RETURN_NOT_OK(DeleteConsumer(*table, id));
  }
  ARROW_ASSIGN_OR_RAISE(const auto plan, ExpiryPlan::Of(*table, retention, extras.consumers));
  if (!IsWorthExpiring(plan, extras)) return CleanupSummary();

  FileInventory::Omissions expiring = {.first_snapshot_id = plan.first_kept_snapshot_id,
                                       .changelogs = plan.changelogs};
  for (const auto& [name, tag] : extras.tags) expiring.tags.push_back(name);
  FileInventory needed(table, options.interrupt_check);
  ARROW_RETURN_NOT_OK(needed.AddAllBut(expiring));
  for (const StoredSnapshot& snapshot : plan.new_changelogs)
    ARROW_RETURN_NOT_OK(needed.AddChangesOf(snapshot));
  ARROW_RETURN_NOT_OK(CheckIsWhole(needed));
  // If some manifests of what expires cannot be read, their files are left as orphans.
  FileInventory expired(table, options.interrupt_check);
  ARROW_RETURN_NOT_OK(expired.AddSnapshots(plan.snapshots));
  ARROW_RETURN_NOT_OK(expired.AddChangelogs(plan.changelogs));
  ARROW_RETURN_NOT_OK(expired.AddTags(expiring.tags));
  ARROW_ASSIGN_OR_RAISE(std::vector<OwnFile> files,
                        FilesOfExpired(*table, expired, external_paths));

  if (!options.dry_run) {
    ARROW_RETURN_NOT_OK(DeleteHistory(*table->store, plan, extras, options.interrupt_check));
    // Meanwhile, a new tag or a rollback may have taken up one of the expired snapshots.
    ARROW_RETURN_NOT_OK(needed.AddEverything());
    ARROW_RETURN_NOT_OK(CheckIsWhole(needed));
  }
  CleanupSummary summary = SortOut(std::move(files), needed);
  summary.snapshot_count = std::ssize(plan.snapshots);
  summary.changelog_count = std::ssize(plan.changelogs);
  if (options.dry_run) return summary;
  ARROW_RETURN_NOT_OK(DeleteFiles(*table, summary.paths, options.interrupt_check));
  Log(LogLevel::kInfo,
      "{}: expired {} snapshots, {} changelogs and {} tags in {}, deleting {} files of {} bytes",
      table->branch_directory(), summary.snapshot_count, summary.changelog_count,
      extras.tags.size(), stopwatch.Elapsed(), summary.paths.size(), summary.size_bytes);
  return summary;
}

Result<std::vector<std::string>> IdleConsumers(const TableContext& table) {
  ARROW_ASSIGN_OR_RAISE(const auto retention, RetentionOptions::Parse(table.options.settings, {}));
  std::vector<std::string> ids;
  if (!retention.consumer_millis) return ids;
  const int64_t cutoff_millis = table.environment.clock->NowMillis() - *retention.consumer_millis;
  ARROW_ASSIGN_OR_RAISE(const auto moves, LastMovesOfConsumers(table));
  for (const auto& [id, millis] : moves) {
    if (millis < cutoff_millis) ids.push_back(id);
  }
  return ids;
}

}  // namespace headrace
