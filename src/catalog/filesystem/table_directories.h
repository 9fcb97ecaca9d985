// What a catalog does to the directory of a table that is dropped or renamed.
#pragma once

#include <set>
#include <string>

#include "metadata/table_directory.h"

namespace headrace {

/// Refuses a directory that holds any table but those whose paths are `intended`, or in which an
/// earlier request may still delete something.
Status CheckCanBeGivenUp(Storage& storage, const std::string& directory,
                         const std::set<std::string>& intended);

/// Deletes a directory that has passed that check.
Status DeleteCheckedDirectory(Storage& storage, const std::string& directory);

/// Takes both steps.
Status DeleteTableDirectories(Storage& storage, const std::string& directory,
                              const std::set<std::string>& intended);

/// Refuses a table that a move would damage, or that has another inside it.
Status CheckCanMove(const TableDirectory& table);

}  // namespace headrace
