#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <arrow/type_fwd.h>

#include "read/scan.h"

namespace headrace {

/// Streams `columns` of the splits' files, one file at a time, and at most `limit` rows.
std::shared_ptr<arrow::RecordBatchReader> ReadSplits(std::shared_ptr<const TableContext> table,
                                                     const Splits& splits,
                                                     std::vector<DataField> columns,
                                                     std::optional<int64_t> limit);

}  // namespace headrace
