#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "columns/default_values.h"
#include "expression/filter.h"
#include "headrace/row_edit.h"
#include "operations/edit/edit_context.h"
#include "operations/edit/merge_source.h"
#include "operations/edit/row_fates.h"

namespace headrace {

/// Rows of the table, of a merge's source, or pairs of both.
struct Matches {
  size_t size() const { return std::max(positions.size(), source_rows.size()); }
  bool empty() const { return size() == 0; }

  /// Up to `count` of them, from `begin`.
  Matches Slice(size_t begin, size_t count) const;

  Positions positions = {};
  std::vector<uint32_t> source_rows = {};
};

/// One thing that an edit does, and the condition on which it does that. Thread-safe once bound.
class Clause {
 public:
  enum class Action : uint8_t { kDelete, kUpdate, kInsert };

  /// `source` is null unless the edit is a merge. Both it and `context` must outlive the clause.
  static Result<Clause> Bind(const EditContext& context, MergeSource* source, Action action,
                             const Assignments& values, const std::string& condition);

  Action action() const { return action_; }

  /// The columns of the table that it looks at, and those that it sets.
  const ColumnSet& read_columns() const { return read_columns_; }
  ColumnSet SetColumns() const;

  /// About how much it takes from literals and from the source for one row.
  int64_t row_bytes() const { return row_bytes_; }

  /// Takes those for which the condition holds out of `matches`. An insert has no `scanned` rows.
  Result<Matches> TakeFrom(Matches& matches, const ScannedRows& scanned) const;

  /// The new values, with a place for each column of a sparse batch. The others are null.
  Result<std::vector<ArrayPtr>> ValuesFor(const Matches& matches, const ScannedRows& scanned) const;

  /// What an insert makes of rows of the source: canonical rows of the table, with defaults.
  Result<BatchPtr> NewRowsFor(const Matches& matches) const;

 private:
  Clause(const EditContext& context, Action action) : context_(&context), action_(action) {}

  Status BindDefaults();
  Status BindCondition(MergeSource& source, const std::string& condition);
  Status BindLiteral(int column, const Value& value);
  Status BindSource(int column, MergeSource* source, const std::string& name);
  Status BindTarget(int column, const std::string& name);
  Status CheckHasNoNull(int column, const arrow::Array& values,
                        std::span<const uint32_t> source_rows) const;

  const EditContext* context_;
  Action action_;
  ColumnSet read_columns_;
  int64_t row_bytes_ = 0;
  // The condition knows the table's columns by their own positions. The source's follow.
  std::optional<Filter> condition_;
  std::map<int, const ChunkedColumn*> condition_columns_;
  // Where the value of each column comes from, by its position.
  std::map<int, ChunkedColumn> literals_;
  std::map<int, const ChunkedColumn*> source_columns_;
  std::map<int, int> target_columns_;
  DefaultValues defaults_;  // Of an insert.
};

}  // namespace headrace
