#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "columns/layouts.h"
#include "headrace/types.h"
#include "types/input_zone.h"

namespace headrace {

/// Where values come from, which decides how closely they are checked.
enum class Origin : uint8_t {
  kUser,      ///< Every value must fit its type exactly.
  kDataFile,  ///< Taken as stored: other writers enforce neither lengths nor precisions.
};

/// Brings a plain array to `target`, the canonical type of the scalar `type`. Casts are judged by
/// value, so the error says what is wrong with some row, but not which.
///
/// A user's timestamp goes from a type with a zone to one without, or back, only by way of `zone`.
Result<ArrayPtr> CastScalars(const ArrayPtr& input, const DataType& type,
                             const std::shared_ptr<arrow::DataType>& target, Origin origin,
                             const std::optional<InputZone>& zone = {});

/// The error for an Arrow type that `type` never takes.
Status TypeMismatch(const arrow::DataType& input, const DataType& type);

/// Ends a message about a value that `type` cannot hold, with a limit that its name does not show.
std::string_view HiddenLimitOf(const DataType& type);

/// The error for a value that `type` cannot hold.
Status DoesNotFit(const DataType& type);

}  // namespace headrace
