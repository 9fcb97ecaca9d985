#include <algorithm>
#include <array>
#include <utility>

#include <arrow/record_batch.h>

#include "base/error.h"
#include "format/file_format.h"
#include "headrace/table.h"
#include "metadata/snapshot_store.h"
#include "read/evolution.h"
#include "table/table_access.h"
#include "types/array_values.h"
#include "types/option_table.h"
#include "types/options.h"
#include "types/schema_changes.h"

namespace headrace {
namespace {

// Files that are there already could not be found, or would mean something else, without these.
bool IsFixedOnceWritten(const std::string& key) {
  constexpr auto kAlso = std::to_array<std::string_view>(
      {"manifest.format", "row-tracking.enabled", "force-lookup", "index-file-in-data-file-dir",
       "dynamic-bucket.initial-buckets", "merge-engine", "rowkind.field"});
  const OptionSpec* spec = FindOption(key);
  return spec != nullptr &&
         (spec->support == Support::kLayout || spec->support == Support::kNoAccess ||
          std::ranges::count(kAlso, key) > 0);
}

Status CheckOptionChanges(const Options& before, const std::vector<SchemaChange>& changes) {
  const OptionReader old_options(before);
  for (const SchemaChange& change : changes) {
    const auto* option = std::get_if<SetOption>(&change);
    if (option == nullptr || !IsFixedOnceWritten(option->key)) continue;
    const std::string old_value = old_options.Text(option->key);
    const std::string new_value = option->value.value_or(DefaultOf(option->key));
    // A partition keeps its count of buckets until it is overwritten.
    const bool rescales = option->key == "bucket" && ParseNumber<int>(old_value) > 0 &&
                          ParseNumber<int>(new_value) > 0;
    if (new_value != old_value && !rescales) {
      return Error(ErrorKind::kInvalidArgument,
                   "option {} is {}, and cannot be changed once the table has a snapshot",
                   Quote(option->key), Quote(old_value));
    }
  }
  return Status::OK();
}

// Whether something that could be null no longer can.
bool Tightens(const DataType& before, const DataType& after) {
  if (before.nullable() && !after.nullable()) return true;
  for (size_t i = 0; i < after.children().size(); ++i) {
    const DataField& child = after.children()[i];
    const DataField* old = after.kind() == TypeKind::kRow
                               ? FindFieldById(before.children(), child.id)
                               : &before.children()[i];
    if (old == nullptr ? !child.type.nullable() : Tightens(old->type, child.type)) return true;
  }
  return false;
}

Status CheckHasNoNulls(const Table& altered, const DataField& field) {
  const auto refuse_nulls = [&](const arrow::ArrayData& array, const DataType& type, Runs runs) {
    if (type.nullable() || !HasNulls(array, runs)) return Status::OK();
    return Error(ErrorKind::kInvalidData, "column {} cannot become {}: it holds nulls",
                 Quote(field.name), field.type.ToString());
  };
  ARROW_ASSIGN_OR_RAISE(const auto rows,
                        altered.NewReadBuilder().WithProjection({field.name}).Read());
  for (const auto& batch : *rows) {
    ARROW_RETURN_NOT_OK(batch);
    const Run all = {0, (*batch)->num_rows()};
    ARROW_RETURN_NOT_OK(
        VisitNested(*(*batch)->column_data(0), field.type, {&all, 1}, refuse_nulls));
  }
  return Status::OK();
}

Status CheckNullability(const Schema& before, const Table& altered) {
  constexpr std::string_view kForbidden = "alter-column-null-to-not-null.disabled";
  for (const DataField& field : altered.schema().fields) {
    const DataField* old = FindFieldById(before.fields, field.id);
    if (old == nullptr ? field.type.nullable() : !Tightens(old->type, field.type)) continue;
    if (OptionReader(altered.schema().options).Flag(kForbidden)) {
      return Error(ErrorKind::kInvalidArgument,
                   "column {} cannot become {} unless option {} is 'false'", Quote(field.name),
                   field.type.ToString(), Quote(kForbidden));
    }
    ARROW_RETURN_NOT_OK(CheckHasNoNulls(altered, field));
  }
  return Status::OK();
}

}  // namespace

Result<Table> Table::Alter(const std::vector<SchemaChange>& changes) const {
  const Location location{context_->environment, context_->path};
  // Whoever loses a race for the next id starts again from the winner's schema.
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const Table latest, TableAccess::Open(location));
    const TableSchema& before = latest.context_->schema;
    ARROW_ASSIGN_OR_RAISE(TableSchema schema, ApplyChanges(before, changes));
    if (static_cast<const Schema&>(schema) == before) return latest;
    schema.id += 1;
    schema.time_millis = location.environment.clock->NowMillis();

    ARROW_ASSIGN_OR_RAISE(const auto snapshot_id, SnapshotStore(*context_).LatestId());
    if (snapshot_id) {
      ARROW_RETURN_NOT_OK(CheckOptionChanges(before.options, changes));
    } else {
      AddOptionsOfNewTable(schema.options);
    }
    ARROW_ASSIGN_OR_RAISE(const Table altered, TableAccess::Check(location, std::move(schema)));
    ARROW_RETURN_NOT_OK(CheckNullability(before, altered));
    ARROW_ASSIGN_OR_RAISE(const bool is_stored,
                          context_->schemas().Publish(altered.context_->schema));
    if (is_stored) return altered;
  }
}

}  // namespace headrace
