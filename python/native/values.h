#pragma once

#include <optional>

#include <headrace/value.h>

#include "native/bindings.h"

namespace headrace::python {

/// Call it once, before any conversion.
void ImportValueTypes();

/// Takes the types of the standard library that map straight to a value.
std::optional<Value> ScalarOf(nb::handle object);

/// Converts by the object's own type; the library then fits the value to its column. Raises
/// UnknownValueError for an object that no column could hold.
Value ToValue(nb::handle object);

/// For the scalars of partitions and statistics.
nb::object ToPython(const Value& value);
nb::tuple ToPython(const List& values);

}  // namespace headrace::python
