#pragma once

#include <cstdint>
#include <string_view>

#include "base/pod_vector.h"
#include "format/parquet/page_header.h"

namespace headrace {

/// A page of a column chunk, which waits for its row group to end.
struct ParquetPage {
  PageHeader header;
  int32_t row_count = 0;
  std::string_view bytes = {};  ///< As the file will hold them, with the header.
};

/// A page that is encoded, and is yet to be compressed.
struct PageDraft {
  ParquetPage page;
  ByteVector content;
  int32_t leaf = 0;
};

}  // namespace headrace
