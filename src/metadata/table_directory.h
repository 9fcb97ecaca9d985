#pragma once

#include <string>
#include <string_view>

#include "io/environment.h"

namespace headrace {

/// The name that stands for a table's main branch. It is empty, so no other branch can have it.
inline constexpr std::string_view kMainBranch;
/// What users call that branch.
inline constexpr std::string_view kMainBranchName = "main";

inline std::string_view BranchNamed(std::string_view name) {
  return name == kMainBranchName ? kMainBranch : name;
}
inline std::string_view NameOfBranch(std::string_view branch) {
  return branch == kMainBranch ? kMainBranchName : branch;
}

/// Where a table's files are. All of its branches share its manifests, data files and indexes.
struct TableDirectory : Location {
  Storage& storage() const { return *environment.storage; }

  std::string ManifestDirectory() const { return path + "/manifest"; }
  std::string ManifestPath(std::string_view name) const {
    return (ManifestDirectory() + "/").append(name);
  }

  /// Where the files are that belong to one branch alone.
  std::string BranchDirectory(std::string_view branch) const {
    return branch == kMainBranch ? path : (path + "/branch/branch-").append(branch);
  }
};

}  // namespace headrace
