// The two steps by which finished files go from a file writer to a change of the table.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "format/file_writer.h"
#include "metadata/bucket_change.h"
#include "write/write_settings.h"

namespace headrace {

/// The numbers that some new files start from.
struct FileNumbering {
  /// Files of records have sequence numbers of their own. The files of an update all get this one,
  /// as the least that their commit may give them.
  int64_t first_sequence_number = 0;
  std::optional<int64_t> first_row_id = {};  ///< Set only for an update.
  /// A creation time that is later than that of any postponed file in the partition.
  int64_t first_postponed_millis = 0;
};

/// Adds the manifest entries of `files` to `change`, and takes their statistics. Returns the data
/// files among them as a caller sees them.
std::vector<DataFile> AddFiles(std::vector<WrittenFile>& files, const WriteSettings& settings,
                               const FileNumbering& numbering, BucketChange& change);

/// Keeps the files for good. Call it only once nothing can fail between it and their new owner.
void ReleaseFiles(std::vector<WrittenFile>& files) noexcept;

}  // namespace headrace
