#pragma once

#include <optional>
#include <string>
#include <vector>

#include <headrace/load.h>

#include "cli/common.h"

namespace headrace::cli {

struct WriteArguments {
  std::vector<std::string> paths;
  /// A folder whose files are loaded as blobs, in place of `paths`.
  std::optional<std::string> blob_folder;
  std::optional<int64_t> commit_rows;
  std::optional<double> commit_seconds;
  bool dry_run = false;
  Options types;  ///< The type that `--type` gives to each column.
  Options partition;
  LoadOptions load;
  FileOptions files;
};

/// `headrace write` and `headrace delete`. An interrupt or a request to terminate aborts the load.
Status Write(const Common& common, const WriteArguments& arguments);

/// `headrace delete --where`.
Status DeleteWhere(const Common& common, const std::string& condition, bool dry_run);

/// `headrace create`, from `columns` or else like the files.
Status Create(const Common& common, const WriteArguments& arguments,
              const std::vector<std::string>& columns);

}  // namespace headrace::cli
