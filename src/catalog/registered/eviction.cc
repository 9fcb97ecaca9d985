#include "catalog/registered/eviction.h"

#include <string>
#include <vector>

#include "base/error.h"
#include "catalog/filesystem/branch_directories.h"
#include "metadata/file_names.h"

namespace headrace {
namespace {

// `kind` is "snapshot" or "schema".
Status DeleteDrafts(Storage& storage, const std::string& branch_path, std::string_view kind) {
  const std::string directory = Format("{}/{}", branch_path, kind);
  ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> names, storage.List(directory));
  for (const std::string& name : names) {
    if (!name.starts_with(Format(".{}-", kind)) || !IsTemporaryFileName(name)) continue;
    const std::string path = Format("{}/{}", directory, name);
    // A draft of the first snapshot also serves as a FirstCommitMark, which is an empty one.
    if (name.starts_with(".snapshot-1.")) {
      ARROW_ASSIGN_OR_RAISE(const auto size_bytes, storage.FileSize(path));
      if (size_bytes.value_or(0) == 0) continue;
      ARROW_RETURN_NOT_OK(
          storage.Replace(TemporaryPathFor(directory + "/snapshot-1"), "", Durability::kWhole));
    }
    ARROW_RETURN_NOT_OK(storage.Delete(path));
  }
  return Status::OK();
}

}  // namespace

Status DeleteDraftsOfHolder(const TableDirectory& table, std::string_view branch) {
  std::vector<std::string> branches;
  if (branch == kMainBranch) ARROW_RETURN_NOT_OK(ListBranchDirectories(table).Value(&branches));
  branches.emplace_back(branch);
  for (const std::string& name : branches) {
    for (const std::string_view kind : {"snapshot", "schema"})
      ARROW_RETURN_NOT_OK(DeleteDrafts(table.storage(), table.BranchDirectory(name), kind));
  }
  return Status::OK();
}

}  // namespace headrace
