#pragma once

#include <arrow/type_fwd.h>

#include "headrace/error.h"

namespace headrace {

class TableWriter;

/// WriteChanges states the contract.
Status WriteRowsOfKinds(arrow::RecordBatchReader& changes, TableWriter& writer,
                        bool has_whole_deletes);

}  // namespace headrace
