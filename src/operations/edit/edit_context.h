#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "columns/conform.h"
#include "columns/key_normalizer.h"
#include "maintenance/compaction/context.h"
#include "write/external_blobs.h"
#include "write/row_kinds.h"
#include "write/write_request.h"

namespace headrace {

/// Positions of columns among the fields of an edit.
using ColumnSet = std::set<int>;

/// What the parts of one edit share. Its sparse batches have a place for each field of its view.
struct EditContext {
  static Result<std::unique_ptr<EditContext>> Open(TableView view, WriteRequest request);

  const TableContext& table() const { return files.table(); }
  size_t width() const { return files.view.fields.size(); }

  /// Null without a primary key.
  const MergeRules* rules() const { return files.keyed ? &files.keyed->rules() : nullptr; }

  /// The position of a column that can get a new value.
  Result<int> FindColumnToSet(const std::string& name) const;

  /// Conforms and checks new values for those columns.
  BatchConformer ConformerOf(const std::vector<int>& columns) const;

  /// The last step for a sparse batch of new values: it checks their size, and copies the blobs
  /// that belong in packs or external storage. With blobs, it is for the caller's thread alone.
  Result<BatchPtr> Admit(const arrow::RecordBatch& values) const;

  /// Refuses new values for a column of a global index, which would then give wrong rows.
  Status CheckAreNotIndexed(const ColumnSet& columns, const std::vector<IndexEntry>& indexes) const;

  CompactionContext files;
  WriteRequest request;
  std::vector<DataField> fields = {};  ///< The columns that a caller may name.
  FilePlan plan_of_input = {};         ///< For all of the table's columns, with a caller's values.
  std::vector<RowLimits> limits = {};  ///< For each of `fields`.
  KeyNormalizer keys = {};
  RowKinds kinds = {};
  std::unique_ptr<ExternalBlobs> blobs = {};
};

/// The columns of `batch` that have the names of `fields`, in that order. Unlike conforming, it
/// refuses a missing column, whose nulls would wipe out the old values.
Result<BatchPtr> SelectByName(const arrow::RecordBatch& batch,
                              const std::vector<DataField>& fields);

}  // namespace headrace
