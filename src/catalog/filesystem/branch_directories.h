// The directories `branch/branch-<name>` of a table. A directory cannot appear or go in one step on
// an object store, so `schema-0` stands for it: that file is written last and deleted first.
// TableCatalog states the contracts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "metadata/metadata_store.h"

namespace headrace {

Result<std::vector<std::string>> ListBranchDirectories(const TableDirectory& table);

Status CreateBranchDirectory(const TableDirectory& table, std::string_view branch,
                             const BranchStart& start);

Status DeleteBranchDirectory(const TableDirectory& table, std::string_view branch);
Status RenameBranchDirectory(const TableDirectory& table, std::string_view branch,
                             std::string_view new_name);

}  // namespace headrace
