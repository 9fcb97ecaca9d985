#pragma once

#include <cstdint>
#include <string>

#include "format/rolling_writer.h"
#include "metadata/external_paths.h"
#include "options/table_options.h"
#include "write/memory_budget.h"

namespace headrace {

/// A descriptor may name any amount, so a call that copies them checks for interrupts this often.
inline constexpr int64_t kBlobRowsPerPoll = 64;

/// What a writer, an update or a compaction goes by when it makes files, whatever their format.
struct WriteSettings {
  static Result<WriteSettings> Of(const TableOptions& options);

  WriteOptions options;
  MemoryBudget budget;
  RollingTargets targets;
  std::string file_prefix;
  ExternalPaths external_paths;
  /// The file writers sort, and so hold rows themselves for as long as the budget allows.
  bool sorts = false;
  /// The file writers can read a whole chunk in the caller's memory, as FileFormat describes.
  bool borrows_rows = false;
};

}  // namespace headrace
