// LoadOptions::partition: the values that all rows of a load have for some partition keys.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/load.h"
#include "headrace/table.h"

namespace headrace {

/// The partition keys of a table that the load creates.
Result<std::vector<std::string>> PartitionKeysOfNewTable(const LoadOptions& options);

/// Adds the columns of the given partition that the input of a new table lacks, with the types of
/// their values.
Result<std::shared_ptr<arrow::Schema>> WithPartitionFields(const arrow::Schema& input,
                                                           const LoadOptions& options);

/// The options with the partition's values as their keys have them. Text is read as a cell of
/// `files` is, or else in its usual spelling, and is refused if the two differ. So is an empty
/// text, which is more often a variable that was not set than the partition of nulls.
Result<LoadOptions> WithPartitionParsed(const Table& table, LoadOptions options,
                                        const FileOptions& files = {});

/// Gives rows the partition's columns that they lack. The writer refuses those with other values.
class GivenPartition {
 public:
  /// Takes a parsed partition. Refuses a name that is no partition key, and a value that its key
  /// cannot have.
  static Result<GivenPartition> Of(const Table& table, const PartitionSpec& partition);

  /// With `fills_nulls`, a null gets the value too. That is for JSON, where a missing key is null.
  /// The columns must then be of the table's types. Refuses rows that have such a column only under
  /// another spelling, since its values would go unchecked.
  Result<std::shared_ptr<arrow::RecordBatch>> Fill(std::shared_ptr<arrow::RecordBatch> rows,
                                                   bool fills_nulls = false) const;

 private:
  struct Column {
    std::string name;
    std::shared_ptr<arrow::Array> value;  // Of one row.
  };

  std::vector<Column> columns_;
};

}  // namespace headrace
