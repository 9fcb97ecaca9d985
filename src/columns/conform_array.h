#pragma once

#include <memory>
#include <optional>

#include "columns/layouts.h"
#include "columns/scalar_cast.h"
#include "headrace/types.h"

namespace headrace {

/// Brings any layout of `type` to its canonical Arrow type `target`, copying only what it must.
/// ROW fields match by name. An error says what is wrong with some row, but not which; a
/// CapacityError asks for fewer rows at once, and after an IndexError no value may be read.
/// `zone` is as for CastScalars.
Result<ArrayPtr> ConformArray(const ArrayPtr& input, const DataType& type,
                              const std::shared_ptr<arrow::DataType>& target, Origin origin,
                              const std::optional<InputZone>& zone = {});

/// For each of `fields`, the index of the input field of that name, or -1 if it has none and may be
/// null. Unknown and repeated names are refused.
Result<std::vector<int>> MatchByName(const std::vector<DataField>& fields,
                                     const arrow::FieldVector& input);

/// Whether the children of `type` at `index` may be null. Map keys and vector elements never may,
/// whatever their own type says.
bool ChildIsNullable(const DataType& type, size_t index);

}  // namespace headrace
