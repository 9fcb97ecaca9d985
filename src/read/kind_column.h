// The column in which a read shows the kinds of its rows, as pypaimon's does.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "columns/layouts.h"
#include "headrace/error.h"
#include "headrace/row_kind.h"
#include "headrace/types.h"
#include "read/split_change.h"

namespace headrace {

/// By the value of each RowKind.
inline constexpr std::array<std::string_view, 4> kKindTexts = {"+I", "-U", "+U", "-D"};

const DataField& KindTextField();

/// The rows of one batch that a read gives, and their kinds.
struct ChosenChanges {
  ArrayPtr passes;             ///< A flag for each row of the batch.
  std::vector<RowKind> kinds;  ///< One for each row that passes.
};

/// Chooses the changes that `pass` a filter, or all if that is null, and are of the `wanted` kinds.
/// If only one half of an update passes, the row has come into view or left it, so that half
/// becomes a `+I` or a `-D`.
Result<ChosenChanges> ChooseChanges(std::span<const RowKind> kinds, const ArrayPtr& pass,
                                    RowKindSet wanted);

Result<ArrayPtr> KindTextsOf(std::span<const RowKind> kinds);

}  // namespace headrace
