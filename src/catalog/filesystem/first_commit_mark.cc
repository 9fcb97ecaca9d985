#include "catalog/filesystem/first_commit_mark.h"

#include <algorithm>

#include <arrow/io/interfaces.h>

#include "base/error.h"
#include "metadata/file_names.h"
#include "metadata/numbered_files.h"

namespace headrace {
namespace {

constexpr std::string_view kMarkPrefix = ".snapshot-1.";

Result<bool> HasManifestLists(const TableDirectory& table) {
  return HasFileWithPrefix(table.storage(), table.ManifestDirectory(), kManifestListPrefix);
}

}  // namespace

Result<std::unique_ptr<FirstCommitMark>> FirstCommitMark::PlaceIfFirst(
    const SnapshotDirectory& snapshots) {
  if (snapshots.HasSeenSnapshot()) return nullptr;
  ARROW_ASSIGN_OR_RAISE(const bool has_hint, snapshots.HasLatestHint());
  if (has_hint) return nullptr;
  // This also keeps the mark from hiding snapshots that are lost already.
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> latest_id, snapshots.LatestId());
  if (latest_id) return nullptr;

  const TableDirectory& table = snapshots.table();
  ARROW_RETURN_NOT_OK(table.storage().PrepareDirectory(snapshots.path()));
  // A rival may have created the directory, and not have synced its name yet.
  ARROW_RETURN_NOT_OK(table.storage().SyncDirectory(ParentOf(snapshots.path())));
  auto mark = std::make_unique<FirstCommitMark>(
      snapshots,
      Format("{}/{}{}.tmp", snapshots.path(), kMarkPrefix, table.environment.new_uuid()));
  ARROW_ASSIGN_OR_RAISE(const auto file, table.storage().Create(mark->path_));
  ARROW_RETURN_NOT_OK(file->Close());
  ARROW_RETURN_NOT_OK(snapshots.Sync());
  return mark;
}

Status FirstCommitMark::CheckNoHistoryIsLost(const SnapshotDirectory& snapshots) {
  const TableDirectory& table = snapshots.table();
  Storage& storage = table.storage();
  const std::string branch_directory(ParentOf(snapshots.path()));
  if (branch_directory != table.path) {
    ARROW_ASSIGN_OR_RAISE(const bool has_schema,
                          HasFileWithPrefix(storage, branch_directory + "/schema", "schema-"));
    if (has_schema) return Status::OK();
    return Error(ErrorKind::kBranchNotFound, "the branch at {} was dropped or renamed",
                 branch_directory);
  }
  ARROW_ASSIGN_OR_RAISE(const bool has_lists, HasManifestLists(table));
  if (!has_lists) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const bool has_mark,
                        HasFileWithPrefix(storage, snapshots.path(), kMarkPrefix));
  // Branches share the manifest directory, and each may be empty while another is not.
  ARROW_ASSIGN_OR_RAISE(const bool has_branches,
                        HasFileWithPrefix(storage, table.path + "/branch", "branch-"));
  if (has_mark || has_branches) return Status::OK();
  return Error(ErrorKind::kCorruptTable,
               "{}: it has no snapshot, but the table has manifests; restore the snapshots or, if "
               "no commit has ever finished and none is under way, delete {}",
               snapshots.path(), table.ManifestDirectory());
}

Result<bool> FirstCommitMark::MayHaveUnmarkedCommit(const SnapshotDirectory& snapshots) {
  ARROW_ASSIGN_OR_RAISE(const bool has_hint, snapshots.HasLatestHint());
  if (has_hint || snapshots.HintedEarliestId() > 0) return false;
  const TableDirectory& table = snapshots.table();
  ARROW_ASSIGN_OR_RAISE(const auto files, table.storage().ListTree(table.ManifestDirectory()));
  const int64_t since_millis = table.environment.clock->NowMillis() - kUnmarkedCommitMillis;
  return std::ranges::any_of(files, [&](const StoredFile& file) {
    return FileNameOf(file.path).starts_with(kManifestListPrefix) &&
           file.modified_millis > since_millis;
  });
}

Status FirstCommitMark::DeleteDraft(Storage& storage, const std::string& path) {
  if (FileNameOf(path).starts_with(kMarkPrefix)) {
    ARROW_ASSIGN_OR_RAISE(const auto size_bytes, storage.FileSize(path));
    if (size_bytes.value_or(0) == 0) return Status::OK();
    ARROW_RETURN_NOT_OK(
        storage.Replace(TemporaryPathFor(ParentOf(path) + "/snapshot-1"), "", Durability::kWhole));
  }
  return storage.Delete(path);
}

FirstCommitMark::~FirstCommitMark() {
  ARROW_WARN_NOT_OK(CatchExceptions([&] { return RemoveUnlessNeeded(); }),
                    "Headrace left an orphan file");
}

// What makes the mark needless must be durable before the mark goes.
Status FirstCommitMark::RemoveUnlessNeeded() const {
  const TableDirectory& table = snapshots_->table();
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, snapshots_->Ids());
  if (ids.empty()) {
    ARROW_ASSIGN_OR_RAISE(const bool has_lists, HasManifestLists(table));
    if (has_lists) return Status::OK();
  }
  ARROW_RETURN_NOT_OK(
      table.storage().SyncDirectory(ids.empty() ? table.ManifestDirectory() : snapshots_->path()));
  return table.storage().Delete(path_);
}

}  // namespace headrace
