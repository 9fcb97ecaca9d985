#include "options/merge_options.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "options/option_keys.h"
#include "options/option_reader.h"
#include "options/option_table.h"
#include "types/fields.h"

namespace headrace {
namespace {

std::vector<SequenceGroupOptions> ReadSequenceGroups(const Options& options, OptionReader& reader,
                                                     bool ignores_deletes) {
  std::vector<SequenceGroupOptions> groups;
  for (const auto& [key, value] : options) {
    if (const std::optional<std::string> order = ColumnOfOption(key, "sequence-group"))
      groups.push_back({key, SplitList(*order), SplitList(value)});
  }
  constexpr std::string_view kRemovalKey = "partial-update.remove-record-on-sequence-group";
  for (const std::string& name : reader.Items(kRemovalKey)) {
    const auto group = std::ranges::find_if(
        groups, [&](const auto& one) { return std::ranges::count(one.order, name) > 0; });
    if (group == groups.end() || ignores_deletes) {
      reader.Refuse(kRemovalKey, "sequence columns of groups, in a table without 'ignore-delete'");
    } else {
      group->removes_row = true;
    }
  }
  return groups;
}

std::optional<NullKeyStrategy> ReadNullKeyStrategy(OptionReader& reader, const std::string& key) {
  using enum NullKeyStrategy;
  if (!reader.IsSet(key)) return std::nullopt;
  return reader.Choice<NullKeyStrategy>(
      key, {{"merge", kMerge}, {"ignore", kIgnore}, {"error", kError}});
}

AggregateOptions ReadAggregate(OptionReader& reader, const std::string& column) {
  const std::string own_key = ColumnOption(column, kAggregateOption);
  return {.function = reader.Text(reader.Either(own_key, "fields.default-aggregate-function")),
          .ignores_retractions = reader.Flag(ColumnOption(column, kIgnoreRetractOption)),
          .is_distinct = reader.Flag(ColumnOption(column, kDistinctOption)),
          .delimiter = reader.Text(ColumnOption(column, kDelimiterOption)),
          .nested_key = reader.Items(ColumnOption(column, kNestedKeyOption)),
          .null_keys = ReadNullKeyStrategy(reader, ColumnOption(column, kNullKeyStrategyOption)),
          .nested_sequence = reader.Items(ColumnOption(column, kNestedSequenceOption)),
          .count_limit = reader.Integer(ColumnOption(column, kCountLimitOption), 0),
          .time_field = reader.TextIfSet(ColumnOption(column, kTimeFieldOption))};
}

}  // namespace

MergeEngine ReadMergeEngine(OptionReader& reader) {
  using enum MergeEngine;
  return reader.Choice<MergeEngine>("merge-engine", {{"deduplicate", kDeduplicate},
                                                     {"first-row", kFirstRow},
                                                     {"partial-update", kPartialUpdate},
                                                     {"aggregation", kAggregation}});
}

Result<RowKindOptions> RowKindOptions::Parse(const Options& options) {
  OptionReader reader(options);
  return reader.Checked(
      RowKindOptions{.ignores_deletes = reader.Flag(KeyInUse(options, "ignore-delete")),
                     .ignores_update_before = reader.Flag("ignore-update-before"),
                     .kind_column = reader.TextIfSet("rowkind.field")});
}

Result<MergeOptions> MergeOptions::Parse(const Schema& schema) {
  using enum MergeEngine;
  ARROW_ASSIGN_OR_RAISE(const RowKindOptions kinds, RowKindOptions::Parse(schema.options));
  OptionReader reader(schema.options);
  MergeOptions merge;
  merge.engine = ReadMergeEngine(reader);
  merge.sequence_columns = reader.Items("sequence.field");
  merge.sequence_descends = reader.Choice<bool>("sequence.field.sort-order",
                                                {{"ascending", false}, {"descending", true}});
  const char* removal_key = merge.engine == kAggregation ? "aggregation.remove-record-on-delete"
                                                         : "partial-update.remove-record-on-delete";
  merge.removes_row_on_delete = reader.Flag(removal_key);
  if (merge.removes_row_on_delete && kinds.ignores_deletes)
    reader.Refuse(removal_key, "false beside 'ignore-delete'");
  if (merge.engine == kFirstRow && reader.IsSet("sequence.field"))
    reader.Refuse("sequence.field", "unset for the engine first-row");

  if (merge.engine == kPartialUpdate)
    merge.groups = ReadSequenceGroups(schema.options, reader, kinds.ignores_deletes);
  if (merge.removes_row_on_delete && !merge.groups.empty())
    reader.Refuse(removal_key, "false beside sequence groups");
  if (Folds(merge.engine)) {
    for (const DataField& field : schema.fields)
      merge.aggregates[field.name] = ReadAggregate(reader, field.name);
  }
  return reader.Checked(std::move(merge));
}

Status CheckMergeOptionsAreUsed(const Schema& schema, MergeEngine engine) {
  OptionReader reader(schema.options);
  const auto need = [&](const std::string& key, bool is_met, std::string_view condition) {
    if (!is_met && !key.ends_with(".ignore-delete"))
      reader.Refuse(key, Format("unset without {}", condition));
  };
  for (const auto& option : schema.options) {
    const std::string& key = option.first;
    if (key.starts_with("partial-update.") || key.ends_with(".sequence-group"))
      need(key, engine == MergeEngine::kPartialUpdate, "'merge-engine' = 'partial-update'");
    if (key.starts_with("aggregation."))
      need(key, engine == MergeEngine::kAggregation, "'merge-engine' = 'aggregation'");
    if (key.ends_with(kAggregateOption))
      need(key, Folds(engine), "'merge-engine' = 'aggregation' or 'partial-update'");
    for (const std::string_view suffix : kAggregateOptions) {
      if (const std::optional<std::string> name = ColumnOfOption(key, suffix))
        need(key, FindField(schema.fields, *name).has_value(), "such a column");
    }
  }
  return reader.status();
}

}  // namespace headrace
