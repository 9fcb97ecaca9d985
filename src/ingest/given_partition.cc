#include "ingest/given_partition.h"

#include <utility>

#include <arrow/array.h>
#include <arrow/array/builder_base.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "api/table_access.h"
#include "base/text.h"
#include "columns/array_values.h"
#include "columns/key_normalizer.h"
#include "columns/row_builder.h"
#include "ingest/text/column_parser.h"
#include "ingest/text/name_index.h"
#include "metadata/partition_filter.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

Result<std::shared_ptr<arrow::DataType>> TypeOfPartitionValue(const std::string& name,
                                                              const Value& value) {
  if (std::holds_alternative<std::string>(value)) return arrow::utf8();
  if (std::holds_alternative<int64_t>(value)) return arrow::int64();
  if (std::holds_alternative<bool>(value)) return arrow::boolean();
  if (std::holds_alternative<Date>(value)) return arrow::date32();
  return Error(ErrorKind::kInvalidArgument,
               "the partition key {} is not in the input; give its type in `column_types`",
               Quote(name));
}

Result<Value> ReadAsCell(const std::string& text, const DataField& key, const PartitionPaths& paths,
                         const Notation& notation) {
  const Cell cell(Cell::Kind::kQuoted, text);
  Faults faults;
  int64_t values_left = kMaxRecordValues;
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr parsed,
                        ParseColumn({&cell, 1}, key.type, notation, faults, values_left));
  if (!faults.empty()) {
    return Error(ErrorKind::kInvalidArgument, "the partition key {}: {}", Quote(key.name),
                 faults.reasons().at(0));
  }
  if (text.empty() || parsed->IsNull(0)) {
    return Error(ErrorKind::kInvalidArgument,
                 "the partition key {} is given {}; the partition of nulls is {}", Quote(key.name),
                 Quote(text), paths.default_name());
  }
  return ValueAt(*parsed->data(), 0, key.type);
}

Result<Value> ParsePartitionValue(const std::string& text, const DataField& key,
                                  const PartitionPaths& paths, const Notation& notation) {
  Notation plain;
  plain.zone = notation.zone;
  Result<Value> usual = ReadAsCell(text, key, paths, plain);
  Result<Value> stated = ReadAsCell(text, key, paths, notation);
  if (usual.ok() && !stated.ok()) return usual;
  if (!usual.ok() || IsSameKeyValue(*usual, *stated)) return stated;
  return Error(ErrorKind::kInvalidArgument,
               "the partition key {}: {} is usually {}, but {} as the files spell it; spell it in "
               "a way that has one meaning",
               Quote(key.name), Quote(text), usual->ToString(), stated->ToString());
}

Status MoveToZoneOfKey(Timestamp& moment, const DataField& key, const InputZone& zone) {
  const bool is_key_zoned = key.type.kind() == TypeKind::kZonedTimestamp;
  if (!IsTimestamp(key.type.kind()) || moment.zoned == is_key_zoned) return Status::OK();
  moment.zoned = is_key_zoned;
  int64_t& millis = moment.millis_since_epoch;
  constexpr int64_t kTicksPerSecond = 1000;
  return Annotate((is_key_zoned ? zone.ToInstant(millis, kTicksPerSecond)
                                : zone.ToWallClock(millis, kTicksPerSecond))
                      .Value(&millis),
                  "the partition key " + Quote(key.name));
}

Status CheckHasNoOtherSpelling(const arrow::Schema& input, const std::string& key) {
  const NameIndex index({key});
  for (const auto& field : input.fields()) {
    if (!index.Find(field->name())) continue;
    return Error(ErrorKind::kInvalidData,
                 "column {} is not spelled as the key {} of the `partition` is; spell them alike",
                 Quote(field->name()), Quote(key));
  }
  return Status::OK();
}

// `column` with `value` for each null. Without a column, that is every row.
Result<std::shared_ptr<arrow::Array>> WithNullsFilled(const arrow::Array* column,
                                                      const arrow::Array& value,
                                                      int64_t row_count) {
  ARROW_ASSIGN_OR_RAISE(const auto scalar, value.GetScalar(0));
  if (column == nullptr || column->null_count() == row_count)
    return arrow::MakeArrayFromScalar(*scalar, row_count);
  ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(value.type()));
  const arrow::ArraySpan own(*column->data());
  for (int64_t row = 0; row < row_count; ++row) {
    ARROW_RETURN_NOT_OK(column->IsNull(row) ? builder->AppendScalar(*scalar)
                                            : builder->AppendArraySlice(own, row, 1));
  }
  return builder->Finish();
}

}  // namespace

Result<std::vector<std::string>> PartitionKeysOfNewTable(const LoadOptions& options) {
  if (!options.partition_keys.empty() || options.partition.empty()) return options.partition_keys;
  if (options.partition.size() == 1) return std::vector{options.partition.begin()->first};
  return Error(ErrorKind::kInvalidArgument,
               "the table is new, so give the order of its partition keys in `partition_keys`");
}

Result<std::shared_ptr<arrow::Schema>> WithPartitionFields(const arrow::Schema& input,
                                                           const LoadOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> keys, PartitionKeysOfNewTable(options));
  arrow::FieldVector fields = input.fields();
  for (const std::string& name : keys) {
    const auto value = options.partition.find(name);
    if (value == options.partition.end() || !input.GetAllFieldIndices(name).empty()) continue;
    ARROW_ASSIGN_OR_RAISE(auto type, options.column_types.contains(name)
                                         ? arrow::null()
                                         : TypeOfPartitionValue(name, value->second));
    fields.push_back(arrow::field(name, std::move(type)));
  }
  return arrow::schema(std::move(fields), input.metadata());
}

Result<LoadOptions> WithPartitionParsed(const Table& table, LoadOptions options,
                                        const FileOptions& files) {
  const PartitionPaths& paths = TableAccess::ContextOf(table)->partitions;
  Notation notation;
  ARROW_RETURN_NOT_OK(notation.ApplyOptions(files, options));
  for (auto& [name, value] : options.partition) {
    const std::optional<int> position = FindField(paths.key().fields, name);
    if (!position) continue;
    const DataField& key = paths.key().fields[*position];
    if (auto* moment = std::get_if<Timestamp>(&value); moment != nullptr && notation.zone)
      ARROW_RETURN_NOT_OK(MoveToZoneOfKey(*moment, key, *notation.zone));
    const auto* text = std::get_if<std::string>(&value);
    if (text == nullptr || *text == paths.default_name()) continue;
    ARROW_ASSIGN_OR_RAISE(value, ParsePartitionValue(*text, key, paths, notation));
  }
  return options;
}

Result<GivenPartition> GivenPartition::Of(const Table& table, const PartitionSpec& partition) {
  const TableContext& context = *TableAccess::ContextOf(table);
  ARROW_ASSIGN_OR_RAISE(const PartitionValues values, PartitionValuesOf(context, partition));
  GivenPartition given;
  for (const auto& [position, value] : values) {
    const DataField& key = context.partitions.key().fields[position];
    ARROW_ASSIGN_OR_RAISE(auto array, ArrayOfValues(List(1, value), key.type.WithNullable(true)));
    given.columns_.push_back({key.name, std::move(array)});
  }
  return given;
}

Result<std::shared_ptr<arrow::RecordBatch>> GivenPartition::Fill(
    std::shared_ptr<arrow::RecordBatch> rows, bool fills_nulls) const {
  for (const auto& [name, value] : columns_) {
    const std::vector<int> positions = rows->schema()->GetAllFieldIndices(name);
    const auto own = positions.empty() ? nullptr : rows->column(positions[0]);
    if (own != nullptr && (!fills_nulls || own->null_count() == 0)) continue;
    if (own == nullptr) ARROW_RETURN_NOT_OK(CheckHasNoOtherSpelling(*rows->schema(), name));
    ARROW_ASSIGN_OR_RAISE(const auto filled, WithNullsFilled(own.get(), *value, rows->num_rows()));
    const auto field = arrow::field(name, filled->type());
    ARROW_ASSIGN_OR_RAISE(rows, own == nullptr ? rows->AddColumn(rows->num_columns(), field, filled)
                                               : rows->SetColumn(positions[0], field, filled));
  }
  return rows;
}

}  // namespace headrace
