#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <arrow/array/builder_primitive.h>

#include "base/pod_vector.h"
#include "columns/conform.h"
#include "merge/key_fold.h"

namespace headrace {

/// Builds a batch of records, each of which stands for some records of one key in a source batch.
/// Those are given by their rows, the oldest first. A lone record is taken as it is.
class FoldedRecords {
 public:
  /// The three references must outlive this. `fold` must be over the same source batch.
  FoldedRecords(const MergeRules& rules, const arrow::RecordBatch& source, KeyFold& fold);

  /// Adds what a reader makes of all the records of a key.
  Status AddRow(std::span<const uint32_t> rows);

  /// As AddRow, but even a lone record goes through the engine.
  Status AddFoldedRow(std::span<const uint32_t> rows);
  /// Adds a record that sorts among the others of its key where the last of `rows` does.
  Status AddRecord(std::span<const uint32_t> rows);

  /// Adds a delete without the values that it carries. A merge starts the key's next row from the
  /// values of its delete, so they would come back.
  Status AddEmptyDelete(uint32_t row);

  Result<BatchPtr> Finish();

 private:
  // One column of the result, made of values of the source and of new ones.
  class Column {
   public:
    Status Add(HeldValue value);
    Result<ArrayPtr> Finish(const arrow::Array& source, const DataType& type);

   private:
    arrow::Int64Builder rows_;
    List made_;
    std::vector<int64_t> made_positions_;
  };

  Status AddFold(std::span<const uint32_t> rows, const std::vector<int>& columns_of_last,
                 bool is_lone);
  void AddKindAndNumber(RowKind kind, uint32_t row);

  const MergeRules* rules_;
  const arrow::RecordBatch* source_;
  KeyFold* fold_;
  const RowKind* source_kinds_;
  const int64_t* source_numbers_;
  std::vector<Column> columns_;
  PodVector<RowKind> kinds_;
  PodVector<int64_t> numbers_;
};

/// Those rows of a column, which must all exist. A null row gives a null.
Result<ArrayPtr> TakeRows(const arrow::Array& column, const arrow::Array& rows);

}  // namespace headrace
