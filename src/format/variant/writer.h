#pragma once

#include <memory>

#include "format/file_format.h"
#include "options/job_options.h"
#include "options/variant_options.h"

namespace headrace {

/// As MakeFileFormat, but the files shred the variants that `variants` ask for. A given schema
/// applies to columns, and inference also to the fields of ROWs. To infer, a writer holds back the
/// first rows of its file, which count as its memory: a flush ends the sample early.
Result<std::unique_ptr<FileFormat>> MakeVariantShreddingFormat(const FileSchema& schema,
                                                               const VariantOptions& variants,
                                                               const WriteOptions& write,
                                                               const Environment& environment);

}  // namespace headrace
