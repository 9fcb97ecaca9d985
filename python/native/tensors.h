#pragma once

#include <optional>

#include <headrace/value.h>

#include "native/bindings.h"

namespace headrace::python {

/// A plain numpy array of booleans or numbers as nested lists, read straight from its memory.
/// Gives nothing for any other object, and for elements that a Value may not hold as they are.
std::optional<Value> ValueOfNumpyArray(nb::handle object);

}  // namespace headrace::python
