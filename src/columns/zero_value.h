#pragma once

#include "headrace/types.h"
#include "headrace/value.h"

namespace headrace {

/// A canonical value that holds nothing: zero, empty, or made of such. It stands in where a NOT
/// NULL column has no value to show.
Value ZeroOf(const DataType& type);

/// Null if the type allows that, and else its zero.
inline Value BlankOf(const DataType& type) { return type.nullable() ? Value() : ZeroOf(type); }

}  // namespace headrace
