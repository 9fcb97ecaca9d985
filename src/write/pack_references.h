// Each data file of a table with packs of blobs has an extra file, `<its name>.blobref`, that lists
// the packs which its rows point into. Numbers are big-endian.
//
//   "PBLR", 01, int32 count, the directory and the name of each pack, CRC-32 of all but the magic
//
// A text is a uint16 size and its bytes in Java's modified UTF-8.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "format/file_writer.h"
#include "io/storage.h"
#include "merge/merge_rules.h"

namespace headrace {

inline constexpr std::string_view kPackSuffix = ".managed.blob";

/// Adds that extra file to the file of records that `records` writes at `path`. `columns` are those
/// whose blobs are in packs. They and `rules` must outlive the writer.
std::unique_ptr<FileWriter> WithPackReferences(std::unique_ptr<FileWriter> records,
                                               const std::string& path, const MergeRules& rules,
                                               const std::vector<int>& columns,
                                               std::shared_ptr<Storage> storage);

}  // namespace headrace
