#pragma once

#include <string_view>

#include "columns/variant_builder.h"

namespace headrace {

/// Appends the one value that `json` is, or leaves a fault in `builder`. Numbers keep their value
/// or are faults. As in the JSON of files, NaN and Infinity are numbers, and a comma may come
/// before the end of an array or object.
void AppendJsonToVariant(std::string_view json, VariantBuilder& builder);

}  // namespace headrace
