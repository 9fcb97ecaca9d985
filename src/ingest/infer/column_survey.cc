#include "ingest/infer/column_survey.h"

#include <algorithm>
#include <span>
#include <utility>

#include <arrow/type.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/leaves.h"
#include "ingest/new_columns.h"
#include "ingest/text/name_index.h"
#include "types/arrow_mapping.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Counts the columns that text gives a table.
struct ColumnCount {
  void Add(const DataType& type, size_t path_bytes) {
    for (const DataField& child : type.children()) Add(child.type, path_bytes + child.name.size());
    if (!type.children().empty()) return;
    ++leaf_count;
    name_bytes += path_bytes;
  }

  bool is_over_limit() const {
    return leaf_count > kMaxInputColumns || name_bytes > kMaxInputNameBytes;
  }

  size_t leaf_count = 0;
  size_t name_bytes = 0;
};

// `type` with microseconds for each timestamp of nanoseconds that has microseconds in `far`.
ArrowTypePtr WithMicrosOf(const ArrowTypePtr& type, const arrow::DataType& far) {
  const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(type.get());
  const auto* far_timestamp = dynamic_cast<const arrow::TimestampType*>(&far);
  if (timestamp != nullptr && far_timestamp != nullptr &&
      far_timestamp->unit() == arrow::TimeUnit::MICRO)
    return arrow::timestamp(arrow::TimeUnit::MICRO, timestamp->timezone());
  arrow::FieldVector children = type->fields();
  for (auto& child : children) {
    for (const auto& far_child : far.fields()) {
      if (type->id() != arrow::Type::STRUCT || far_child->name() == child->name())
        child = child->WithType(WithMicrosOf(child->type(), *far_child->type()));
    }
  }
  return WithChildFields(type, children);
}

}  // namespace

ColumnSurvey::ColumnSurvey(const std::vector<DataField>& existing, const LoadOptions& options)
    : options_(&options), given_(options.column_types), existing_count_(existing.size()) {
  for (const std::string& name : options.blob_columns)
    given_.emplace(name, *DataType::Parse("STRING"));
  keys_.insert(options.primary_keys.begin(), options.primary_keys.end());
  keys_.insert(options.partition_keys.begin(), options.partition_keys.end());
  for (const auto& [name, value] : options.partition) keys_.insert(name);
  if (const auto key = options.options.find("bucket-key"); key != options.options.end()) {
    for (std::string& name : SplitList(key->second)) keys_.insert(std::move(name));
  }
  for (const DataField& field : existing) {
    given_.emplace(field.name, field.type);
    ColumnNamed(field.name);
  }
}

const DataType* ColumnSurvey::GivenType(const std::string& name) const {
  const auto given = given_.find(name);
  return given == given_.end() ? nullptr : &given->second;
}

std::set<std::string, std::less<>> ColumnSurvey::VariantColumns() const {
  std::set<std::string, std::less<>> names;
  for (const auto& [name, type] : given_) {
    if (ContainsKind(type, TypeKind::kVariant)) names.insert(name);
  }
  return names;
}

ColumnSurvey::Column& ColumnSurvey::ColumnNamed(const std::string& name) {
  const auto [entry, is_new] = columns_.try_emplace(name);
  if (is_new) names_.push_back(name);
  return entry->second;
}

Status ColumnSurvey::AddFile(Shape row, bool is_json, Notation& notation) {
  const NameIndex known(is_json ? names_ : std::vector<std::string>());
  Evidence evidence;
  for (auto& [name, shape] : row.fields()) {
    if (const std::optional<size_t> column = known.Find(name)) name = known.names()[*column];
    const DataType* given = GivenType(name);
    if (given == nullptr && IsKey(name)) shape.RequireDistinctKeys();
    if (given == nullptr || (!IsText(given->kind()) && given->kind() != TypeKind::kVariant))
      evidence.Add(shape.evidence());
    if (given != nullptr) shape = {};
  }
  evidence.Settle(notation);
  ARROW_RETURN_NOT_OK(row.Settle(notation));
  return AddText(std::move(row));
}

Status ColumnSurvey::AddText(Shape row) {
  for (const Shape::Field& field : row.fields()) ColumnNamed(field.name);
  return text_.AddFields(std::move(row));
}

// If two files' types have nothing in common, the first stands, and each value of the other must
// fit it.
void ColumnSurvey::AddStored(const arrow::Schema& schema, bool has_far_timestamps) {
  for (const auto& field : schema.fields()) {
    Column& column = ColumnNamed(field->name());
    ++column.stored_count;
    column.stored = column.stored
                        ? column.stored->MergeWith(field, arrow::Field::MergeOptions::Permissive())
                              .ValueOr(column.stored)
                        : field;
    const auto is_its_type = [&](const ArrowTypePtr& type) { return type->Equals(field->type()); };
    if (has_far_timestamps && std::ranges::none_of(column.far_types, is_its_type))
      column.far_types.push_back(field->type());
    for (const ArrowTypePtr& far : column.far_types)
      column.stored = column.stored->WithType(WithMicrosOf(column.stored->type(), *far));
  }
}

void ColumnSurvey::AddRecordColumn(const std::string& name) {
  for (const auto& given : given_) {
    if (given.first != name) ColumnNamed(given.first);
  }
  AddStored(arrow::Schema({arrow::field(name, ToArrowType(*DataType::Parse("VARIANT")))}));
}

Result<std::shared_ptr<arrow::Schema>> ColumnSurvey::Finish() {
  arrow::FieldVector fields;
  ColumnCount count;
  bool has_types = existing_count_ > 0 || (has_rows_ && !names_.empty());
  for (const std::string& name : std::span(names_).subspan(existing_count_)) {
    const Column& column = columns_[name];
    const Shape& shape = text_.FieldNamed(name);
    const bool is_stored =
        column.stored && (column.stored->type()->id() != arrow::Type::NA || !shape.has_values());
    has_types |= is_stored || GivenType(name) != nullptr;
    const DataType inferred = shape.ToType();
    if (!is_stored) count.Add(inferred, name.size());
    if (count.is_over_limit()) return TooManyColumns();
    auto field =
        is_stored ? column.stored->WithNullable(column.stored->nullable() ||
                                                column.stored_count < file_count_)
                  : arrow::field(name, shape.has_values() ? ToArrowType(inferred) : arrow::null());
    if (std::ranges::count(options_->blob_columns, name) > 0 && field->type()->num_fields() == 0)
      field = field->WithType(arrow::binary());
    if (const std::optional<std::string> misfit =
            is_stored || is_muted_ ? std::nullopt : shape.Misfit())
      Warn(*options_,
           Format("column {} is STRING because of {}; `column_types` sets another, and `null` "
                  "names what stands for null",
                  Quote(name), *misfit));
    fields.push_back(std::move(field));
  }
  if (!has_types && has_rows_)
    return Error(ErrorKind::kInvalidData, "no record is a JSON object with keys");
  if (!has_types)
    return Error(ErrorKind::kInvalidData,
                 "there are no rows from which to tell the types of a new table");
  return arrow::schema(std::move(fields));
}

}  // namespace headrace
