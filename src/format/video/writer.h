#pragma once

#include <memory>
#include <string>

#include "format/blob/sources.h"
#include "format/file_format.h"

namespace headrace {

/// Video files of one BLOB column, whose values are frame descriptors. Batches are as for
/// MakeBlobFormat.
std::unique_ptr<FileFormat> MakeVideoFormat(std::string column,
                                            std::shared_ptr<const BlobSources> sources,
                                            std::shared_ptr<Storage> storage);

}  // namespace headrace
