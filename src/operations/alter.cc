#include "operations/alter.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/array_values.h"
#include "columns/default_values.h"
#include "format/variant/layout.h"
#include "merge/merge_rules.h"
#include "merge/sorted_runs.h"
#include "metadata/manifest_reader.h"
#include "operations/create_table.h"
#include "operations/open_table.h"
#include "options/option_checks.h"
#include "options/option_keys.h"
#include "read/table_read.h"
#include "schema/option_changes.h"
#include "schema/schema_changes.h"
#include "schema/schema_comparison.h"
#include "schema/schema_rules.h"
#include "types/nesting.h"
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

// Judges a next schema by what one snapshot of the table holds.
class Alteration {
 public:
  /// `version` is how a read names `snapshot`.
  static Result<Alteration> Of(TablePtr table, std::optional<SnapshotFile> snapshot,
                               TableVersion version = {}) {
    Alteration alteration(std::move(table), std::move(snapshot), std::move(version));
    const TableContext& context = *alteration.table_;
    for (int64_t id = 0; alteration.snapshot_ && id <= context.schema.id; ++id) {
      ARROW_ASSIGN_OR_RAISE(alteration.history_.emplace_back(), context.store->ReadSchema(id));
    }
    return alteration;
  }

  Result<TablePtr> Check(TableSchema next) const {
    for (const DataField& field : next.fields)
      ARROW_RETURN_NOT_OK(CheckColumnDepth(field, FindFieldById(before().fields, field.id)));
    ARROW_RETURN_NOT_OK(SettleOrcTimestamps(next));
    ARROW_RETURN_NOT_OK(CheckOptionsMayChange(next));
    ARROW_ASSIGN_OR_RAISE(TablePtr altered,
                          table_->With({.schema = next, .is_schema_stored = false}));
    ARROW_RETURN_NOT_OK(CheckCanBeStored(altered));
    ARROW_RETURN_NOT_OK(CheckOptionValues(before().options, next.options));
    ARROW_RETURN_NOT_OK(CheckNewShapes(before().options, next));
    ARROW_RETURN_NOT_OK(TableView::Of(altered, {}));
    ARROW_RETURN_NOT_OK(CheckFallback(*altered));
    ARROW_RETURN_NOT_OK(CheckMergeOrder(*altered));
    if (snapshot_ && altered->options.has_deletion_vectors != table_->options.has_deletion_vectors)
      ARROW_RETURN_NOT_OK(CheckMaySwitchVectors(before().options, next.options));
    for (const DataField& field : next.fields)
      ARROW_RETURN_NOT_OK(Annotate(CheckColumnMayChange(field, next), CannotBecome(field)));
    ARROW_RETURN_NOT_OK(CheckRowsStay(*altered));
    return altered;
  }

  /// For a schema that is stored already, only the checks that depend on the snapshot's files.
  Status CheckFilesFit(const TableContext& altered) const {
    ARROW_RETURN_NOT_OK(CheckLayoutIsKept(altered.schema));
    return CheckRowsStay(altered);
  }

 private:
  Alteration(TablePtr table, std::optional<SnapshotFile> snapshot, TableVersion version)
      : table_(std::move(table)), snapshot_(std::move(snapshot)), version_(std::move(version)) {}

  Status CheckRowsStay(const TableContext& altered) const {
    ARROW_RETURN_NOT_OK(CheckSwitchOfVectors(altered));
    ARROW_RETURN_NOT_OK(CheckLevelsKeepTheirMeaning(altered));
    for (const DataField& field : altered.schema.fields)
      ARROW_RETURN_NOT_OK(Annotate(CheckValuesFit(field, altered), CannotBecome(field)));
    return Status::OK();
  }

  static std::string CannotBecome(const DataField& field) {
    return Format("column {} cannot become {}", Quote(field.name), field.type.ToString());
  }

  const TableSchema& before() const { return table_->schema; }

  Status CannotChange(std::string_view key) const { return FixedByRows(before().options, key); }

  Status CheckOptionsMayChange(const TableSchema& next) const {
    ARROW_RETURN_NOT_OK(CheckIdentityIsKept(before().options, next.options));
    ARROW_RETURN_NOT_OK(CheckReadsStayWhole(before().options, next.options));
    if (!snapshot_) return Status::OK();
    ARROW_RETURN_NOT_OK(CheckOneWayOptionsAreKept(before().options, next.options));
    return CheckLayoutIsKept(next);
  }

  Status CheckLayoutIsKept(const TableSchema& next) const {
    if (!snapshot_) return Status::OK();
    if (ChangesOrcTimeZone(before(), next.options)) {
      ARROW_ASSIGN_OR_RAISE(const bool has_orc_files, MayHaveOrcFiles());
      if (has_orc_files) return CannotChange(kTimeZoneOption);
    }
    if (!ChangedLayoutOption(before(), next)) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const Schema binding, WhatFilesRelyOn(next));
    const std::optional<std::string> key = ChangedLayoutOption(binding, next);
    return key ? CannotChange(*key) : Status::OK();
  }

  // The present schema, less what no stored row depends on: the columns that were added since the
  // last write, and `ignore-delete` in a table that takes no deletes.
  Result<Schema> WhatFilesRelyOn(const TableSchema& next) const {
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
    if (!rules.CheckTakes(RowKind::kDelete).ok())
      TakeIgnoreDeleteFrom(next.options, binding.options);
    return binding;
  }

  Result<std::vector<ManifestEntry>> LiveEntries() const {
    if (!snapshot_) return std::vector<ManifestEntry>();
    return ReadLiveEntries(*table_, *snapshot_);
  }

  // `orc.timestamp-ltz.legacy.type` may change until the table has an ORC file. A table that turns
  // to ORC before that gets the safe value, as a new ORC table does.
  Status SettleOrcTimestamps(TableSchema& next) const {
    Options settled = next.options;
    AddOptionsOfNewTable(settled);
    const auto differs = [&](const Options& options) {
      return OrcTimestampsDiffer(options, before().options);
    };
    if (!differs(settled) && !differs(next.options)) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const bool has_orc_files, MayHaveOrcFiles());
    if (!has_orc_files) next.options = std::move(settled);
    return has_orc_files && differs(next.options) ? CannotChange(kOrcLegacyOption) : Status::OK();
  }

  // One write can choose its own format, so the schemas alone do not tell.
  Result<bool> MayHaveOrcFiles() const {
    const auto is_orc = [](const Schema& schema) { return UsesFormat(schema.options, "orc"); };
    if (std::ranges::any_of(history_, is_orc)) return true;
    ARROW_ASSIGN_OR_RAISE(const auto entries, LiveEntries());
    return std::ranges::any_of(
        entries, [](const ManifestEntry& entry) { return entry.file.file_name.ends_with(".orc"); });
  }

  // The columns of a fallback branch are matched by position, so moving or replacing one would mix
  // up their values.
  Status CheckFallback(const TableContext& altered) const {
    const TableSchema& next = altered.schema;
    const std::string name = altered.options.scan.fallback_branch.value_or("");
    const auto same_ids = [&](const Schema& other) {
      return std::ranges::equal(next.fields, other.fields, {}, &DataField::id, &DataField::id);
    };
    if (name.empty() || same_ids(before())) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto branch, table_->OpenBranch(name));
    if (same_ids(branch->schema)) return Status::OK();
    return Error(ErrorKind::kInvalidArgument,
                 "the columns would no longer line up with those of the fallback branch {}",
                 Quote(name));
  }

  // The stored rows of a key are merged anew by each read, and must come out as they did.
  Status CheckMergeOrder(const TableContext& altered) const {
    const TableSchema& next = altered.schema;
    if (!snapshot_ || next.primary_keys.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const MergeRules rules, MergeRules::Of(next, altered.options));
    for (int column = 0; column < std::ssize(next.fields); ++column) {
      const DataField& field = next.fields[column];
      const DataField* old = FindFieldById(before().fields, field.id);
      const std::optional<int> namesake = FindField(before().fields, field.name);
      const bool is_replaced = namesake && before().fields[*namesake].id != field.id;
      const bool turns_to_text =
          old != nullptr && IsText(field.type.kind()) && !IsText(old->type.kind());
      if ((is_replaced || turns_to_text) && rules.ComparesValuesOf(column)) {
        return Error(ErrorKind::kInvalidArgument,
                     "column {} decides between the rows of a key, and so cannot {}",
                     Quote(field.name), is_replaced ? "be replaced" : "become text");
      }
    }
    return Status::OK();
  }

  // Without the option, readers show the rows that vectors mask. With it and a primary key, they
  // skip level 0, and take every other record for a row.
  Status CheckSwitchOfVectors(const TableContext& altered) const {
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

  Result<bool> HasDeletionVectors(const SnapshotFile& snapshot) const {
    ARROW_ASSIGN_OR_RAISE(const auto indexes, ReadIndexManifest(*table_, snapshot));
    return std::ranges::any_of(
        indexes, [](const IndexEntry& index) { return index.type == kDeletionVectorIndex; });
  }

  // With lookups a compacted record is its key's whole row, and without them it is folded with the
  // older ones. So a switch would drop the older records of a key, or count them twice.
  Status CheckLevelsKeepTheirMeaning(const TableContext& altered) const {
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
  Result<bool> MayHaveDeletes(const MergeRules& rules, const SnapshotFile& snapshot,
                              const std::vector<ManifestEntry>& entries) const {
    const auto has_deletes = [](const ManifestEntry& entry) {
      return entry.file.delete_row_count > 0;
    };
    if (std::ranges::any_of(entries, has_deletes)) return true;
    return rules.MayForget(RowKind::kDelete) ? false : HasDeletionVectors(snapshot);
  }

  // Records that are yet to be merged hold more than the rows show: nulls that another record
  // fills in, a stand-in for the value of a NOT NULL column in a delete, and unrounded factors.
  Status CheckUnmergedRecords(const DataField& old, const DataField& field) const {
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
    if (!may_have_deletes && (!needs_one_run || HasOneRunInEachBucket(entries)))
      return Status::OK();
    return Error(
        ErrorKind::kInvalidArgument,
        "changes that are not merged yet could then give other rows; compact the table first");
  }

  Status CheckColumnMayChange(const DataField& field, const TableSchema& next) const {
    const DataField* old = FindFieldById(before().fields, field.id);
    if (old != nullptr && *old == field) return Status::OK();
    ARROW_RETURN_NOT_OK(CheckDefaultIsExact(field));
    if (ForbidsNulls(old, field)) ARROW_RETURN_NOT_OK(CheckMayForbidNulls(next.options));
    for (const TableSchema& schema : history_) {
      const DataField* stored = FindFieldById(schema.fields, field.id);
      if (old != nullptr && stored != nullptr &&
          !SurvivesAnotherChange(stored->type, old->type, field.type)) {
        return Error(ErrorKind::kInvalidArgument,
                     "files may hold it as {}, and their values could be lost or changed",
                     stored->type.ToString());
      }
    }
    return Status::OK();
  }

  Status CheckValuesFit(const DataField& field, const TableContext& altered) const {
    const DataField* old = FindFieldById(before().fields, field.id);
    if (old != nullptr && *old == field) return Status::OK();
    if (old != nullptr) ARROW_RETURN_NOT_OK(CheckUnmergedRecords(*old, field));
    const bool needs_look =
        ForbidsNulls(old, field) || (old != nullptr && MovesToNanoseconds(old->type, field.type));
    return needs_look ? CheckStoredValues(altered, version_, field) : Status::OK();
  }

  TablePtr table_;
  std::optional<SnapshotFile> snapshot_;
  TableVersion version_;
  std::vector<TableSchema> history_;  // Every schema, or none if the table has no snapshot.
};

}  // namespace

Result<TablePtr> DraftChanges(const TablePtr& table, const std::vector<SchemaChange>& changes) {
  ARROW_ASSIGN_OR_RAISE(TableSchema next, ApplyChanges(table->schema, changes));
  if (static_cast<const Schema&>(table->schema) == next) return table;
  next.id += 1;
  next.time_millis = table->environment.clock->NowMillis();
  ARROW_ASSIGN_OR_RAISE(auto latest, table->LatestSnapshot());
  ARROW_ASSIGN_OR_RAISE(const auto alteration, Alteration::Of(table, std::move(latest)));
  return alteration.Check(std::move(next));
}

Status CheckSnapshotFits(const TableContext& branch, const SnapshotFile& snapshot,
                         const TableVersion& version, const TableSchema& schema) {
  if (snapshot.schema_id >= schema.id) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(TableSchema own_schema, branch.store->ReadSchema(snapshot.schema_id));
  ARROW_ASSIGN_OR_RAISE(TablePtr before, branch.With({std::move(own_schema)}));
  ARROW_ASSIGN_OR_RAISE(const TablePtr after,
                        branch.With({.schema = schema, .is_schema_stored = false}));
  ARROW_ASSIGN_OR_RAISE(const auto alteration,
                        Alteration::Of(std::move(before), snapshot, version));
  Status fits = alteration.CheckFilesFit(*after);
  if (fits.ok() || KindOf(fits) != ErrorKind::kInvalidData) return fits;
  return Error(ErrorKind::kInvalidArgument, "{}", fits.message());
}

// Whoever loses a race for the next schema id starts again from the winner's schema.
Result<TablePtr> AlterTable(const TableContext& table, const std::vector<SchemaChange>& changes) {
  // The new handle shows the options that the changes set, rather than this handle's overrides of
  // them.
  Options overrides = table.overrides;
  for (const SchemaChange& change : changes) {
    if (const auto* option = std::get_if<SetOption>(&change)) overrides.erase(option->key);
  }
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> id, table.store->LatestSchemaId());
    if (!id) return Error(ErrorKind::kTableNotFound, "there is no table at {}", table.path);
    ARROW_ASSIGN_OR_RAISE(TableSchema schema, table.store->ReadSchema(*id));
    ARROW_ASSIGN_OR_RAISE(const TablePtr latest, table.With({std::move(schema)}));
    ARROW_RETURN_NOT_OK(table.CheckIsNotReplaced());
    ARROW_ASSIGN_OR_RAISE(const TablePtr draft, DraftChanges(latest, changes));
    ARROW_ASSIGN_OR_RAISE(const TablePtr handle, WithOverrides(draft, overrides));
    // The checks may have read every row, and another table have taken the name meanwhile.
    ARROW_ASSIGN_OR_RAISE(const TableSchema stored, table.store->ReadSchema(*id));
    if (stored.time_millis != latest->schema.time_millis || stored.fields != latest->schema.fields)
      continue;
    ARROW_ASSIGN_OR_RAISE(TablePtr altered, StoreDraft(handle));
    if (altered) return altered;
  }
}

}  // namespace headrace
