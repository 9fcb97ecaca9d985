#pragma once

#include <optional>
#include <string>
#include <vector>

#include <headrace/load.h>

namespace headrace::cli {

struct WriteArguments {
  bool reads_standard_input() const { return files.size() == 1 && files[0] == "-"; }

  std::string table;
  std::vector<std::string> files;
  std::optional<std::string> blob_folder;  ///< In place of files.
  std::optional<int64_t> commit_rows;
  std::optional<double> commit_seconds;
  LoadOptions load;
};

/// `headrace write` and `headrace delete`. An interrupt or a request to terminate aborts the load.
Status Write(const WriteArguments& arguments);

}  // namespace headrace::cli
