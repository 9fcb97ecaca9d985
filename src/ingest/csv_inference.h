#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <arrow/io/type_fwd.h>

#include "headrace/schema.h"

namespace headrace {

/// Finds the types of a new table's columns by looking at every cell of its CSV files. A column is
/// STRING unless another type gives back all of its cells, so codes like 002272 and ids too long
/// for a BIGINT stay text.
class CsvInference {
 public:
  /// `on_block` is told the fraction of the file that is done, and may stop it with an error.
  Status AddFile(std::shared_ptr<arrow::io::RandomAccessFile> file,
                 const std::function<Status(double)>& on_block);

  /// The columns of all files, in the order first seen.
  Result<Schema> Finish() const;

 private:
  struct Column {
    std::string name;
    uint32_t candidates = ~0U;  ///< A bit for each type that every cell so far would survive.
    bool has_values = false;
  };

  Result<std::vector<size_t>> PositionsOf(const std::vector<std::string>& header);

  std::vector<Column> columns_;
  bool has_rows_ = false;
};

}  // namespace headrace
