#include "catalog/filesystem/branch_directories.h"

#include "base/error.h"
#include "base/text.h"
#include "catalog/filesystem/first_commit_mark.h"
#include "catalog/filesystem/schema_directory.h"
#include "catalog/filesystem/snapshot_directory.h"
#include "catalog/filesystem/tag_directory.h"
#include "io/deletion_mark.h"

namespace headrace {
namespace {

Status FillBranchDirectory(const TableDirectory& table, const std::string& path,
                           const BranchStart& start) {
  if (const std::optional<TagFile>& tag = start.tag) {
    ARROW_RETURN_NOT_OK(TagDirectory(table, path).Create(start.tag_name, *tag));
    const SnapshotDirectory snapshots(table, path);
    ARROW_RETURN_NOT_OK(table.storage().PrepareDirectory(snapshots.path()));
    ARROW_RETURN_NOT_OK(snapshots.Create(tag->id, tag->json).error);
    snapshots.HintEarliest(tag->id);
    snapshots.HintLatest(tag->id);
  }
  return SchemaDirectory(table.storage(), path).Fill(start.schemas);
}

}  // namespace

Result<std::vector<std::string>> ListBranchDirectories(const TableDirectory& table) {
  constexpr std::string_view kPrefix = "branch-";
  ARROW_ASSIGN_OR_RAISE(auto names, table.storage().List(table.path + "/branch"));
  std::erase_if(names, [&](const std::string& name) {
    return !name.starts_with(kPrefix) || name == kPrefix;
  });
  for (std::string& name : names) name.erase(0, kPrefix.size());
  return names;
}

Status CreateBranchDirectory(const TableDirectory& table, std::string_view branch,
                             const BranchStart& start) {
  const std::string path = table.BranchDirectory(branch);
  const std::string claim = path + "/.creating";
  Status taken = Error(ErrorKind::kBranchExists, "the branch {} exists already", Quote(branch));
  Storage& storage = table.storage();
  ARROW_ASSIGN_OR_RAISE(const bool is_there, storage.IsDirectory(path));
  if (is_there) return taken;
  ARROW_RETURN_NOT_OK(storage.PrepareDirectory(path));
  // On an object store, two that race can both create the directory, but not this file.
  const PublishResult claimed = storage.Publish(claim, "");
  ARROW_RETURN_NOT_OK(claimed.error);
  if (claimed.outcome == PublishOutcome::kAlreadyExists) return taken;
  ARROW_ASSIGN_OR_RAISE(const auto rival_schemas, SchemaDirectory(storage, path).Ids());
  if (!rival_schemas.empty()) return storage.Delete(claim) & taken;

  const Status filled = FillBranchDirectory(table, path, start);
  if (!filled.ok()) ARROW_UNUSED(DeleteBranchDirectory(table, branch));
  return filled.ok() ? storage.Delete(claim) : filled;
}

Status DeleteBranchDirectory(const TableDirectory& table, std::string_view branch) {
  Storage& storage = table.storage();
  const std::string path = table.BranchDirectory(branch);
  ARROW_RETURN_NOT_OK(CheckHasNoMarkInside(storage, path));
  // If the main branch has no snapshot yet, the manifests that this branch leaves behind must not
  // look like those of a table whose snapshots are lost.
  const SnapshotDirectory main_snapshots(table, table.path);
  ARROW_ASSIGN_OR_RAISE(const auto mark, FirstCommitMark::PlaceIfFirst(main_snapshots));

  ARROW_RETURN_NOT_OK(RunUnderMark(storage, {path, {path}}, [&] {
    const SchemaDirectory schemas(storage, path);
    ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, schemas.Ids());
    if (!ids.empty()) ARROW_RETURN_NOT_OK(schemas.Delete(0));
    return storage.DeleteTree(path);
  }));
  return storage.SyncDirectory(ParentOf(path));
}

Status RenameBranchDirectory(const TableDirectory& table, std::string_view branch,
                             std::string_view new_name) {
  const std::string path = table.BranchDirectory(branch);
  ARROW_RETURN_NOT_OK(CheckHasNoMark(table.storage(), path));
  ARROW_RETURN_NOT_OK(CheckHasNoMarkInside(table.storage(), path));
  return table.storage().MoveDirectory(path, table.BranchDirectory(new_name));
}

}  // namespace headrace
