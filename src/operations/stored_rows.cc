#include "operations/stored_rows.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/array_values.h"
#include "merge/sorted_runs.h"
#include "metadata/manifest_reader.h"
#include "options/option_checks.h"
#include "options/option_keys.h"
#include "read/table_read.h"
#include "schema/option_changes.h"
#include "schema/schema_changes.h"
#include "schema/schema_comparison.h"
#include "schema/schema_rules.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Reads a column under its new type. That fails by itself for a timestamp that is out of range.
Status CheckStoredValues(const TableContext& altered, const TableVersion& version,
                         const DataField& field) {
  // The values that count are those of this branch, whatever the table shows by default. Of blobs,
  // all that matters is which are null, so their bytes are not fetched.
  const auto plain = std::make_shared<TableContext>(*altered.ShowingLatestRows());
  plain->options.reads_blob_descriptors = true;
  plain->options.scan = {.merges_level_zero = true, .merges_postponed = true};
  ARROW_ASSIGN_OR_RAISE(PlannedSplits planned, PlanRead({.table = plain, .version = version}));
  ARROW_ASSIGN_OR_RAISE(
      const auto rows,
      OpenRead({.table = plain, .columns = std::vector{field.name}}, std::move(planned.splits)));
  for (const auto& batch : *rows) {
    ARROW_RETURN_NOT_OK(batch);
    ARROW_RETURN_NOT_OK(CheckNotNull(*(*batch)->column_data(0), field.type));
  }
  return Status::OK();
}

bool HasOneRunInEachBucket(const std::vector<ManifestEntry>& entries) {
  return std::ranges::all_of(GroupByBucket(entries),
                             [](const EntryViews& files) { return RunsOf(files).size() == 1; });
}

}  // namespace

std::string CannotBecome(const DataField& field) {
  return Format("column {} cannot become {}", Quote(field.name), field.type.ToString());
}

StoredRows::StoredRows(TablePtr table, std::optional<SnapshotFile> snapshot, TableVersion version)
    : table_(std::move(table)), snapshot_(std::move(snapshot)), version_(std::move(version)) {}

Result<StoredRows> StoredRows::Of(TablePtr table, std::optional<SnapshotFile> snapshot,
                                  TableVersion version) {
  StoredRows rows(std::move(table), std::move(snapshot), std::move(version));
  const TableContext& context = *rows.table_;
  for (int64_t id = 0; rows.snapshot_ && id <= context.schema.id; ++id) {
    ARROW_ASSIGN_OR_RAISE(rows.history_.emplace_back(), context.store->ReadSchema(id));
  }
  return rows;
}

Status StoredRows::CheckRowsStay(const TableContext& altered) const {
  ARROW_RETURN_NOT_OK(CheckSwitchOfVectors(altered));
  ARROW_RETURN_NOT_OK(CheckLevelsKeepTheirMeaning(altered));
  for (const DataField& field : altered.schema.fields)
    ARROW_RETURN_NOT_OK(Annotate(CheckValuesFit(field, altered), CannotBecome(field)));
  return Status::OK();
}

Status StoredRows::CheckLayoutIsKept(const TableSchema& next) const {
  if (!snapshot_) return Status::OK();
  if (ChangesOrcTimeZone(before(), next.options)) {
    ARROW_ASSIGN_OR_RAISE(const bool has_orc_files, MayHaveOrcFiles());
    if (has_orc_files) return FixedByRows(before().options, kTimeZoneOption);
  }
  if (!ChangedLayoutOption(before(), next)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const Schema binding, WhatFilesRelyOn(next));
  const std::optional<std::string> key = ChangedLayoutOption(binding, next);
  return key ? FixedByRows(before().options, *key) : Status::OK();
}

// The present schema, less what no stored row depends on: the columns that were added since the
// last write, and `ignore-delete` in a table that takes no deletes.
Result<Schema> StoredRows::WhatFilesRelyOn(const TableSchema& next) const {
  Schema binding = before();
  if (binding.primary_keys.empty()) return binding;
  ARROW_ASSIGN_OR_RAISE(const auto entries, LiveEntries());
  const auto is_unwritten = [&](const DataField& field) {
    return std::ranges::none_of(entries, [&](const ManifestEntry& entry) {
      const int64_t id = entry.file.schema_id;
      return id < 0 || id >= std::ssize(history_) ||
             FindFieldById(history_[id].fields, field.id) != nullptr;
    });
  };
  if (!entries.empty()) std::erase_if(binding.fields, is_unwritten);
  ARROW_ASSIGN_OR_RAISE(const MergeRules rules, MergeRules::Of(before(), table_->options));
  if (!rules.CheckTakes(RowKind::kDelete).ok()) TakeIgnoreDeleteFrom(next.options, binding.options);
  return binding;
}

Result<std::vector<ManifestEntry>> StoredRows::LiveEntries() const {
  if (!snapshot_) return std::vector<ManifestEntry>();
  return ReadLiveEntries(*table_, *snapshot_);
}

// One write can choose its own format, so the schemas alone do not tell.
Result<bool> StoredRows::MayHaveOrcFiles() const {
  const auto is_orc = [](const Schema& schema) { return UsesFormat(schema.options, "orc"); };
  if (std::ranges::any_of(history_, is_orc)) return true;
  ARROW_ASSIGN_OR_RAISE(const auto entries, LiveEntries());
  return std::ranges::any_of(
      entries, [](const ManifestEntry& entry) { return entry.file.file_name.ends_with(".orc"); });
}

// Without the option, readers show the rows that vectors mask. With it and a primary key, they
// skip level 0, and take every other record for a row.
Status StoredRows::CheckSwitchOfVectors(const TableContext& altered) const {
  const bool turns_on = altered.options.has_deletion_vectors;
  if (!snapshot_ || turns_on == table_->options.has_deletion_vectors ||
      (turns_on && !altered.has_primary_key()))
    return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto entries, LiveEntries());
  ARROW_ASSIGN_OR_RAISE(const bool has_vectors, HasDeletionVectors(*snapshot_));
  const auto is_unsettled = [](const ManifestEntry& entry) {
    return entry.file.level == 0 || entry.file.delete_row_count != 0;
  };
  if (turns_on ? HasOneRunInEachBucket(entries) && std::ranges::none_of(entries, is_unsettled)
               : !has_vectors)
    return Status::OK();
  return Error(ErrorKind::kInvalidArgument,
               "turning option {} {} would change the rows that readers see{}",
               Quote(kDeletionVectorsOption), turns_on ? "on" : "off",
               altered.options.has_data_evolution ? "" : "; compact the table first");
}

Result<bool> StoredRows::HasDeletionVectors(const SnapshotFile& snapshot) const {
  ARROW_ASSIGN_OR_RAISE(const auto indexes, ReadIndexManifest(*table_, snapshot));
  return std::ranges::any_of(
      indexes, [](const IndexEntry& index) { return index.type == kDeletionVectorIndex; });
}

// With lookups a compacted record is its key's whole row, and without them it is folded with the
// older ones. So a switch would drop the older records of a key, or count them twice.
Status StoredRows::CheckLevelsKeepTheirMeaning(const TableContext& altered) const {
  const TableOptions& options = table_->options;
  if (!Folds(options.merge_engine) || options.looks_up_keys() == altered.options.looks_up_keys())
    return Status::OK();
  ARROW_ASSIGN_OR_RAISE(auto entries, LiveEntries());
  std::erase_if(entries, [](const ManifestEntry& entry) { return entry.file.level == 0; });
  if (HasOneRunInEachBucket(entries)) return Status::OK();
  return Error(ErrorKind::kInvalidArgument,
               "turning the 'changelog-producer' lookup on or off would change how the stored "
               "rows merge; compact the table first");
}

// A manifest does not count the deletes that a deletion vector masks.
Result<bool> StoredRows::MayHaveDeletes(const MergeRules& rules, const SnapshotFile& snapshot,
                                        const std::vector<ManifestEntry>& entries) const {
  const auto has_deletes = [](const ManifestEntry& entry) {
    return entry.file.delete_row_count > 0;
  };
  if (std::ranges::any_of(entries, has_deletes)) return true;
  return rules.MayForget(RowKind::kDelete) ? false : HasDeletionVectors(snapshot);
}

// Records that are yet to be merged hold more than the rows show: nulls that another record
// fills in, a stand-in for the value of a NOT NULL column in a delete, and unrounded factors.
Status StoredRows::CheckUnmergedRecords(const DataField& old, const DataField& field) const {
  if (!snapshot_ || before().primary_keys.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const MergeRules rules, MergeRules::Of(before(), table_->options));
  const std::optional<Aggregator>& function =
      rules.aggregators[FindField(before().fields, old.name).value()];
  const bool rounds_otherwise =
      function && function->rounds_to_scale() &&
      (field.type.kind() != TypeKind::kDecimal || field.type.scale() != old.type.scale());
  const bool needs_one_run = Tightens(old.type, field.type) || rounds_otherwise;
  const bool loosens = rules.folds() && !old.type.nullable() && field.type.nullable();
  if (!needs_one_run && !loosens) return Status::OK();

  ARROW_ASSIGN_OR_RAISE(const auto entries, LiveEntries());
  ARROW_ASSIGN_OR_RAISE(const bool may_have_deletes, MayHaveDeletes(rules, *snapshot_, entries));
  if (!may_have_deletes && (!needs_one_run || HasOneRunInEachBucket(entries))) return Status::OK();
  return Error(
      ErrorKind::kInvalidArgument,
      "changes that are not merged yet could then give other rows; compact the table first");
}

Status StoredRows::CheckValuesFit(const DataField& field, const TableContext& altered) const {
  const DataField* old = FindFieldById(before().fields, field.id);
  if (old != nullptr && *old == field) return Status::OK();
  if (old != nullptr) ARROW_RETURN_NOT_OK(CheckUnmergedRecords(*old, field));
  const bool needs_look =
      ForbidsNulls(old, field) || (old != nullptr && MovesToNanoseconds(old->type, field.type));
  return needs_look ? CheckStoredValues(altered, version_, field) : Status::OK();
}

}  // namespace headrace
