#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/error.h"
#include "headrace/schema.h"
#include "headrace/value.h"

namespace headrace {

struct TableOptions;

/// Gives each value of a primary, partition or bucket key its one form. Rows are placed by the
/// bytes of those keys, so a value with two forms would be two keys.
///
/// - Every NaN becomes the one that Java has. The two zeros stay apart, as they do in Java.
/// - Spark pads a value that is shorter than its CHAR, and other writers do not. Such a value is
///   padded, kept or refused, as `headrace.char-padding` says.
class KeyNormalizer {
 public:
  static Result<KeyNormalizer> Of(const Schema& schema, const TableOptions& options);

  /// Takes canonical rows of the table, and passes over columns of the null type. Messages give the
  /// first the number `first_row_number`.
  Result<std::shared_ptr<arrow::RecordBatch>> Normalize(std::shared_ptr<arrow::RecordBatch> rows,
                                                        int64_t first_row_number) const;
  Status NormalizeRow(List& row) const;

  /// Takes a canonical value of the column at that position in the table.
  Status NormalizeValue(int position, Value& value) const;

 private:
  struct Column {
    int position;
    DataField field;
    /// ORC gives a CHAR back without its padding, and the key would then not match its own file.
    bool is_trimmed_by_files;
  };

  /// How many spaces `text` gets.
  Result<int64_t> PaddingOf(const Column& column, std::string_view text) const;
  Result<std::shared_ptr<arrow::Array>> Padded(const Column& column,
                                               const std::shared_ptr<arrow::Array>& values,
                                               int64_t first_row_number) const;

  std::vector<Column> columns_;  // Only the keys that have something to normalize.
  bool pads_ = false;
};

/// Whether two canonical values of one key are the same in Java, where NaN equals NaN and the two
/// zeros differ.
bool IsSameKeyValue(const Value& one, const Value& other);

}  // namespace headrace
