#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "format/rolling_writer.h"
#include "headrace/schema.h"
#include "metadata/external_paths.h"

namespace headrace {

/// A descriptor may name any amount, so a call that copies them checks for interrupts this often.
inline constexpr int64_t kBlobRowsPerPoll = 64;

/// The table options that shape a writer, whatever the file format.
struct WriteSettings {
  static Result<WriteSettings> Read(const Schema& schema);

  /// How much of one bucket's rows is gathered before it is encoded.
  int64_t chunk_bytes() const {
    return std::clamp(budget_bytes / 16, int64_t{64} << 10, int64_t{16} << 20);
  }

  int64_t budget_bytes = 0;
  int64_t max_open_files = 0;
  int64_t max_spill_bytes = 0;
  RollingTargets targets;
  std::string file_prefix;
  ExternalPaths external_paths;
  bool dense_stats = true;
  bool tracks_rows = false;
  /// The file writers sort, and so hold rows themselves for as long as the budget allows.
  bool sorts = false;
  int64_t first_postponed_millis = 0;  ///< Later than any postponed file that the table has.
};

}  // namespace headrace
