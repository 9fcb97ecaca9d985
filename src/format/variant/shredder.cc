#include "format/variant/shredder.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_decimal.h>
#include <arrow/array/builder_nested.h>
#include <arrow/array/builder_primitive.h>

#include "base/memory.h"
#include "columns/variant_encoding.h"
#include "format/variant/layout.h"
#include "types/arrow_mapping.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

bool FitsTypedColumn(const VariantView& value, const DataType& shape) {
  const VariantType type = value.type();
  if (IsInteger(shape.kind()))
    return IsInteger(type) && SignedByteCount(value.integer()) <= IntegerBytes(shape.kind());
  switch (shape.kind()) {
    case TypeKind::kBoolean:
      return type == VariantType::kBoolean;
    case TypeKind::kFloat:
      return type == VariantType::kFloat;
    case TypeKind::kDouble:
      return type == VariantType::kDouble;
    case TypeKind::kDecimal: {
      const Int128 limit = PowerOfTen(shape.precision());
      return IsDecimal(type) && value.scale() == shape.scale() && value.unscaled() > -limit &&
             value.unscaled() < limit;
    }
    case TypeKind::kVarChar:
      return type == VariantType::kString;
    case TypeKind::kVarBinary:
      return type == VariantType::kBinary;
    case TypeKind::kDate:
      return type == VariantType::kDate;
    case TypeKind::kTimestamp:
      return type == VariantType::kTimestampNtz;
    case TypeKind::kZonedTimestamp:
      return type == VariantType::kTimestamp;
    default:
      return false;
  }
}

template <typename Builder>
Status AppendTypedInteger(arrow::ArrayBuilder& column, const VariantView& value) {
  return static_cast<Builder&>(column).Append(static_cast<Builder::value_type>(value.integer()));
}

// REQUIRES: the value fits the column.
Status AppendTypedScalar(arrow::ArrayBuilder& column, TypeKind kind, const VariantView& value) {
  switch (kind) {
    case TypeKind::kBoolean:
      return static_cast<arrow::BooleanBuilder&>(column).Append(value.boolean());
    case TypeKind::kTinyInt:
      return AppendTypedInteger<arrow::Int8Builder>(column, value);
    case TypeKind::kSmallInt:
      return AppendTypedInteger<arrow::Int16Builder>(column, value);
    case TypeKind::kInt:
      return AppendTypedInteger<arrow::Int32Builder>(column, value);
    case TypeKind::kBigInt:
      return AppendTypedInteger<arrow::Int64Builder>(column, value);
    case TypeKind::kDate:
      return AppendTypedInteger<arrow::Date32Builder>(column, value);
    case TypeKind::kTimestamp:
    case TypeKind::kZonedTimestamp:
      return AppendTypedInteger<arrow::TimestampBuilder>(column, value);
    case TypeKind::kFloat:
      return static_cast<arrow::FloatBuilder&>(column).Append(value.float32());
    case TypeKind::kDouble:
      return static_cast<arrow::DoubleBuilder&>(column).Append(value.float64());
    case TypeKind::kDecimal:
      return static_cast<arrow::Decimal128Builder&>(column).Append(ToDecimal128(value.unscaled()));
    default:
      return static_cast<arrow::BinaryBuilder&>(column).Append(value.bytes());
  }
}

}  // namespace

// One pair of `value` and `typed_value`.
struct VariantShredder::Node {
  Node(const DataType& of_shape, arrow::ArrayBuilder* columns)
      : shape(&of_shape), group(static_cast<arrow::StructBuilder*>(columns)) {
    constexpr int kOffsetBytes = 4;
    const bool has_type = shape->kind() != TypeKind::kVariant;
    const int last = group->num_fields() - 1;
    binary = static_cast<arrow::BinaryBuilder*>(group->field_builder(has_type ? last - 1 : last));
    slot_bytes = kOffsetBytes;
    if (!has_type) return;
    typed = group->field_builder(last);
    if (shape->kind() != TypeKind::kRow) {
      slot_bytes += std::max(typed->type()->byte_width(), kOffsetBytes);
      if (shape->kind() == TypeKind::kArray) {
        members.emplace_back(shape->children()[0].type,
                             static_cast<arrow::ListBuilder*>(typed)->value_builder());
      }
      return;
    }
    for (int i = 0; const DataField& field : shape->children()) {
      slot_bytes += members.emplace_back(field.type, typed->child(i)).slot_bytes;
      position_of_key.emplace(field.name, i++);
      longest_key_bytes = std::max(longest_key_bytes, field.name.size());
    }
  }

  Node* FieldNamed(std::string_view key) {
    if (key.size() > longest_key_bytes) return nullptr;
    const auto found = position_of_key.find(key);
    return found != position_of_key.end() ? &members[found->second] : nullptr;
  }

  // With no bytes, it stands for a field that an object lacks.
  Status AppendUntyped(std::optional<std::string_view> bytes) const {
    ARROW_RETURN_NOT_OK(group->Append());
    ARROW_RETURN_NOT_OK(bytes ? binary->Append(*bytes) : binary->AppendNull());
    return typed != nullptr ? typed->AppendNull() : Status::OK();
  }

  const DataType* shape;
  arrow::StructBuilder* group;
  arrow::BinaryBuilder* binary = nullptr;
  arrow::ArrayBuilder* typed = nullptr;
  int64_t slot_bytes = 0;     // What even a null takes in these columns and those of the fields.
  std::vector<Node> members;  // The fields of an object, or the element of an array.
  std::unordered_map<std::string_view, int> position_of_key;
  size_t longest_key_bytes = 0;
  std::optional<VariantView> pending;  // This field's value in the object that is being shredded.
};

VariantShredder::VariantShredder(DataType shape) : shape_(std::move(shape)) {}
VariantShredder::~VariantShredder() = default;

Result<std::unique_ptr<VariantShredder>> VariantShredder::Make(const DataType& shape) {
  std::unique_ptr<VariantShredder> shredder(new VariantShredder(shape));
  ARROW_ASSIGN_OR_RAISE(shredder->columns_,
                        arrow::MakeBuilder(ToArrowType(ShreddedVariantType(shape)), DataPool()));
  shredder->root_ = std::make_unique<Node>(shredder->shape_, shredder->columns_.get());
  return shredder;
}

Status VariantShredder::Append(std::string_view value, std::string_view metadata) {
  size_bytes_ += root_->slot_bytes + std::ssize(value) + std::ssize(metadata);
  ARROW_RETURN_NOT_OK(static_cast<arrow::BinaryBuilder*>(columns_->child(0))->Append(metadata));
  if (!CheckVariant(value, metadata).ok()) return root_->AppendUntyped(value);
  const VariantMetadata keys(metadata);
  if (metadata != metadata_of_leftover_) {
    metadata_of_leftover_ = metadata;
    leftover_.Reset(keys);
  }
  ARROW_RETURN_NOT_OK(Shred(*root_, VariantView(value, keys)));
  size_bytes_ += std::exchange(element_bytes_, 0);
  return Status::OK();
}

Status VariantShredder::AppendNull() {
  size_bytes_ += root_->slot_bytes;
  return columns_->AppendNull();
}

Result<ArrayPtr> VariantShredder::Finish() {
  size_bytes_ = 0;
  return columns_->Finish();
}

Status VariantShredder::Shred(Node& node, const VariantView& value) {
  const TypeKind kind = node.shape->kind();
  if (kind == TypeKind::kRow && value.type() == VariantType::kObject)
    return ShredObject(node, value.members());
  if (kind == TypeKind::kArray && value.type() == VariantType::kArray) {
    const VariantMembers elements = value.members();
    const int64_t bytes = std::ssize(elements) * node.members[0].slot_bytes;
    if (element_bytes_ + bytes <= kMaxElementBytes) {
      element_bytes_ += bytes;
      return ShredArray(node, elements);
    }
  }
  if (!FitsTypedColumn(value, *node.shape)) return node.AppendUntyped(value.raw());
  ARROW_RETURN_NOT_OK(node.group->Append());
  ARROW_RETURN_NOT_OK(node.binary->AppendNull());
  return AppendTypedScalar(*node.typed, kind, value);
}

Status VariantShredder::ShredObject(Node& node, const VariantMembers& fields) {
  bool has_leftover = false;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (Node* field = node.FieldNamed(fields.key(i))) {
      field->pending = fields.value(i);
      continue;
    }
    if (!std::exchange(has_leftover, true)) {
      leftover_.ResetValue();
      leftover_.StartObject();
    }
    leftover_.KeyId(fields.key_id(i));
    leftover_.AppendRaw(fields.value(i).raw());
  }
  ARROW_RETURN_NOT_OK(node.group->Append());
  if (has_leftover) {
    leftover_.End();
    ARROW_ASSIGN_OR_RAISE(const std::string_view bytes, leftover_.FinishValue());
    ARROW_RETURN_NOT_OK(node.binary->Append(bytes));
  } else {
    ARROW_RETURN_NOT_OK(node.binary->AppendNull());
  }
  ARROW_RETURN_NOT_OK(static_cast<arrow::StructBuilder*>(node.typed)->Append());
  for (Node& field : node.members) {
    const std::optional<VariantView> value = std::exchange(field.pending, std::nullopt);
    ARROW_RETURN_NOT_OK(value ? Shred(field, *value) : field.AppendUntyped(std::nullopt));
  }
  return Status::OK();
}

Status VariantShredder::ShredArray(Node& node, const VariantMembers& elements) {
  ARROW_RETURN_NOT_OK(node.group->Append());
  ARROW_RETURN_NOT_OK(node.binary->AppendNull());
  ARROW_RETURN_NOT_OK(static_cast<arrow::ListBuilder*>(node.typed)->Append());
  for (size_t i = 0; i < elements.size(); ++i)
    ARROW_RETURN_NOT_OK(Shred(node.members[0], elements.value(i)));
  return Status::OK();
}

}  // namespace headrace
