#pragma once

#include "format/blob/reader.h"

namespace headrace {

/// Its values are frame descriptors, which call the file `uri`.
Result<std::unique_ptr<BlobRows>> OpenVideoFile(arrow::io::RandomAccessFile& file, std::string uri);

}  // namespace headrace
