#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "columns/conform.h"
#include "merge/merge_rules.h"

namespace headrace {

/// Finds the kind of each row that a user gives, and refuses one that the table could not merge.
class RowKinds {
 public:
  /// `rules` is null for a table without a primary key, and must outlive this.
  static Result<RowKinds> Of(const Schema& schema, const TableOptions& options,
                             const MergeRules* rules);

  /// The kind of a canonical row for which the caller says `given`. Nothing if an append table
  /// drops the row.
  Result<std::optional<RowKind>> KindOfRow(const List& row, RowKind given) const;

  /// A canonical batch as a writer takes it: in a keyed table, with a last column of kinds.
  Result<BatchPtr> AddKinds(const BatchPtr& rows, int64_t first_row_number) const;

  /// Refuses a table in which a delete does not remove its row, and `input` that lacks a column
  /// which decides whether it does.
  Status CheckCanDelete(const arrow::Schema& input) const;

  /// Fails if a delete that has only its key would lose to the row that it means.
  Status CheckTakesBareKeys() const;

  /// The table's columns as a delete by key has them: all but the key may be null.
  std::vector<DataField> FieldsOfDeletes() const;

  /// As AddKinds, for rows of FieldsOfDeletes. NOT NULL columns get a value that no read shows.
  Result<BatchPtr> AsDeletes(const arrow::RecordBatch& rows) const;

 private:
  Result<RowKind> Parse(const Value& text) const;
  std::vector<DataField> FieldsThatOrderDeletes() const;

  const MergeRules* rules_ = nullptr;
  std::optional<int> kind_field_;
  std::vector<bool> is_copied_;  // For each column: a blob in it is content, and no descriptor.
  bool ignores_deletes_ = false;
  bool ignores_update_before_ = false;
};

}  // namespace headrace
