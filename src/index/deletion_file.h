#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "encoding/bitmap.h"
#include "metadata/table_context.h"

namespace headrace {

/// Where the deletion vector of one data file is: some bytes of an index file.
struct DeletionVectorPlace {
  std::string path;
  int32_t offset;
  int32_t length;
};

/// The positions of the deleted rows of a data file that has `row_count` rows.
Result<Bitmap> ReadDeletionVector(const TableContext& table, const DeletionVectorPlace& place,
                                  int64_t row_count);

}  // namespace headrace
