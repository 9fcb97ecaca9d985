#pragma once

#include <optional>
#include <string>
#include <vector>

#include <headrace/load.h>

namespace headrace::cli {

struct WriteArguments {
  std::string table;
  std::vector<std::string> files;
  std::optional<std::string> blob_folder;  ///< In place of files.
  std::vector<std::string> options;        ///< Each is KEY=VALUE.
  LoadOptions load;
};

/// `headrace write` and `headrace delete`. An interrupt or a request to terminate aborts the load.
Status Write(const WriteArguments& arguments);

/// `headrace compact`, which is stopped in the same way.
Status Compact(const std::string& location);

}  // namespace headrace::cli
