#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "headrace/error.h"

namespace headrace {

/// A folder named `column=value` on the way to a file.
struct FolderColumn {
  std::string name;
  std::optional<std::string> value;
  /// The folder lies inside one that the user gave. Other folders count only if the table has such
  /// a column.
  bool is_certain;
  /// The value differs among the inputs, so a new table needs the column to tell them apart.
  bool varies = false;
};

struct InputPath {
  /// What messages call it.
  std::string name() const { return path == "-" ? "standard input" : path; }

  std::string path;  ///< "-" for standard input.
  int64_t size_bytes = 0;
  std::vector<FolderColumn> columns = {};
  size_t position = 0;  ///< Among the inputs of its load, from 0.
};

/// The files that these names, patterns and folders stand for. A folder gives those at any depth,
/// sorted, but for empty ones and all whose names start with ".", "_" or "~$". The last are the
/// lock files of open workbooks, which a pattern leaves out too.
Result<std::vector<InputPath>> FindInputs(const std::vector<std::string>& arguments);

}  // namespace headrace
