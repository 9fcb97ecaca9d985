#pragma once

#include <string>
#include <vector>

#include <arrow/io/type_fwd.h>

#include "format/file_reader.h"
#include "headrace/format_plugin.h"

namespace headrace {

/// `file` is open on `path`. Plugins read local files, so any other is copied first.
Result<FileRows> ReadWithPlugin(FormatPlugin& plugin, arrow::io::RandomAccessFile& file,
                                const std::string& path, std::vector<std::string> columns);

}  // namespace headrace
