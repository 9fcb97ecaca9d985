#include "operations/edit/clause.h"

#include <algorithm>
#include <utility>
#include <variant>

#include <arrow/array.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/array_values.h"
#include "columns/coerce.h"
#include "columns/row_builder.h"
#include "columns/sparse_rows.h"
#include "encoding/blob_value.h"
#include "types/fields.h"
#include "types/system_fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Whether the value stands for a blob, whose bytes are others.
bool IsSealedBlob(std::string_view value) {
  return SealedDescriptorOf(value) || ContentOf(value).value_or(value).size() != value.size();
}

// A source's column has no type that would tell blobs from bytes. Only a blob column resolves them.
Status CheckHasNoStrayBlobs(const ChunkedColumn& values, const DataField& field) {
  const auto check = [&](const arrow::ArrayData& part, const DataType& type, Runs runs) -> Status {
    if (!IsBinary(type.kind())) return Status::OK();
    const Items items = ItemsOf(part, ValidRuns(part, runs).span());
    if (std::ranges::none_of(std::get<PodVector<std::string_view>>(items).span(), IsSealedBlob))
      return Status::OK();
    return Error(ErrorKind::kInvalidData,
                 "column {} is {}, and takes no blobs from the source; give their bytes",
                 Quote(field.name), field.type.ToString());
  };
  for (const ArrayPtr& chunk : values.chunks()) {
    const Run all = {0, chunk->length()};
    ARROW_RETURN_NOT_OK(VisitNested(*chunk->data(), field.type, {&all, 1}, check));
  }
  return Status::OK();
}

}  // namespace

Matches Matches::Slice(size_t begin, size_t count) const {
  const auto part_of = [&]<typename Item>(const std::vector<Item>& all) {
    return std::vector<Item>(all.begin() + std::min(begin, all.size()),
                             all.begin() + std::min(begin + count, all.size()));
  };
  return {part_of(positions), part_of(source_rows)};
}

Result<Clause> Clause::Bind(const EditContext& context, MergeSource* source, Action action,
                            const Assignments& values, const std::string& condition) {
  Clause clause(context, action);
  if (!Trim(condition).empty()) ARROW_RETURN_NOT_OK(clause.BindCondition(*source, condition));
  for (const auto& [name, value] : values) {
    // A source that was read from the table may have the ids by which it is matched.
    const auto* of_source = std::get_if<SourceColumn>(&value);
    if (of_source != nullptr && source != nullptr && source->IsKeyPair(of_source->name, name) &&
        (action == Action::kUpdate || name == RowIdField().name))
      continue;
    ARROW_ASSIGN_OR_RAISE(const int column, context.FindColumnToSet(name));
    if (of_source != nullptr) {
      ARROW_RETURN_NOT_OK(clause.BindSource(column, source, of_source->name));
    } else if (const auto* of_target = std::get_if<TargetColumn>(&value)) {
      ARROW_RETURN_NOT_OK(clause.BindTarget(column, of_target->name));
    } else {
      ARROW_RETURN_NOT_OK(clause.BindLiteral(column, std::get<Value>(value)));
    }
  }
  if (action == Action::kInsert) ARROW_RETURN_NOT_OK(clause.BindDefaults());
  return clause;
}

Status Clause::BindDefaults() {
  const TableContext& table = context_->table();
  ARROW_ASSIGN_OR_RAISE(defaults_,
                        DefaultValues::Of(table.schema, table.options, context_->limits));
  const ColumnSet given = SetColumns();
  for (const int column : PositionsOf(table.schema.fields)) {
    if (given.contains(column) || !defaults_.ArrayOf(column)) continue;
    literals_[column].Append(defaults_.ArrayOf(column));
    row_bytes_ += literals_[column].row_bytes();
  }
  return Status::OK();
}

Status Clause::BindCondition(MergeSource& source, const std::string& condition) {
  std::vector<DataField> fields;
  if (action_ != Action::kInsert) fields = context_->fields;
  for (DataField& field : fields) field.name.insert(0, "t.");
  const auto target_count = static_cast<int>(fields.size());
  for (DataField& field : source.Fields()) {
    field.name.insert(0, "s.");
    fields.push_back(std::move(field));
  }
  ARROW_ASSIGN_OR_RAISE(const Predicate predicate, Predicate::Parse(condition, fields));
  ARROW_ASSIGN_OR_RAISE(condition_, Filter::Bind(predicate, fields));
  for (const int column : condition_->columns()) {
    if (column < target_count) {
      read_columns_.insert(column);
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(condition_columns_[column],
                          source.ColumnAs(fields[column].name.substr(2), fields[column]));
    row_bytes_ += condition_columns_[column]->row_bytes();
  }
  return Status::OK();
}

Status Clause::BindLiteral(int column, const Value& value) {
  const DataField& field = context_->fields[column];
  Value row = List(1, value);
  ARROW_RETURN_NOT_OK(CoerceRow(row, DataType::Row({field})));
  ARROW_ASSIGN_OR_RAISE(ArrayPtr cell, ArrayOfValues(std::get<List>(row), field.type));
  ARROW_RETURN_NOT_OK(Annotate(context_->limits[column].CheckColumn(*cell, field.type),
                               "column " + Quote(field.name)));
  literals_[column].Append(std::move(cell));
  row_bytes_ += literals_[column].row_bytes();
  return Status::OK();
}

Status Clause::BindSource(int column, MergeSource* source, const std::string& name) {
  if (source == nullptr) {
    return Error(ErrorKind::kInvalidArgument,
                 "column {} is set from a source, which only a merge has",
                 Quote(context_->fields[column].name));
  }
  ARROW_ASSIGN_OR_RAISE(source_columns_[column],
                        source->ColumnAs(name, context_->fields[column], context_->limits[column]));
  row_bytes_ += source_columns_[column]->row_bytes();
  return CheckHasNoStrayBlobs(*source_columns_[column], context_->fields[column]);
}

Status Clause::BindTarget(int column, const std::string& name) {
  if (action_ == Action::kInsert) {
    return Error(ErrorKind::kInvalidArgument,
                 "a row that is inserted has no old value of column {}", Quote(name));
  }
  ARROW_ASSIGN_OR_RAISE(const int from, PositionOfField(context_->fields, name));
  if (from == column) return Status::OK();
  // A scan gives descriptors, which are not the blobs that the caller means.
  if (ContainsKind(context_->fields[from].type, TypeKind::kBlob)) {
    return Error(ErrorKind::kUnsupported,
                 "the blobs of column {} can be copied to another column only by a function",
                 Quote(name));
  }
  read_columns_.insert(from);
  target_columns_[column] = from;
  return Status::OK();
}

ColumnSet Clause::SetColumns() const {
  ColumnSet columns;
  for (const auto& [column, value] : literals_) columns.insert(column);
  for (const auto& [column, values] : source_columns_) columns.insert(column);
  for (const auto& [column, from] : target_columns_) columns.insert(column);
  return columns;
}

Result<Matches> Clause::TakeFrom(Matches& matches, const ScannedRows& scanned) const {
  if (!condition_ || matches.empty()) return std::exchange(matches, {});
  std::vector<ArrayPtr> arrays;
  if (!read_columns_.empty()) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr targets, scanned.At(matches.positions));
    arrays = targets->columns();
  }
  arrays.resize(std::max<size_t>(arrays.size(), *condition_->columns().rbegin() + 1));
  for (const auto& [column, values] : condition_columns_)
    arrays[column] = values->Take(matches.source_rows);
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr verdicts,
                        condition_->Match(arrays, static_cast<int64_t>(matches.size())));
  const auto& passes = static_cast<const arrow::BooleanArray&>(*verdicts);
  const Matches all = std::exchange(matches, {});
  Matches taken;
  for (int64_t i = 0; i < passes.length(); ++i) {
    Matches& to = passes.Value(i) ? taken : matches;
    if (!all.positions.empty()) to.positions.push_back(all.positions[i]);
    to.source_rows.push_back(all.source_rows[i]);
  }
  return taken;
}

// Only the rows that a clause takes must have a value, so this waits until they are known.
Status Clause::CheckHasNoNull(int column, const arrow::Array& values,
                              std::span<const uint32_t> source_rows) const {
  const DataField& field = context_->fields[column];
  if (field.type.nullable() || values.null_count() == 0 ||
      (action_ == Action::kInsert && field.default_value))
    return Status::OK();
  int64_t row = 0;
  while (values.IsValid(row)) ++row;
  return Error(ErrorKind::kInvalidData, "column {}, row {}: it is null, but the column is {}",
               Quote(field.name), source_rows[row], field.type.ToString());
}

Result<std::vector<ArrayPtr>> Clause::ValuesFor(const Matches& matches,
                                                const ScannedRows& scanned) const {
  std::vector<ArrayPtr> arrays(context_->width());
  for (const auto& [column, value] : literals_)
    arrays[column] = value.Take(std::vector<uint32_t>(matches.size()));
  for (const auto& [column, values] : source_columns_) {
    arrays[column] = values->Take(matches.source_rows);
    ARROW_RETURN_NOT_OK(CheckHasNoNull(column, *arrays[column], matches.source_rows));
  }
  for (const auto& [column, from] : target_columns_) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr targets, scanned.At(matches.positions));
    const ArrayPtr old_values = targets->column(from);
    const BatchPtr given = arrow::RecordBatch::Make(
        arrow::schema({arrow::field(context_->fields[column].name, old_values->type())}),
        old_values->length(), {old_values});
    ARROW_ASSIGN_OR_RAISE(const BatchPtr cast,
                          Annotate(context_->ConformerOf({column}).ConformSome(*given, 0, 0),
                                   "the values of column " + Quote(context_->fields[from].name)));
    if (cast->num_rows() < given->num_rows())
      return Error(ErrorKind::kInvalidData, "column {} is too large to be copied",
                   Quote(context_->fields[from].name));
    arrays[column] = cast->column(0);
  }
  return arrays;
}

Result<BatchPtr> Clause::NewRowsFor(const Matches& matches) const {
  const std::vector<DataField>& fields = context_->table().schema.fields;
  const int64_t first_row = matches.source_rows[0];
  ARROW_ASSIGN_OR_RAISE(std::vector<ArrayPtr> arrays, ValuesFor(matches, {}));
  for (size_t i = 0; i < fields.size(); ++i) {
    if (arrays[i]) {
      ARROW_ASSIGN_OR_RAISE(arrays[i], defaults_.FillColumn(arrays[i], i, first_row));
    } else if (!fields[i].type.nullable()) {
      return Error(ErrorKind::kInvalidData,
                   "row {} of the source is new, but has no value for column {}, which is {}",
                   first_row, Quote(fields[i].name), fields[i].type.ToString());
    }
  }
  BatchPtr rows = SparseRows(std::move(arrays), std::ssize(matches.source_rows));
  ARROW_ASSIGN_OR_RAISE(rows, context_->keys.Normalize(rows, first_row));
  ARROW_ASSIGN_OR_RAISE(rows, context_->Admit(*rows));
  return DenseRows(fields, {rows.get()});
}

}  // namespace headrace
