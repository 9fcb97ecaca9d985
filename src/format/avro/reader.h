#pragma once

#include <memory>
#include <string_view>

#include <arrow/type_fwd.h>

#include "headrace/error.h"

namespace headrace {

/// Decodes a whole Avro container file under its own schema, which must be a record. Whatever the
/// bytes, it returns an error rather than crash or allocate without bound.
Result<std::shared_ptr<arrow::StructArray>> ReadAvro(std::string_view file);

}  // namespace headrace
