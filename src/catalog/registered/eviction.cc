#include "catalog/registered/eviction.h"

#include <string>
#include <vector>

#include "base/error.h"
#include "catalog/filesystem/branch_directories.h"
#include "catalog/filesystem/first_commit_mark.h"
#include "metadata/file_names.h"

namespace headrace {
namespace {

Result<std::vector<std::string>> DraftsIn(const TableDirectory& table,
                                          const std::vector<std::string>& branches) {
  std::vector<std::string> drafts;
  for (const std::string& branch : branches) {
    for (const std::string_view kind : {"snapshot", "schema"}) {
      const std::string directory = Format("{}/{}", table.BranchDirectory(branch), kind);
      ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> names, table.storage().List(directory));
      for (const std::string& name : names) {
        if (name.starts_with(Format(".{}-", kind)) && IsTemporaryFileName(name))
          drafts.push_back(Format("{}/{}", directory, name));
      }
    }
  }
  return drafts;
}

}  // namespace

Status DeleteDraftsOfHolder(const TableDirectory& table, std::string_view branch,
                            const IsStillHeld& is_still_held) {
  std::vector<std::string> branches;
  if (branch == kMainBranch) ARROW_RETURN_NOT_OK(ListBranchDirectories(table).Value(&branches));
  branches.emplace_back(branch);
  ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> drafts, DraftsIn(table, branches));
  // If another waiter has been quicker, a draft may be the next holder's.
  ARROW_ASSIGN_OR_RAISE(const bool are_holders, is_still_held());
  if (!are_holders) return Status::OK();
  for (const std::string& draft : drafts)
    ARROW_RETURN_NOT_OK(FirstCommitMark::DeleteDraft(table.storage(), draft));
  return Status::OK();
}

}  // namespace headrace
