#pragma once

#include "format/file_format.h"

namespace headrace {

/// The format of a table's data files. Blocks are encoded and compressed side by side.
Result<std::unique_ptr<FileFormat>> MakeAvroFormat(const FileSchema& schema,
                                                   const Environment& environment);

}  // namespace headrace
