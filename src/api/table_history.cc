// The methods of Table for snapshots, tags and branches.

#include <utility>

#include "api/table_access.h"
#include "base/error.h"
#include "headrace/table.h"
#include "operations/history/branches.h"
#include "operations/history/fast_forward.h"
#include "operations/history/rollback.h"
#include "operations/history/snapshots.h"
#include "operations/history/tags.h"
#include "operations/open_table.h"
#include "options/metastore_options.h"

namespace headrace {

Result<std::optional<Snapshot>> Table::LatestSnapshot() const {
  ARROW_ASSIGN_OR_RAISE(auto latest, context_->LatestSnapshot());
  return std::optional<Snapshot>(std::move(latest));
}

Result<std::vector<Snapshot>> Table::ListSnapshots() const {
  return headrace::ListSnapshots(*context_);
}

Result<Snapshot> Table::GetSnapshot(int64_t id) const { return context_->store->ReadSnapshot(id); }

Result<RollbackSummary> Table::RollbackTo(const RollbackTarget& target,
                                          const RollbackOptions& options) const {
  return OnOwnTable(*context_, [&] { return RollBack(*context_, target, options); });
}

Status Table::CreateTag(std::string_view name, const TagOptions& options) const {
  return OnOwnTable(*context_, [&] { return headrace::CreateTag(*context_, name, options); });
}

Result<std::vector<std::string>> Table::ListTags() const { return context_->store->TagNames(); }

Result<std::vector<Tag>> Table::DescribeTags() const {
  return CatchExceptions([&] { return headrace::DescribeTags(*context_); });
}

Result<Tag> Table::GetTag(std::string_view name) const {
  return CatchExceptions([&] { return headrace::GetTag(*context_, name); });
}

Status Table::ReplaceTag(std::string_view name, const TagOptions& options) const {
  return OnOwnTable(*context_, [&] { return headrace::ReplaceTag(*context_, name, options); });
}

Status Table::RenameTag(std::string_view name, std::string_view new_name) const {
  return OnOwnTable(*context_, [&] { return headrace::RenameTag(*context_, name, new_name); });
}

Status Table::DeleteTag(std::string_view name) const {
  ARROW_RETURN_NOT_OK(CheckTagsMayChange(context_->options.settings));
  return OnOwnTable(*context_, [&] { return context_->store->DeleteTag(name); });
}

Status Table::CreateBranch(std::string_view name, const std::optional<std::string>& tag) const {
  return OnOwnTable(*context_, [&] { return headrace::CreateBranch(*context_, name, tag); });
}

Result<std::vector<std::string>> Table::ListBranches() const {
  return context_->catalog->BranchesOf(*context_);
}

Result<std::vector<Branch>> Table::DescribeBranches() const {
  return CatchExceptions([&] { return headrace::DescribeBranches(*context_); });
}

Result<Table> Table::OpenBranch(std::string_view name) const {
  return TableAccess::Wrap(OnOwnTable(*context_, [&] { return OnBranch(context_, name); }));
}

Result<FastForwardSummary> Table::FastForward(std::string_view name,
                                              const FastForwardOptions& options) const {
  return OnOwnTable(*context_, [&] { return headrace::FastForward(*context_, name, options); });
}

Status Table::RenameBranch(std::string_view name, std::string_view new_name) const {
  return OnOwnTable(*context_, [&] { return headrace::RenameBranch(*context_, name, new_name); });
}

Status Table::DropBranch(std::string_view name) const {
  return OnOwnTable(*context_, [&] { return headrace::DropBranch(*context_, name); });
}

}  // namespace headrace
