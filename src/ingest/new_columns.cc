#include "ingest/new_columns.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <arrow/type.h>

#include "base/error.h"
#include "base/text.h"
#include "encoding/file_structs.h"
#include "format/blob/container.h"
#include "ingest/zone_conversion.h"
#include "options/table_options.h"
#include "schema/placement.h"
#include "types/fields.h"
#include "types/input_zone.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

using ArrowField = std::shared_ptr<arrow::Field>;

ArrowField WithNullsAsText(const ArrowField& field, int depth) {
  const arrow::DataType& type = *field->type();
  if (type.id() == arrow::Type::NA) return field->WithType(arrow::utf8());
  if (depth > kMaxNestingDepth) return field;
  if (type.id() == arrow::Type::MAP) {
    const auto& map = static_cast<const arrow::MapType&>(type);
    return field->WithType(std::make_shared<arrow::MapType>(
        map.key_field(), WithNullsAsText(map.item_field(), depth + 1), map.keys_sorted()));
  }
  arrow::FieldVector children = type.fields();
  for (ArrowField& child : children) child = WithNullsAsText(child, depth + 1);
  if (type.id() == arrow::Type::STRUCT) return field->WithType(arrow::struct_(children));
  const bool is_changed_list = children.size() == 1 && !children[0]->Equals(type.field(0));
  return is_changed_list ? field->WithType(arrow::list(children[0])) : field;
}

// A user who asks for data evolution follows pypaimon, where large_binary stands for BLOB.
Result<Schema> MapTypes(const arrow::Schema& columns, const Options& options) {
  ARROW_ASSIGN_OR_RAISE(Schema schema, Schema::FromArrow(columns));
  if (!TableOptions::Parse({}, options).has_data_evolution) return schema;
  ARROW_ASSIGN_OR_RAISE(const Schema theirs, Schema::FromArrow(columns, ArrowMapping::kPypaimon));
  for (size_t i = 0; i < schema.fields.size(); ++i) {
    if (CheckIsBlobColumn(theirs.fields[i].type).ok()) schema.fields[i] = theirs.fields[i];
  }
  return schema;
}

bool HasTimestampColumn(const std::vector<DataField>& fields) {
  return ContainsKind(fields, TypeKind::kTimestamp) ||
         ContainsKind(fields, TypeKind::kZonedTimestamp);
}

template <typename Test>
Status CheckColumn(const std::vector<DataField>& fields, const std::string& name,
                   std::string_view otherwise, const Test& test) {
  ARROW_ASSIGN_OR_RAISE(const int column, PositionOfField(fields, name));
  if (test(fields[column].type)) return Status::OK();
  return Error(ErrorKind::kInvalidArgument, "column {} of the table is {}, and {}", Quote(name),
               fields[column].type.ToString(), otherwise);
}

}  // namespace

std::vector<std::string> WithRepeatsRenamed(std::vector<std::string> names) {
  std::set<std::string> taken(names.begin(), names.end());
  std::map<std::string, int> counts;
  for (std::string& name : names) {
    int& count = ++counts[name];
    if (count == 1) continue;
    while (!taken.insert(Format("{}_{}", name, count)).second) ++count;
    name = Format("{}_{}", name, count);
  }
  return names;
}

std::shared_ptr<arrow::Schema> WithRepeatsRenamed(const arrow::Schema& schema) {
  return schema.WithNames(WithRepeatsRenamed(schema.field_names())).ValueOrDie();
}

Result<std::vector<DataField>> NewColumns(const arrow::Schema& input,
                                          const std::vector<DataField>& existing,
                                          const LoadOptions& options) {
  arrow::FieldVector columns;
  for (ArrowField field : input.fields()) {
    if (FindField(existing, field->name())) continue;
    if (std::ranges::count(options.blob_columns, field->name()) > 0)
      field = field->WithType(WithFilesAsBinary(field->type()));
    const bool is_given = options.column_types.contains(field->name());
    columns.push_back(is_given ? field->WithType(arrow::utf8()) : WithNullsAsText(field, 0));
    if (!is_given && !columns.back()->Equals(field))
      Warn(options, Format("column {} has only nulls to tell a type by, and gets STRING for them",
                           Quote(field->name())));
  }
  ARROW_ASSIGN_OR_RAISE(Schema schema, MapTypes(arrow::Schema(columns), options.options));
  for (DataField& field : schema.fields) {
    if (options.time_zone) field.type = WithZonedTimestamps(field.type);
    if (const auto given = options.column_types.find(field.name);
        given != options.column_types.end()) {
      field.type = given->second;
    } else if (!existing.empty()) {
      field.type = field.type.WithNullable(true);
    }
  }
  // A new table adopts its blob columns later, along with its options.
  for (const std::string& name : options.blob_columns) {
    if (!existing.empty() && FindField(schema.fields, name))
      ARROW_RETURN_NOT_OK(AdoptSidecars(schema, {name}));
  }
  return std::move(schema.fields);
}

Status CheckColumnOptions(const std::vector<DataField>& fields, const LoadOptions& options) {
  if (options.time_zone) ARROW_RETURN_NOT_OK(InputZone::Named(*options.time_zone));
  // A stream may bring its first timestamp later on.
  if (options.time_zone && !options.add_columns && !HasTimestampColumn(fields)) {
    return Error(ErrorKind::kInvalidArgument,
                 "`time_zone` is given, but no column holds timestamps; `column_types` makes a new "
                 "one TIMESTAMP_LTZ");
  }
  for (const std::string& name : options.blob_columns) {
    ARROW_RETURN_NOT_OK(CheckColumn(fields, name, "holds no blobs", [](const DataType& type) {
      return ContainsKind(type, TypeKind::kBlob);
    }));
  }
  for (const std::string& name : options.vector_columns) {
    ARROW_RETURN_NOT_OK(CheckColumn(fields, name, "no VECTOR", [](const DataType& type) {
      return type.kind() == TypeKind::kVector;
    }));
  }
  for (const auto& [name, given] : options.column_types) {
    const std::string wanted = given.WithNullable(true).ToString();
    ARROW_RETURN_NOT_OK(CheckColumn(fields, name, "not " + wanted, [&](const DataType& type) {
      return type.WithNullable(true).ToString() == wanted;
    }));
  }
  return Status::OK();
}

Status CheckTimeFormatsApply(const std::vector<DataField>& fields, const LoadOptions& options,
                             const FileOptions& files) {
  if (files.time_formats.empty() || options.add_columns || HasTimestampColumn(fields) ||
      ContainsKind(fields, TypeKind::kDate) || ContainsKind(fields, TypeKind::kTime))
    return Status::OK();
  return Error(ErrorKind::kInvalidArgument,
               "`time_format` is given, but no column holds dates or times; a new one does if all "
               "its cells fit a pattern, or if `column_types` says so");
}

}  // namespace headrace
