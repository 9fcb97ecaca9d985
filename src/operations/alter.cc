#include "operations/alter.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "columns/default_values.h"
#include "format/variant/layout.h"
#include "merge/merge_rules.h"
#include "operations/create_table.h"
#include "operations/open_table.h"
#include "operations/stored_rows.h"
#include "options/option_checks.h"
#include "options/option_keys.h"
#include "read/table_view.h"
#include "schema/option_changes.h"
#include "schema/schema_changes.h"
#include "schema/schema_comparison.h"
#include "schema/schema_rules.h"
#include "types/nesting.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Judges the next schema of a table.
class Alteration {
 public:
  explicit Alteration(StoredRows rows) : rows_(std::move(rows)) {}

  Result<TablePtr> Check(TableSchema next) const {
    for (const DataField& field : next.fields)
      ARROW_RETURN_NOT_OK(CheckColumnDepth(field, FindFieldById(before().fields, field.id)));
    ARROW_RETURN_NOT_OK(SettleOrcTimestamps(next));
    ARROW_RETURN_NOT_OK(CheckOptionsMayChange(next));
    ARROW_ASSIGN_OR_RAISE(TablePtr altered,
                          rows_.table().With({.schema = next, .is_schema_stored = false}));
    ARROW_RETURN_NOT_OK(CheckCanBeStored(altered));
    ARROW_RETURN_NOT_OK(CheckOptionValues(before().options, next.options));
    ARROW_RETURN_NOT_OK(CheckNewShapes(before().options, next));
    ARROW_RETURN_NOT_OK(TableView::Of(altered, {}));
    ARROW_RETURN_NOT_OK(CheckFallback(*altered));
    ARROW_RETURN_NOT_OK(CheckMergeOrder(*altered));
    if (rows_.has_snapshot() &&
        altered->options.has_deletion_vectors != rows_.table().options.has_deletion_vectors)
      ARROW_RETURN_NOT_OK(CheckMaySwitchVectors(before().options, next.options));
    for (const DataField& field : next.fields)
      ARROW_RETURN_NOT_OK(Annotate(CheckColumnMayChange(field, next), CannotBecome(field)));
    ARROW_RETURN_NOT_OK(rows_.CheckRowsStay(*altered));
    return altered;
  }

 private:
  const TableSchema& before() const { return rows_.table().schema; }

  Status CheckOptionsMayChange(const TableSchema& next) const {
    ARROW_RETURN_NOT_OK(CheckIdentityIsKept(before().options, next.options));
    ARROW_RETURN_NOT_OK(CheckReadsStayWhole(before().options, next.options));
    if (!rows_.has_snapshot()) return Status::OK();
    ARROW_RETURN_NOT_OK(CheckOneWayOptionsAreKept(before().options, next.options));
    return rows_.CheckLayoutIsKept(next);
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
    ARROW_ASSIGN_OR_RAISE(const bool has_orc_files, rows_.MayHaveOrcFiles());
    if (!has_orc_files) next.options = std::move(settled);
    return has_orc_files && differs(next.options) ? FixedByRows(before().options, kOrcLegacyOption)
                                                  : Status::OK();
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
    ARROW_ASSIGN_OR_RAISE(const auto branch, rows_.table().OpenBranch(name));
    if (same_ids(branch->schema)) return Status::OK();
    return Error(ErrorKind::kInvalidArgument,
                 "the columns would no longer line up with those of the fallback branch {}",
                 Quote(name));
  }

  // The stored rows of a key are merged anew by each read, and must come out as they did.
  Status CheckMergeOrder(const TableContext& altered) const {
    const TableSchema& next = altered.schema;
    if (!rows_.has_snapshot() || next.primary_keys.empty()) return Status::OK();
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

  Status CheckColumnMayChange(const DataField& field, const TableSchema& next) const {
    const DataField* old = FindFieldById(before().fields, field.id);
    if (old != nullptr && *old == field) return Status::OK();
    ARROW_RETURN_NOT_OK(CheckDefaultIsExact(field));
    if (ForbidsNulls(old, field)) ARROW_RETURN_NOT_OK(CheckMayForbidNulls(next.options));
    for (const TableSchema& schema : rows_.history()) {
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

  StoredRows rows_;
};

}  // namespace

Result<TablePtr> DraftChanges(const TablePtr& table, const std::vector<SchemaChange>& changes) {
  ARROW_ASSIGN_OR_RAISE(TableSchema next, ApplyChanges(table->schema, changes));
  if (static_cast<const Schema&>(table->schema) == next) return table;
  next.id += 1;
  next.time_millis = table->environment.clock->NowMillis();
  ARROW_ASSIGN_OR_RAISE(auto latest, table->LatestSnapshot());
  ARROW_ASSIGN_OR_RAISE(StoredRows rows, StoredRows::Of(table, std::move(latest)));
  return Alteration(std::move(rows)).Check(std::move(next));
}

Status CheckSnapshotFits(const TableContext& branch, const SnapshotFile& snapshot,
                         const TableVersion& version, const TableSchema& schema) {
  if (snapshot.schema_id >= schema.id) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(TableSchema own_schema, branch.store->ReadSchema(snapshot.schema_id));
  ARROW_ASSIGN_OR_RAISE(TablePtr before, branch.With({std::move(own_schema)}));
  ARROW_ASSIGN_OR_RAISE(const TablePtr after,
                        branch.With({.schema = schema, .is_schema_stored = false}));
  ARROW_ASSIGN_OR_RAISE(const auto rows, StoredRows::Of(std::move(before), snapshot, version));
  Status fits = rows.CheckLayoutIsKept(after->schema);
  if (fits.ok()) fits = rows.CheckRowsStay(*after);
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
