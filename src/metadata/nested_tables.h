// Which directories are tables. Nothing keeps one table from lying inside another's directory.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "io/storage.h"

namespace headrace {

struct BranchOfTable {
  /// Nothing unless the name is of the form `<table>$branch_<branch>`.
  static std::optional<BranchOfTable> NamedBy(std::string_view table_name);

  std::string table;
  std::string branch;
};

/// Refuses a name with `$`, by which Paimon means a branch or a system table.
Status CheckIsNoBranchOrSystemTable(std::string_view table_name);

/// Refuses `<table>/branch/branch-<name>`, which has schemas and snapshots as a table does.
Status CheckIsNoBranchDirectory(Storage& storage, const std::string& path);

/// The nearest table at or above `path`. A directory that cannot be looked into counts as none.
std::optional<std::string> EnclosingTable(Storage& storage, std::string path);

/// The directories of the tables that have a schema or a snapshot among `files`. A branch does not
/// count as a table.
std::set<std::string> TablesAmong(const std::vector<StoredFile>& files);

}  // namespace headrace
