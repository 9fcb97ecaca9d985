// The two steps by which finished files go from a writer to a commit message.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "format/file_writer.h"
#include "metadata/bucket_increment.h"
#include "write/write_settings.h"

namespace headrace {

/// Adds the files to an increment that has its table, and takes their statistics. Those of an
/// update all get `first_sequence_number`, as the least that their commit may give them.
void DescribeFiles(std::vector<WrittenFile>& files, const WriteSettings& settings,
                   int64_t first_sequence_number, BucketIncrement& increment);

/// Once all files of all increments are described.
void ReleaseFiles(std::vector<std::vector<WrittenFile>>& files) noexcept;

}  // namespace headrace
