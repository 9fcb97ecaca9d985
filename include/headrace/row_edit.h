// The changes that can be made to the rows which a table has.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/error.h"
#include "headrace/predicate.h"
#include "headrace/value.h"

namespace headrace {

/// The value that a column of the merge's source has in the row at hand.
struct SourceColumn {
  std::string name;
};

/// The value that a column of the table has in the row at hand, before the edit.
struct TargetColumn {
  std::string name;
};

/// The new value of each of some columns. It is cast where that loses nothing.
using Assignments = std::map<std::string, std::variant<Value, SourceColumn, TargetColumn>>;

/// New values that the caller works out, a batch at a time.
struct ComputedColumns {
  using Batch = std::shared_ptr<arrow::RecordBatch>;

  /// The columns that get new values.
  std::vector<std::string> columns;
  /// The columns that `compute` is given, as a read would give them.
  std::vector<std::string> read_columns;
  /// Returns `columns` for the same rows. It is called once for each row, on the caller's thread.
  std::function<Result<Batch>(const Batch&)> compute;
  /// The most rows that one call is given.
  int64_t batch_rows = 8192;
};

struct DeleteRows {
  /// If unset, every row is deleted.
  std::optional<Predicate> where;
};

/// For a table with row tracking. An id whose row is deleted already is no error.
struct DeleteRowIds {
  std::vector<int64_t> row_ids;
};

struct UpdateRows {
  /// If unset, every row is updated.
  std::optional<Predicate> where;
  /// A null stays null, even in a column with a default.
  Assignments values = {};
  std::optional<ComputedColumns> computed = {};
};

/// SQL's MERGE. A row of the table matches the row of the source that has the same key. Each row
/// takes the first of its clauses whose condition holds, or else nothing becomes of it.
struct MergeRows {
  struct KeyColumn {
    std::string target;
    std::string source;
  };

  /// Which columns of the source a clause gives to the table's columns of the same names, as SQL's
  /// `*` does. Its own values go before them.
  enum class Star : uint8_t {
    kNone,
    /// All of the source's. One that the table lacks is refused, unless the merge uses it
    /// otherwise.
    kSourceColumns,
    kTableColumns,  ///< All that the table has. The source must have each.
  };

  /// A condition is SQL as Predicate::Parse reads it, such as "s.version > t.version", where `s` is
  /// the source and `t` the table. An empty one always holds.
  struct WhenMatched {
    /// If unset, the row is deleted.
    std::optional<Assignments> values;
    std::string condition = {};
    Star star = Star::kNone;
  };

  /// Inserts a row as a writer would, so the other columns are null or have their default.
  struct WhenNotMatched {
    Assignments values;
    std::string condition = {};
    Star star = Star::kNone;
  };

  /// What becomes of a key that the source has more than once.
  enum class RepeatedKeys : uint8_t {
    kRefuse,
    kRefuseIfMatched,  ///< As in SQL. If the table lacks the key, each of its rows is inserted.
    kTakeLast,
  };

  /// Updates the rows that match with all columns of the source, and inserts the others.
  static MergeRows Upsert(arrow::RecordBatchVector source, const std::vector<std::string>& on);

  /// All batches have the same columns.
  arrow::RecordBatchVector source;
  std::vector<KeyColumn> on;
  std::vector<WhenMatched> when_matched = {};
  std::vector<WhenNotMatched> when_not_matched = {};
  RepeatedKeys repeated_keys = RepeatedKeys::kRefuse;
  /// Whether a null in a key equals another. In SQL it does not.
  bool nulls_match = false;
};

using RowEdit = std::variant<DeleteRows, DeleteRowIds, UpdateRows, MergeRows>;

/// What an edit did.
struct EditSummary {
  /// Absent if there was nothing to publish.
  std::optional<int64_t> snapshot_id;
  int64_t deleted_count = 0;
  int64_t updated_count = 0;
  int64_t inserted_count = 0;
};

}  // namespace headrace
