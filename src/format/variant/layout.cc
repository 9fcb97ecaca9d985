#include "format/variant/layout.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

constexpr size_t kMaxShreddedKeyBytes = 255;

// Java fails on a file in which a name has nothing but such characters.
bool IsOnlySpaces(std::string_view key) {
  constexpr std::string_view kSpaces =
      " \u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200A\u2028\u2029\u205F\u3000";
  while (!key.empty()) {
    const std::string_view first = key.substr(0, key[0] == ' ' ? 1 : 3);
    if (kSpaces.find(first) == std::string_view::npos) return false;
    key.remove_prefix(first.size());
  }
  return true;
}

Status CheckShapeNames(const std::vector<DataField>& fields) {
  std::set<std::string_view> names;
  for (const DataField& field : fields) {
    if (IsOnlySpaces(field.name) || !names.insert(field.name).second) {
      return Error(ErrorKind::kInvalidArgument, "the name {} is blank or repeated",
                   Quote(field.name));
    }
  }
  return Status::OK();
}

Result<DataType> ScalarShape(const DataType& given) {
  const TypeKind kind = given.kind();
  if (IsText(kind)) return DataType::Parse("STRING");
  if (IsBinary(kind)) return DataType::Parse("BYTES");
  if (kind == TypeKind::kTimestamp) return DataType::Parse("TIMESTAMP(6)");
  if (kind == TypeKind::kZonedTimestamp)
    return DataType::Parse("TIMESTAMP(6) WITH LOCAL TIME ZONE");
  if (IsNumeric(kind) || kind == TypeKind::kBoolean || kind == TypeKind::kDate ||
      kind == TypeKind::kVariant)
    return given.WithNullable(true);
  return Error(ErrorKind::kInvalidArgument, "a VARIANT cannot be shredded as {}", given.ToString());
}

Result<DataType> WritableShape(const DataType& given, int depth) {
  const bool is_array = given.kind() == TypeKind::kArray;
  if (!is_array && given.kind() != TypeKind::kRow) return ScalarShape(given);
  ARROW_RETURN_NOT_OK(CheckShapeNames(given.children()));
  std::vector<DataField> members;
  for (const DataField& member : given.children()) {
    ARROW_ASSIGN_OR_RAISE(DataType shape,
                          Annotate(WritableShape(member.type, depth + 1), Quote(member.name)));
    if (CanShredKey(member.name)) members.push_back({member.name, std::move(shape)});
  }
  if (members.empty() || depth >= kMaxShapeDepth) return BinaryShape();
  return is_array ? DataType::Array(members[0].type) : DataType::Row(std::move(members));
}

int64_t ColumnCountOfShape(const DataType& shape) {
  if (shape.kind() == TypeKind::kVariant) return 1;
  int64_t count = IsScalar(shape.kind()) ? 2 : 1;
  for (const DataField& member : shape.children()) count += ColumnCountOfShape(member.type);
  return count;
}

Result<std::vector<DataField>> ShapesFromJson(const std::string& text) {
  ARROW_RETURN_NOT_OK(ReadJson(text, ErrorKind::kInvalidArgument, [](const Json& json) {
    if (json.is_object() && json.value("type", "").starts_with("ROW")) return Status::OK();
    return Error(ErrorKind::kInvalidArgument, "it must be a ROW type with a field for each column");
  }));
  ARROW_ASSIGN_OR_RAISE(Schema schema, Schema::FromJson(text));
  ARROW_RETURN_NOT_OK(CheckShapeNames(schema.fields));
  int64_t column_count = 0;
  for (DataField& column : schema.fields) {
    ARROW_ASSIGN_OR_RAISE(column.type,
                          Annotate(WritableShape(column.type, 0), "column " + Quote(column.name)));
    column_count += ColumnCountOfShape(column.type);
  }
  if (column_count > kMaxShapeColumns) {
    return Error(ErrorKind::kInvalidArgument, "it needs {} Parquet columns, and the most is {}",
                 column_count, kMaxShapeColumns);
  }
  return std::move(schema.fields);
}

// Java needs an id on every field, but goes by names. Like its own, ours count within each group.
DataType GroupOfFields(std::vector<DataField> fields) {
  for (int32_t id = 0; id < std::ssize(fields); ++id) fields[id].id = id;
  return DataType::Row(std::move(fields));
}

DataType BytesType() { return BinaryShape().children()[0].type.WithNullable(true); }

DataType TypedValueType(const DataType& shape);

std::vector<DataField> ValueFields(const DataType& shape) {
  std::vector<DataField> fields = {{kVariantValueField, BytesType()}};
  if (shape.kind() != TypeKind::kVariant)
    fields.push_back({kVariantTypedField, TypedValueType(shape)});
  return fields;
}

DataType TypedValueType(const DataType& shape) {
  if (IsScalar(shape.kind())) return shape;
  std::vector<DataField> members = shape.children();
  for (DataField& member : members)
    member.type = GroupOfFields(ValueFields(member.type)).WithNullable(false);
  return shape.kind() == TypeKind::kArray ? DataType::Array(members[0].type)
                                          : GroupOfFields(std::move(members));
}

}  // namespace

bool CanShredKey(std::string_view key) {
  return key.size() <= kMaxShreddedKeyBytes && !IsOnlySpaces(key) &&
         std::ranges::none_of(key, [](char c) { return static_cast<uint8_t>(c) < ' '; });
}

const DataType& BinaryShape() {
  static const DataType kShape = DataType::Parse("VARIANT").ValueOrDie();
  return kShape;
}

Result<std::vector<DataField>> ParseShapes(const VariantOptions::GivenSchema& schema) {
  return Annotate(ShapesFromJson(schema.json), "option " + Quote(schema.key));
}

Status CheckNewShapes(const Options& stored, const Schema& next) {
  ARROW_ASSIGN_OR_RAISE(const VariantOptions options, VariantOptions::Parse(next.options));
  if (!options.schema ||
      options.schema == VariantOptions::Parse(stored).ValueOr(VariantOptions()).schema)
    return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::vector<DataField> shapes, ParseShapes(*options.schema));
  for (const DataField& shape : shapes) {
    const std::optional<int> column = FindField(next.fields, shape.name);
    if (!column || next.fields[*column].type.kind() != TypeKind::kVariant) {
      return Error(ErrorKind::kInvalidArgument, "option {} names {}, which is no VARIANT column",
                   Quote(options.schema->key), Quote(shape.name));
    }
  }
  return Status::OK();
}

DataType ShreddedVariantType(const DataType& shape) {
  std::vector<DataField> fields = ValueFields(shape);
  fields.insert(fields.begin(), {kVariantMetadataField, BytesType().WithNullable(false)});
  return GroupOfFields(std::move(fields));
}

}  // namespace headrace
