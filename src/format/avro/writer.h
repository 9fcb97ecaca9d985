#pragma once

#include <memory>
#include <vector>

#include "format/avro/container.h"
#include "format/file_format.h"

namespace headrace {

/// Avro container files of the types that manifests use. They carry no statistics.
Result<std::unique_ptr<FileFormat>> MakeAvroFormat(const std::vector<DataField>& fields,
                                                   AvroCodec codec, const Environment& environment);

}  // namespace headrace
