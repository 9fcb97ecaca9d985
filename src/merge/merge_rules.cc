#include "merge/merge_rules.h"

#include <algorithm>

#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/array_values.h"
#include "options/option_keys.h"

namespace headrace {
namespace {

using Engine = MergeEngine;

Status ReadKey(const Schema& schema, MergeRules& rules) {
  const std::vector<std::string> stored = StoredKeyNames(schema);
  if (stored.empty())
    return Error(ErrorKind::kInvalidArgument,
                 "the primary key needs a column that is no partition key");
  for (const DataField& field : schema.fields) {
    rules.is_primary_key.push_back(std::ranges::count(schema.primary_keys, field.name) > 0);
    rules.is_constant.push_back(rules.is_primary_key.back() ||
                                std::ranges::count(schema.partition_keys, field.name) > 0);
  }
  return KeyColumns::Find(schema.fields, stored, "primary key").Value(&rules.key);
}

Status AddGroup(const SequenceGroupOptions& options, MergeRules& rules) {
  MergeRules::SequenceGroup& group = rules.groups.emplace_back();
  group.removes_row = options.removes_row;
  ARROW_ASSIGN_OR_RAISE(group.order,
                        KeyColumns::Find(rules.fields, options.order, "the sequence column"));
  for (DataField& field : group.order.fields) field.type = field.type.WithNullable(true);
  for (const std::string& name : options.columns) {
    ARROW_ASSIGN_OR_RAISE(group.columns.emplace_back(), PositionOfField(rules.fields, name));
  }
  for (const std::vector<int>* members : {&group.order.indices, &group.columns}) {
    for (const int column : *members) {
      if (rules.is_grouped[column] || rules.is_primary_key[column]) {
        return Error(ErrorKind::kInvalidArgument,
                     "column {} is in the primary key, or in a sequence group already",
                     Quote(rules.fields[column].name));
      }
      rules.is_grouped[column] = true;
    }
  }
  return Status::OK();
}

Result<std::optional<Aggregator>> AggregatorOf(int column, AggregateOptions options,
                                               const MergeRules& rules) {
  const DataField& field = rules.fields[column];
  const auto orders = [&](const auto& group) {
    return std::ranges::count(group.order.indices, column) > 0;
  };
  if (rules.is_constant[column] || std::ranges::any_of(rules.groups, orders)) return std::nullopt;
  if (rules.engine == Engine::kAggregation) {
    if (options.function.empty()) options.function = "last_non_null_value";
    if (FindField(rules.sequence_fields.fields, field.name)) options.function = "last_value";
  }
  if (options.function.empty()) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(Aggregator aggregator, Aggregator::Make(field, options));
  if (rules.engine == Engine::kPartialUpdate && !rules.is_grouped[column] &&
      aggregator.name() != "last_non_null_value") {
    return Error(ErrorKind::kInvalidArgument,
                 "column {}: in a partial update, the aggregate function {} needs a sequence group",
                 Quote(field.name), Quote(aggregator.name()));
  }
  return aggregator;
}

// After a delete, a key's next aggregate starts from the values that the delete holds. So every
// column needs a value that leaves no trace.
Status CheckRowCanStartAgain(const MergeRules& rules) {
  for (size_t i = 0; i < rules.fields.size(); ++i) {
    const std::optional<Aggregator>& function = rules.aggregators[i];
    if (!function) continue;
    std::string_view need;
    if (function->keeps_first() &&
        (rules.is_write_only || rules.bucket_mode == BucketMode::kPostponed)) {
      need = "a compaction, which 'write-only' and 'bucket' = '-2' leave to another job";
    } else if (!rules.fields[i].type.nullable() && function->Neutral().is_null() &&
               function->combines_values()) {
      need = "a column that may be null";
    } else {
      continue;
    }
    return Error(ErrorKind::kInvalidData,
                 "column {}: to start again after a delete, the aggregate function {} needs {}",
                 Quote(rules.fields[i].name), Quote(function->name()), need);
  }
  return Status::OK();
}

}  // namespace

Result<MergeRules> MergeRules::Of(const Schema& schema, const TableOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const MergeOptions merge, options.merge);
  ARROW_ASSIGN_OR_RAISE(const RowKindOptions kinds, options.row_kinds);
  MergeRules rules;
  rules.fields = schema.fields;
  rules.engine = merge.engine;
  rules.sequence_descends = merge.sequence_descends;
  rules.removes_row_on_delete = merge.removes_row_on_delete;
  rules.ignores_deletes = kinds.ignores_deletes;
  rules.ignores_update_before = kinds.ignores_update_before;
  if (kinds.kind_column) rules.row_kind_column = FindField(schema.fields, *kinds.kind_column);
  rules.bucket_mode = options.bucket_mode;
  rules.is_write_only = options.is_write_only;
  rules.looks_up_keys = options.looks_up_keys();
  rules.crosses_partitions = options.crosses_partitions;
  ARROW_RETURN_NOT_OK(ReadKey(schema, rules));
  ARROW_ASSIGN_OR_RAISE(
      rules.sequence_fields,
      KeyColumns::Find(schema.fields, merge.sequence_columns, "the sequence.field"));

  rules.is_grouped.resize(schema.fields.size());
  for (const SequenceGroupOptions& group : merge.groups)
    ARROW_RETURN_NOT_OK(Annotate(AddGroup(group, rules), "option " + Quote(group.key)));
  rules.aggregators.resize(schema.fields.size());
  for (int i = 0; rules.folds() && i < std::ssize(schema.fields); ++i) {
    ARROW_ASSIGN_OR_RAISE(rules.aggregators[i],
                          AggregatorOf(i, merge.aggregates.at(schema.fields[i].name), rules));
  }
  return rules;
}

bool MergeRules::Ignores(RowKind kind) const {
  return (ignores_deletes && IsRetraction(kind)) ||
         (ignores_update_before && kind == RowKind::kUpdateBefore);
}

Status MergeRules::CheckTakes(RowKind kind) const {
  if (!IsRetraction(kind) || Ignores(kind) || engine == Engine::kDeduplicate) return Status::OK();
  if (engine == Engine::kFirstRow)
    return Error(ErrorKind::kInvalidData,
                 "the engine first-row takes no retraction, unless 'ignore-delete' drops it");
  if (kind == RowKind::kDelete && RemovesRows()) ARROW_RETURN_NOT_OK(CheckRowCanStartAgain(*this));
  if (removes_row_on_delete && (engine == Engine::kPartialUpdate || kind == RowKind::kDelete))
    return Status::OK();
  if (engine == Engine::kPartialUpdate && groups.empty()) {
    return Error(ErrorKind::kInvalidData,
                 "the engine partial-update takes a retraction only with "
                 "'partial-update.remove-record-on-delete', 'ignore-delete' or sequence groups");
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    if (const std::optional<Aggregator>& function = aggregators[i];
        function && !function->takes_retractions()) {
      return Error(ErrorKind::kInvalidData,
                   "column {}: the aggregate function {} takes no retraction, unless {} is set",
                   Quote(fields[i].name), Quote(function->name()),
                   Quote(ColumnOption(fields[i].name, kIgnoreRetractOption)));
    }
  }
  return Status::OK();
}

bool MergeRules::RemovesRows() const {
  return engine == Engine::kDeduplicate || (engine != Engine::kFirstRow && removes_row_on_delete) ||
         std::ranges::any_of(groups, &SequenceGroup::removes_row);
}

bool MergeRules::SurelyRemovesRow(RowKind kind) const {
  if (engine == Engine::kDeduplicate) return IsRetraction(kind);
  return folds() && removes_row_on_delete && kind == RowKind::kDelete;
}

bool MergeRules::MayForget(RowKind kind) const {
  if (!IsRetraction(kind) || has_sequence_fields() || !groups.empty()) return false;
  if (engine != Engine::kAggregation) return true;
  // An UPDATE_BEFORE makes a row of an aggregate only if its key has another record, even a delete.
  const bool may_retract =
      !Ignores(RowKind::kUpdateBefore) && CheckTakes(RowKind::kUpdateBefore).ok();
  return removes_row_on_delete && kind == RowKind::kDelete && !may_retract;
}

bool MergeRules::NeedsDeletesCompacted() const {
  return RemovesRows() && std::ranges::any_of(aggregators, [](const auto& function) {
           return function && function->keeps_first();
         });
}

bool MergeRules::ToleratesOtherWriters() const {
  // Postponed rows are numbered by the job that places them. Dynamic buckets need one index.
  if (bucket_mode != BucketMode::kFixed) return bucket_mode == BucketMode::kPostponed;
  // A writer looks keys up only in the files that it knows, and compacts no others.
  if (looks_up_keys && !is_write_only) return false;
  // A writer that compacts all the files that it knows forgets deletes, which then hide no row in
  // the files that it does not know.
  if (engine == Engine::kDeduplicate)
    return has_sequence_fields() && (ignores_deletes || is_write_only);
  if (!folds() || RemovesRows()) return false;
  for (int i = 0; i < std::ssize(fields); ++i) {
    if (is_constant[i] || IsSequenceColumn(i)) continue;
    const std::optional<Aggregator>& function = aggregators[i];
    if (function ? function->reach() != Aggregator::Reach::kAllInAnyOrder : !is_grouped[i])
      return false;
  }
  return true;
}

List MergeRules::KeyAt(const arrow::RecordBatch& records, int64_t row) const {
  List values;
  for (const int column : key.indices)
    values.push_back(ValueAt(*records.column_data(column), row, fields[column].type));
  return values;
}

std::vector<int> MergeRules::DecidingColumns() const {
  std::vector<int> columns = key.indices;
  std::ranges::copy(sequence_fields.indices, std::back_inserter(columns));
  for (const SequenceGroup& group : groups)
    std::ranges::copy(group.order.indices, std::back_inserter(columns));
  columns.insert(columns.end(), {sequence_column(), kind_column()});
  return columns;
}

bool MergeRules::IsSequenceColumn(int column) const {
  const auto has_it = [&](const KeyColumns& order) {
    return std::ranges::count(order.indices, column) > 0;
  };
  return has_it(sequence_fields) || std::ranges::any_of(groups, has_it, &SequenceGroup::order);
}

bool MergeRules::ComparesValuesOf(int column) const {
  if (IsSequenceColumn(column)) return true;
  const std::optional<Aggregator>& aggregator = aggregators[column];
  return aggregator && (aggregator->name() == "min" || aggregator->name() == "max");
}

}  // namespace headrace
