#pragma once

#include <set>
#include <string>
#include <vector>

#include "metadata/table_context.h"

namespace headrace {

/// Why a file in an external path is kept, and how to have it deleted.
inline constexpr std::string_view kExternalPathDoubt =
    "an external path may be shared with another table, or with a copy of this one; if it is not, "
    "name it in `external_paths` to clean it";

struct OwnFile : StoredFile {
  /// Whether it is named as Paimon names such files.
  bool has_known_name = false;
  /// Why the file may be another table's all the same. Empty if it cannot be.
  std::string doubt = {};
};

struct OwnFiles {
  std::vector<OwnFile> files;  ///< Sorted by path.
  /// The external paths that the table's options name and the caller does not.
  std::set<std::string> unlisted_paths;
};

/// Every file that lies where Paimon keeps what snapshots need, or is one of its temporary files,
/// behind no symbolic link. It looks in the table's directory, and in the `external_paths` that the
/// caller vouches for, as ResolvePath gives them.
///
/// Maintenance deletes nothing else, so no manifest and no stored option can send it elsewhere.
Result<OwnFiles> ListOwnFiles(const TableContext& table,
                              const std::set<std::string>& external_paths);

}  // namespace headrace
