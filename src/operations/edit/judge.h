#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "expression/filter.h"
#include "headrace/row_edit.h"
#include "operations/edit/clause.h"
#include "operations/edit/computed_values.h"
#include "operations/edit/edit_context.h"
#include "operations/edit/merge_source.h"
#include "operations/edit/row_fates.h"

namespace headrace {

/// Decides what an edit does to each row. It knows nothing of files. Once open it is thread-safe,
/// unless it needs the caller's thread.
class RowJudge {
 public:
  /// The arguments must outlive the judge. In a dry run it only counts, and decides no fate.
  static Result<std::unique_ptr<RowJudge>> Open(const EditContext& context, const RowEdit& edit,
                                                bool is_dry_run);

  RowJudge(const EditContext& context, bool is_dry_run)
      : context_(&context), is_dry_run_(is_dry_run) {}

  /// Holds for every row that the edit may touch.
  const std::optional<Filter>& filter() const { return filter_; }

  /// Null unless the edit is a merge.
  const MergeSource* source() const { return source_.get(); }

  /// The columns that scanned rows must have.
  const ColumnSet& read_columns() const { return read_columns_; }

  /// The columns that some patch may have, and those that every patch has.
  const ColumnSet& changed_columns() const { return changed_columns_; }
  const ColumnSet& always_changed_columns() const { return always_changed_columns_; }

  bool Does(Clause::Action action) const;

  /// Whether it calls the caller's code, or stores blobs.
  bool needs_callers_thread() const;

  /// Whether it deletes every row of that partition, whatever else the rows hold.
  Result<bool> DeletesAllOf(const List& partition) const;

  /// The rows that pass the filter, or that match a row of the source.
  Result<Matches> FindMatches(const ScannedRows& scanned) const;

  /// Decides the fates of the next matches: at least one, and at most `max_count`. It moves `next`
  /// past them.
  Result<RowFates> DecideSome(const ScannedRows& scanned, const Matches& matches, size_t max_count,
                              size_t& next);

  /// Gives the rows that a merge inserts, as canonical rows of the table. Call it once every row of
  /// the table that may match has been judged.
  Status ForEachNewBatch(const std::function<Status(const BatchPtr&)>& sink);

  /// Counts rows that are deleted without a look at them.
  void CountDeleted(int64_t count) { deleted_count_ += count; }

  EditSummary Counts() const { return {{}, deleted_count_, updated_count_, inserted_count_}; }

 private:
  Status Bind(const DeleteRows& edit);
  Status Bind(const DeleteRowIds& edit);
  Status Bind(const UpdateRows& edit);
  Status Bind(const MergeRows& edit);
  Status SetFilter(const std::optional<Predicate>& predicate);
  Status AddClause(Clause::Action action, const Assignments& values = {},
                   const std::string& condition = {});
  void FindColumns();
  Status AddPatch(const Clause& clause, Matches matches, const ScannedRows& scanned,
                  const BatchPtr& computed, RowFates& fates) const;
  Status CheckStaysInPlace(int column, const arrow::RecordBatch& before,
                           const arrow::RecordBatch& after) const;

  const EditContext* context_;
  bool is_dry_run_;
  std::optional<Filter> filter_;
  std::unique_ptr<MergeSource> source_;
  std::unique_ptr<ComputedValues> computed_;
  std::vector<Clause> clauses_;
  ColumnSet read_columns_;
  ColumnSet changed_columns_;
  ColumnSet always_changed_columns_;
  ColumnSet fixed_columns_;  // Those that a clause sets, but in which no row can change.
  size_t rows_at_once_ = 1;
  std::atomic<int64_t> deleted_count_ = 0;
  std::atomic<int64_t> updated_count_ = 0;
  int64_t inserted_count_ = 0;
};

}  // namespace headrace
