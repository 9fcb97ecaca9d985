#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <arrow/type_fwd.h>

#include "read/projection.h"
#include "read/scan.h"

namespace headrace {

/// What to take from the rows of a view.
struct Query {
  Projection projection = {};
  std::optional<Filter> filter = {};
  std::optional<int64_t> limit = {};
  bool shows_kinds = false;          ///< The result has KindTextField() as its first column.
  bool refuses_retractions = false;  ///< Without their kinds, retractions are otherwise skipped.
};

/// Streams the splits' files, one at a time.
Result<std::shared_ptr<arrow::RecordBatchReader>> ReadSplits(TableView view, Splits splits,
                                                             Query query);

}  // namespace headrace
