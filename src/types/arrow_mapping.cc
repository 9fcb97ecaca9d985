#include "types/arrow_mapping.h"

#include <utility>

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>

#include "base/error.h"
#include "base/text.h"
#include "headrace/schema.h"
#include "types/tensor_type.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

constexpr std::string_view kDescriptionKey = "description";

std::shared_ptr<arrow::Field> ToArrowField(const DataField& field, std::string name) {
  return arrow::field(std::move(name), ToArrowType(field.type), field.type.nullable());
}

arrow::FieldVector ToArrowFields(const std::vector<DataField>& fields) {
  arrow::FieldVector result;
  for (const DataField& field : fields) result.push_back(ToArrowField(field, field.name));
  return result;
}

arrow::TimeUnit::type UnitOf(const DataType& timestamp) {
  return static_cast<arrow::TimeUnit::type>((timestamp.precision() + 2) / 3);
}

// Users see a BLOB as large_binary, as in pypaimon.
std::shared_ptr<arrow::Field> WithLargeBlobs(const std::shared_ptr<arrow::Field>& field,
                                             const DataType& type) {
  if (type.kind() == TypeKind::kBlob) return field->WithType(arrow::large_binary());
  if (!ContainsKind(type, TypeKind::kBlob)) return field;
  const bool is_map = field->type()->id() == arrow::Type::MAP;
  arrow::FieldVector children = (is_map ? field->type()->field(0) : field)->type()->fields();
  for (size_t i = 0; i < children.size(); ++i)
    children[i] = WithLargeBlobs(children[i], type.children()[i].type);
  if (is_map) return field->WithType(arrow::map(children[0]->type(), children[1]));
  return field->WithType(type.kind() == TypeKind::kRow ? arrow::struct_(children)
                                                       : arrow::list(children[0]));
}

class ArrowImporter {
 public:
  explicit ArrowImporter(ArrowMapping mapping) : pypaimon_(mapping == ArrowMapping::kPypaimon) {}

  Result<std::vector<DataField>> Fields(const arrow::FieldVector& fields, int depth) {
    std::vector<DataField> result;
    for (const auto& field : fields) {
      const int32_t id = next_id_++;
      ARROW_ASSIGN_OR_RAISE(DataType type,
                            Annotate(TypeOf(*field, depth), "column " + Quote(field->name())));
      result.push_back({field->name(), std::move(type), id});
      if (const auto& metadata = field->metadata();
          metadata && metadata->Contains(kDescriptionKey)) {
        result.back().description = *metadata->Get(kDescriptionKey);
      }
    }
    return result;
  }

 private:
  Result<DataType> TypeOf(const arrow::Field& field, int depth) {
    if (depth > kMaxNestingDepth) {
      return NestedTooDeep();
    }
    if (field.metadata() &&
        field.metadata()->Get("ARROW:extension:name").ValueOr("") == "pandas.period") {
      return Error(ErrorKind::kInvalidArgument,
                   "a pandas Period is stored as a bare ordinal; convert it with to_timestamp()");
    }
    ARROW_ASSIGN_OR_RAISE(const DataType type, IsMarkedAsVariant(field)
                                                   ? DataType::Parse("VARIANT")
                                                   : TypeOf(*field.type(), depth));
    return type.WithNullable(field.nullable());
  }

  Result<DataType> TypeOf(const arrow::DataType& type, int depth) {
    using arrow::Type;
    switch (type.id()) {
      case Type::DICTIONARY:
        return TypeOf(*static_cast<const arrow::DictionaryType&>(type).value_type(), depth);
      case Type::RUN_END_ENCODED:
        return TypeOf(*static_cast<const arrow::RunEndEncodedType&>(type).value_type(), depth);
      case Type::EXTENSION:
        return ExtensionOf(static_cast<const arrow::ExtensionType&>(type), depth);
      case Type::LIST:
      case Type::LARGE_LIST:
      case Type::LIST_VIEW:
      case Type::LARGE_LIST_VIEW:
      case Type::FIXED_SIZE_LIST:
        return ListOf(type, depth);
      case Type::MAP: {
        const auto& map = static_cast<const arrow::MapType&>(type);
        ARROW_ASSIGN_OR_RAISE(DataType key, TypeOf(*map.key_field(), depth + 1));
        ARROW_ASSIGN_OR_RAISE(DataType value, TypeOf(*map.item_field(), depth + 1));
        return DataType::Map(std::move(key), std::move(value));
      }
      case Type::STRUCT: {
        if (IsVariant(type)) return DataType::Parse("VARIANT");
        ARROW_ASSIGN_OR_RAISE(auto fields, Fields(type.fields(), depth + 1));
        return DataType::Row(std::move(fields));
      }
      default:
        ARROW_ASSIGN_OR_RAISE(const std::string name, ScalarName(type));
        return DataType::Parse(name);
    }
  }

  Result<DataType> ExtensionOf(const arrow::ExtensionType& type, int depth) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<TensorType> tensor, TensorType::Of(type));
    if (!tensor || !tensor->needs_nesting()) return TypeOf(*type.storage_type(), depth);
    const auto rank = static_cast<int>(tensor->rank());
    ARROW_ASSIGN_OR_RAISE(DataType nested, TypeOf(*tensor->element, depth + rank));
    for (int axis = 0; axis < rank; ++axis) nested = DataType::Array(std::move(nested));
    return nested;
  }

  Result<DataType> ListOf(const arrow::DataType& type, int depth) {
    ARROW_ASSIGN_OR_RAISE(DataType element, TypeOf(*type.field(0), depth + 1));
    // Fixed-size lists within each other are the axes of a tensor, as in polars.
    if (!pypaimon_ && type.id() == arrow::Type::FIXED_SIZE_LIST &&
        element.kind() == TypeKind::kVector) {
      element = DataType::Array(element.children()[0].type).WithNullable(element.nullable());
    }
    if (type.id() == arrow::Type::FIXED_SIZE_LIST && element.kind() <= TypeKind::kDouble) {
      return DataType::Vector(std::move(element),
                              static_cast<const arrow::FixedSizeListType&>(type).list_size());
    }
    return DataType::Array(std::move(element));
  }

  // Arrow's own mark, which DuckDB sets. With a third field, the variants would be shredded.
  static bool IsMarkedAsVariant(const arrow::Field& field) {
    constexpr std::string_view kName = "arrow.parquet.variant";
    if (const auto* type = dynamic_cast<const arrow::ExtensionType*>(field.type().get()))
      return type->extension_name() == kName && type->storage_type()->num_fields() == 2;
    return field.metadata() && field.metadata()->Get("ARROW:extension:name").ValueOr("") == kName &&
           field.type()->num_fields() == 2;
  }

  static bool IsVariant(const arrow::DataType& type) {
    const auto has = [&](const char* name) {
      const auto part = static_cast<const arrow::StructType&>(type).GetFieldByName(name);
      return part && !part->nullable() && part->type()->id() == arrow::Type::BINARY;
    };
    return type.num_fields() == 2 && has("value") && has("metadata");
  }

  // Paimon has no unsigned integers, so each takes the next type that holds all of its values.
  Result<std::string> ScalarName(const arrow::DataType& type) const {
    using arrow::Type;
    switch (type.id()) {
      case Type::BOOL:
        return "BOOLEAN";
      case Type::INT8:
        return "TINYINT";
      case Type::INT16:
      case Type::UINT8:
        return "SMALLINT";
      case Type::INT32:
      case Type::UINT16:
        return "INT";
      case Type::INT64:
      case Type::UINT32:
        return "BIGINT";
      case Type::UINT64:
        return "DECIMAL(20, 0)";
      case Type::HALF_FLOAT:
      case Type::FLOAT:
        return "FLOAT";
      case Type::DOUBLE:
        return "DOUBLE";
      case Type::DECIMAL32:
      case Type::DECIMAL64:
      case Type::DECIMAL128:
      case Type::DECIMAL256: {
        const auto& decimal = static_cast<const arrow::DecimalType&>(type);
        return Format("DECIMAL({}, {})", decimal.precision(), decimal.scale());
      }
      case Type::STRING:
      case Type::LARGE_STRING:
      case Type::STRING_VIEW:
        return "STRING";
      case Type::LARGE_BINARY:
        return pypaimon_ ? "BLOB" : "BYTES";
      case Type::BINARY:
      case Type::BINARY_VIEW:
        return "BYTES";
      case Type::FIXED_SIZE_BINARY:
        return Format("BINARY({})", type.byte_width());
      case Type::DATE32:
      case Type::DATE64:
        return "DATE";
      case Type::TIME32:
      case Type::TIME64:
        return pypaimon_ ? "TIME(0)" : "TIME(3)";
      case Type::TIMESTAMP: {
        const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
        return Format("TIMESTAMP{}({})", timestamp.timezone().empty() ? "" : "_LTZ",
                      3 * static_cast<int>(timestamp.unit()));
      }
      case Type::NA:
        return Error(ErrorKind::kInvalidArgument,
                     "it holds only nulls, so its type is unknown; cast it to the type you mean");
      default:
        return Error(ErrorKind::kInvalidArgument, "Paimon has no type for Arrow's {}",
                     type.ToString());
    }
  }

  bool pypaimon_;
  int32_t next_id_ = 0;
};

}  // namespace

std::shared_ptr<arrow::DataType> ToArrowType(const DataType& type) {
  const std::vector<DataField>& children = type.children();
  switch (type.kind()) {
    case TypeKind::kBoolean:
      return arrow::boolean();
    case TypeKind::kTinyInt:
      return arrow::int8();
    case TypeKind::kSmallInt:
      return arrow::int16();
    case TypeKind::kInt:
      return arrow::int32();
    case TypeKind::kBigInt:
      return arrow::int64();
    case TypeKind::kFloat:
      return arrow::float32();
    case TypeKind::kDouble:
      return arrow::float64();
    case TypeKind::kDecimal:
      return arrow::decimal128(type.precision(), type.scale());
    case TypeKind::kChar:
    case TypeKind::kVarChar:
      return arrow::utf8();
    case TypeKind::kBinary:
    case TypeKind::kVarBinary:
    case TypeKind::kBlob:
      return arrow::binary();
    case TypeKind::kDate:
      return arrow::date32();
    case TypeKind::kTime:
      return arrow::time32(arrow::TimeUnit::MILLI);
    case TypeKind::kTimestamp:
      return arrow::timestamp(UnitOf(type));
    case TypeKind::kZonedTimestamp:
      return arrow::timestamp(UnitOf(type), "UTC");
    case TypeKind::kArray:
      return arrow::list(ToArrowField(children[0], "item"));
    case TypeKind::kVector:
      return arrow::fixed_size_list(ToArrowField(children[0], "item"), type.length());
    case TypeKind::kMap:
    case TypeKind::kMultiset:
      return arrow::map(ToArrowType(children[0].type), ToArrowField(children[1], "value"));
    case TypeKind::kVariant:
    case TypeKind::kRow:
      break;
  }
  return arrow::struct_(ToArrowFields(children));
}

std::shared_ptr<arrow::Schema> ToArrowSchema(const std::vector<DataField>& fields) {
  return arrow::schema(ToArrowFields(fields));
}

Result<Schema> Schema::FromArrow(const arrow::Schema& schema, ArrowMapping mapping) {
  ARROW_ASSIGN_OR_RAISE(auto fields, ArrowImporter(mapping).Fields(schema.fields(), 1));
  return Schema{std::move(fields)};
}

std::shared_ptr<arrow::Schema> Schema::ToArrow() const {
  arrow::FieldVector columns;
  for (const DataField& field : fields)
    columns.push_back(WithLargeBlobs(ToArrowField(field, field.name), field.type));
  return arrow::schema(std::move(columns));
}

}  // namespace headrace
