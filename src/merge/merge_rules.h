// A table with a primary key stores records, and its rows are computed from them.
//
// A record is one change of one key: the table's columns, a sequence number and a row kind. The
// records of a key are ordered by `sequence.field`, if there is one, and then by sequence number.
// The merge engine either picks one of them, or folds them column by column.
//
// Each file is sorted by key, and has a key at most once. Files whose keys do not overlap form a
// sorted run, and a bucket is a few runs. SortedRecords merges records for a flush, a read and a
// compaction alike. A flush or compaction sees only some records of a key, so it must store records
// that give the same row beside all the others. RecordGrouping says which may be folded. This
// folder does no I/O.
//
// A table that looks keys up differs in one thing. Its compactions merge each new record with the
// older row of its key, so a record above level 0 is settled: it is the key's whole row, and the
// records at higher levels no longer count.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "headrace/row_kind.h"
#include "merge/aggregator.h"
#include "options/table_options.h"
#include "types/fields.h"

namespace headrace {

inline bool IsRetraction(RowKind kind) {
  return kind == RowKind::kUpdateBefore || kind == RowKind::kDelete;
}

/// What the schema of a table with a primary key says of how one key's records become a row.
///
/// A batch of records has the table's columns, then their sequence numbers and their kinds. A
/// column that is not needed may be of Arrow's null type.
struct MergeRules {
  /// A record changes the `columns` of a group only if its `order` columns are not all null, and
  /// not lower than those that the row has.
  struct SequenceGroup {
    KeyColumns order;
    std::vector<int> columns;
    bool removes_row = false;  ///< A delete that wins in this group removes the whole row.
  };

  /// Refuses options that Java refuses, and functions that Headrace lacks.
  static Result<MergeRules> Of(const Schema& schema, const TableOptions& options);

  /// Whether the outcome of a merge depends on how the column's values sort.
  bool ComparesValuesOf(int column) const;

  /// Whether a writer drops a row of that kind.
  bool Ignores(RowKind kind) const;

  /// Refuses a kind on which a later merge would fail, or give a wrong row.
  Status CheckTakes(RowKind kind) const;

  /// Whether a delete can remove a whole row.
  bool RemovesRows() const;

  /// Whether a record of that kind removes its row, whatever the key's other records hold. That
  /// leaves `sequence.field` aside.
  bool SurelyRemovesRow(RowKind kind) const;
  /// Whether a retraction that is the only record of its key can have no effect on later ones.
  bool MayForget(RowKind kind) const;

  /// Whether a delete must be merged with all older records before its key is written again. In
  /// Java's merge a function that keeps a first value does not begin again after a delete.
  bool NeedsDeletesCompacted() const;

  /// Whether writers that know nothing of each other give a key the right row: whatever sequence
  /// numbers they choose, and whichever records each merges.
  bool ToleratesOtherWriters() const;

  /// The stored key of a record.
  List KeyAt(const arrow::RecordBatch& records, int64_t row) const;

  /// The columns that a merge must read, whichever columns it is asked for.
  std::vector<int> DecidingColumns() const;

  /// Whether the record that was written last is a key's row, whatever the older ones hold.
  bool takes_last_written() const {
    return engine == MergeEngine::kDeduplicate && !has_sequence_fields() && !ignores_deletes;
  }
  /// Whether a row is made column by column from several records, rather than picked among them.
  bool folds() const { return Folds(engine); }

  /// Whether a record that is written later can be older than those that are there.
  bool has_sequence_fields() const { return !sequence_fields.fields.empty(); }

  /// Whether the column is part of `sequence.field`, or orders a sequence group.
  bool IsSequenceColumn(int column) const;

  int sequence_column() const { return static_cast<int>(fields.size()); }
  int kind_column() const { return sequence_column() + 1; }

  std::vector<DataField> fields;
  KeyColumns key;                    ///< The key as files store it, without the partition keys.
  std::vector<bool> is_primary_key;  ///< For each column.
  /// For each column, whether all records that a merge meets of one key have the same value: it is
  /// in the primary key, or is a partition key.
  std::vector<bool> is_constant;
  MergeEngine engine = MergeEngine::kDeduplicate;
  KeyColumns sequence_fields;
  bool sequence_descends = false;
  bool ignores_deletes = false;
  bool ignores_update_before = false;
  bool removes_row_on_delete = false;
  BucketMode bucket_mode = BucketMode::kDynamic;
  bool is_write_only = false;
  bool looks_up_keys = false;  ///< As in TableOptions.
  bool crosses_partitions = false;
  std::optional<int> row_kind_column;  ///< The column that `rowkind.field` names.
  std::vector<SequenceGroup> groups;
  std::vector<bool> is_grouped;  ///< For each column, whether it is in a sequence group.
  /// For each column, its aggregate function if it has one.
  std::vector<std::optional<Aggregator>> aggregators;
};

}  // namespace headrace
