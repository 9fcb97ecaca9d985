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

/// `headrace write`. An interrupt or a request to terminate aborts the load.
Status Write(const WriteArguments& arguments);

}  // namespace headrace::cli
