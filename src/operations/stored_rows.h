// Whether the files of one snapshot would give the same rows under another schema.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "merge/merge_rules.h"
#include "metadata/manifest.h"
#include "metadata/table_context.h"
#include "read/table_view.h"

namespace headrace {

/// How the refusal of a change to `field` starts.
std::string CannotBecome(const DataField& field);

/// The files of a snapshot, under the schema that the table has before a change.
class StoredRows {
 public:
  /// `version` is how a read names `snapshot`. A table that has no snapshot has no rows.
  static Result<StoredRows> Of(TablePtr table, std::optional<SnapshotFile> snapshot,
                               TableVersion version = {});

  const TableContext& table() const { return *table_; }
  bool has_snapshot() const { return snapshot_.has_value(); }
  /// Every schema that a file may have been written with.
  const std::vector<TableSchema>& history() const { return history_; }

  Result<bool> MayHaveOrcFiles() const;

  /// Refuses a change to an option that decides where the stored rows are, or how they merge.
  Status CheckLayoutIsKept(const TableSchema& next) const;
  /// Refuses a table that would show other rows. It may read all values of a changed column.
  Status CheckRowsStay(const TableContext& altered) const;

 private:
  StoredRows(TablePtr table, std::optional<SnapshotFile> snapshot, TableVersion version);

  const TableSchema& before() const { return table_->schema; }

  Result<std::vector<ManifestEntry>> LiveEntries() const;
  Result<Schema> WhatFilesRelyOn(const TableSchema& next) const;
  Result<bool> HasDeletionVectors(const SnapshotFile& snapshot) const;
  Result<bool> MayHaveDeletes(const MergeRules& rules, const SnapshotFile& snapshot,
                              const std::vector<ManifestEntry>& entries) const;

  Status CheckSwitchOfVectors(const TableContext& altered) const;
  Status CheckLevelsKeepTheirMeaning(const TableContext& altered) const;
  Status CheckUnmergedRecords(const DataField& old, const DataField& field) const;
  Status CheckValuesFit(const DataField& field, const TableContext& altered) const;

  TablePtr table_;
  std::optional<SnapshotFile> snapshot_;
  TableVersion version_;
  std::vector<TableSchema> history_;  // Empty if the table has no snapshot.
};

}  // namespace headrace
