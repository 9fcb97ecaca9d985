#include "format/variant/assembler.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/extension_type.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "columns/variant_builder.h"
#include "columns/variant_encoding.h"
#include "format/variant/layout.h"
#include "types/arrow_mapping.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

using BinaryArrayPtr = std::shared_ptr<arrow::BinaryArray>;

Status BadShredding(std::string_view fault) {
  return Error(ErrorKind::kCorruptTable, "a shredded VARIANT is damaged: {}", fault);
}

// Null if the group has no such field.
Result<BinaryArrayPtr> BinaryFieldOf(const arrow::StructArray& group, const char* name) {
  ArrayPtr field = group.GetFieldByName(name);
  if (!field) return nullptr;
  ARROW_ASSIGN_OR_RAISE(field, ToPlainLayout(field, kMaxArrayBytes));
  if (field->type_id() != arrow::Type::BINARY)
    return BadShredding(Format("its `{}` is {}", name, field->type()->ToString()));
  return std::static_pointer_cast<arrow::BinaryArray>(field);
}

// Only a UUID keeps its fixed size. pypaimon writes other sizes for a BINARY(n).
Result<ArrayPtr> PlainTypedValues(ArrayPtr typed) {
  constexpr int kUuidBytes = 16;
  if (typed->type_id() == arrow::Type::EXTENSION)
    typed = static_cast<const arrow::ExtensionArray&>(*typed).storage();
  if (typed->type()->Equals(arrow::FixedSizeBinaryType(kUuidBytes))) return typed;
  return ToPlainLayout(typed, kMaxArrayBytes);
}

// The specification has only microseconds and nanoseconds, but Java and pypaimon write a time in
// the unit of its given type. Java decodes no nanoseconds, so they are used only where needed.
Status AppendTicks(VariantBuilder& out, int64_t ticks, arrow::TimeUnit::type unit,
                   VariantType of_micros, std::optional<VariantType> of_nanos) {
  if (unit == arrow::TimeUnit::NANO && ticks % 1000 != 0) {
    if (!of_nanos) return BadShredding("a time has nanoseconds");
    out.AppendInteger(*of_nanos, ticks);
    return Status::OK();
  }
  int64_t micros = unit == arrow::TimeUnit::NANO ? ticks / 1000 : ticks;
  for (int finer = unit; finer < arrow::TimeUnit::MICRO; ++finer) {
    if (__builtin_mul_overflow(micros, 1000, &micros))
      return BadShredding("a timestamp is out of range");
  }
  out.AppendInteger(of_micros, micros);
  return Status::OK();
}

Status AppendStoredScalar(VariantBuilder& out, const arrow::Array& column, int64_t row) {
  const auto number = [&]<typename T>(T /*of_type*/) {
    return column.data()->GetValues<T>(1)[row];
  };
  const auto bytes = [&] { return static_cast<const arrow::BinaryArray&>(column).GetView(row); };
  const arrow::DataType& type = *column.data()->type;
  switch (type.id()) {
    case arrow::Type::BOOL:
      out.AppendBoolean(static_cast<const arrow::BooleanArray&>(column).Value(row));
      break;
    case arrow::Type::INT8:
      out.AppendInteger(number(int8_t{}));
      break;
    case arrow::Type::INT16:
      out.AppendInteger(number(int16_t{}));
      break;
    case arrow::Type::INT32:
      out.AppendInteger(number(int32_t{}));
      break;
    case arrow::Type::INT64:
      out.AppendInteger(number(int64_t{}));
      break;
    case arrow::Type::FLOAT:
      out.AppendFloat(number(float{}));
      break;
    case arrow::Type::DOUBLE:
      out.AppendDouble(number(double{}));
      break;
    case arrow::Type::DECIMAL128:
      out.AppendDecimal(
          LoadBytes<Int128>(static_cast<const arrow::Decimal128Array&>(column).GetValue(row)),
          static_cast<const arrow::DecimalType&>(type).scale());
      break;
    case arrow::Type::DATE32:
      out.AppendInteger(VariantType::kDate, number(int32_t{}));
      break;
    case arrow::Type::TIME32:
    case arrow::Type::TIME64:
      return AppendTicks(out,
                         type.id() == arrow::Type::TIME32 ? number(int32_t{}) : number(int64_t{}),
                         static_cast<const arrow::TimeType&>(type).unit(), VariantType::kTime, {});
    case arrow::Type::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      const bool is_zoned = !timestamp.timezone().empty();
      return AppendTicks(out, number(int64_t{}), timestamp.unit(),
                         is_zoned ? VariantType::kTimestamp : VariantType::kTimestampNtz,
                         is_zoned ? VariantType::kTimestampNanos : VariantType::kTimestampNtzNanos);
    }
    case arrow::Type::STRING:
      if (!IsUtf8(bytes())) return BadShredding("a string is not UTF-8");
      out.AppendString(bytes());
      break;
    case arrow::Type::BINARY:
      out.AppendBinary(bytes());
      break;
    case arrow::Type::FIXED_SIZE_BINARY:
      out.AppendUuid(static_cast<const arrow::FixedSizeBinaryArray&>(column).GetView(row));
      break;
    default:
      return BadShredding(Format("a `typed_value` is {}", type.ToString()));
  }
  return Status::OK();
}

// One pair of `value` and `typed_value`, of which a file may leave out either.
struct StoredPair {
  bool HasBinary(int64_t row) const { return binary && binary->IsValid(row); }
  bool HasTyped(int64_t row) const { return typed && typed->IsValid(row); }
  bool IsMissing(int64_t row) const {
    return group->IsNull(row) || (!HasTyped(row) && !HasBinary(row));
  }

  ArrayPtr group;
  BinaryArrayPtr binary = nullptr;
  ArrayPtr typed = nullptr;
  // The element of an array, or the fields of an object in the order of their keys.
  std::vector<StoredPair> members = {};
  std::string_view key = {};
  const std::optional<size_t>* key_id = nullptr;  // In the metadata of the current row.
};

class VariantAssembler {
 public:
  Result<StoredPair> Bind(const ArrayPtr& array, bool is_root) {
    if (array->type_id() != arrow::Type::STRUCT)
      return BadShredding("a field or element is no group of `value` and `typed_value`");
    const auto& group = static_cast<const arrow::StructArray&>(*array);
    StoredPair pair = {array};
    ARROW_ASSIGN_OR_RAISE(pair.binary, BinaryFieldOf(group, kVariantValueField));
    pair.typed = group.GetFieldByName(kVariantTypedField);
    if (group.num_fields() != (is_root ? 1 : 0) + (pair.binary ? 1 : 0) + (pair.typed ? 1 : 0))
      return BadShredding("a group has other fields than `value` and `typed_value`");
    if (!pair.typed) return pair;
    ARROW_ASSIGN_OR_RAISE(pair.typed, PlainTypedValues(pair.typed));
    if (pair.typed->type_id() == arrow::Type::LIST) {
      const ArrayPtr elements = static_cast<const arrow::ListArray&>(*pair.typed).values();
      ARROW_ASSIGN_OR_RAISE(pair.members.emplace_back(), Bind(elements, /*is_root=*/false));
    } else if (pair.typed->type_id() == arrow::Type::STRUCT) {
      ARROW_RETURN_NOT_OK(BindFields(pair));
    }
    return pair;
  }

  // The bytes are valid until the next call.
  Result<std::string_view> Assemble(const StoredPair& root, int64_t row,
                                    std::string_view metadata) {
    if (!keys_ || metadata != metadata_) ARROW_RETURN_NOT_OK(UseMetadata(metadata));
    out_.ResetValue();
    ARROW_RETURN_NOT_OK(AppendPair(root, row));
    const Result<std::string_view> value = out_.FinishValue();
    return value.ok() ? value : BadShredding(value.status().message());
  }

 private:
  Status BindFields(StoredPair& object) {
    const auto& fields = static_cast<const arrow::StructArray&>(*object.typed);
    for (int i = 0; i < fields.num_fields(); ++i) {
      ARROW_ASSIGN_OR_RAISE(StoredPair field, Bind(fields.field(i), /*is_root=*/false));
      field.key = fields.type()->field(i)->name();
      field.key_id = &key_ids_[field.key];
      object.members.push_back(std::move(field));
    }
    std::ranges::sort(object.members, {}, &StoredPair::key);
    return Status::OK();
  }

  Status UseMetadata(std::string_view metadata) {
    if (const Status status = CheckVariantMetadata(metadata); !status.ok())
      return BadShredding(status.message());
    metadata_ = metadata;
    const VariantMetadata& keys = keys_.emplace(metadata);
    out_.Reset(keys);
    for (std::optional<size_t>* id : found_ids_) id->reset();
    found_ids_.clear();
    for (size_t id = 0; id < keys.size(); ++id) {
      const auto shredded = key_ids_.find(keys.key(id));
      if (shredded == key_ids_.end()) continue;
      shredded->second = id;
      found_ids_.push_back(&shredded->second);
    }
    return Status::OK();
  }

  Result<std::string_view> CheckedBinary(const StoredPair& pair, int64_t row) const {
    const std::string_view value = pair.binary->GetView(row);
    const Status status = CheckVariantPart(value, metadata_);
    if (!status.ok()) return BadShredding(status.message());
    return value;
  }

  Status AppendPair(const StoredPair& pair, int64_t row) {
    // The specification takes a missing value for the variant null, except in an object.
    if (pair.IsMissing(row)) {
      out_.AppendNull();
      return Status::OK();
    }
    if (!pair.HasTyped(row)) {
      ARROW_ASSIGN_OR_RAISE(const std::string_view value, CheckedBinary(pair, row));
      out_.AppendRaw(value);
      return Status::OK();
    }
    if (pair.typed->type_id() == arrow::Type::STRUCT) return AppendObject(pair, row);
    if (pair.HasBinary(row))
      return BadShredding("a value that is no object is in both `value` and `typed_value`");
    if (pair.typed->type_id() != arrow::Type::LIST)
      return AppendStoredScalar(out_, *pair.typed, row);
    const auto& lists = static_cast<const arrow::ListArray&>(*pair.typed);
    out_.StartArray();
    for (int64_t i = lists.value_offset(row); i < lists.value_offset(row + 1); ++i)
      ARROW_RETURN_NOT_OK(AppendPair(pair.members[0], i));
    out_.End();
    return Status::OK();
  }

  Status AppendObject(const StoredPair& object, int64_t row) {
    out_.StartObject();
    for (const StoredPair& field : object.members) {
      if (field.IsMissing(row)) continue;
      const std::optional<size_t>& id = *field.key_id;
      if (!id) return BadShredding(Format("its metadata lacks the key {}", Quote(field.key)));
      out_.KeyId(*id);
      ARROW_RETURN_NOT_OK(AppendPair(field, row));
    }
    if (object.HasBinary(row)) ARROW_RETURN_NOT_OK(AppendLeftover(object, row));
    out_.End();
    return Status::OK();
  }

  Status AppendLeftover(const StoredPair& object, int64_t row) {
    ARROW_ASSIGN_OR_RAISE(const std::string_view bytes, CheckedBinary(object, row));
    const VariantView leftover(bytes, keys_.value());
    if (leftover.type() != VariantType::kObject)
      return BadShredding("the `value` beside an object's fields is no object");
    const VariantMembers fields = leftover.members();
    for (size_t i = 0; i < fields.size(); ++i) {
      if (std::ranges::binary_search(object.members, fields.key(i), {}, &StoredPair::key))
        return BadShredding(Format("the shredded field {} is in `value`", Quote(fields.key(i))));
      out_.KeyId(fields.key_id(i));
      out_.AppendRaw(fields.value(i).raw());
    }
    return Status::OK();
  }

  VariantBuilder out_;
  std::string_view metadata_;
  std::optional<VariantMetadata> keys_;
  std::unordered_map<std::string_view, std::optional<size_t>> key_ids_;  // Of all shredded keys.
  std::vector<std::optional<size_t>*> found_ids_;
};

}  // namespace

Result<ArrayPtr> AssembleVariants(const arrow::StructArray& stored, const arrow::Array& visible) {
  ARROW_ASSIGN_OR_RAISE(const BinaryArrayPtr metadata,
                        BinaryFieldOf(stored, kVariantMetadataField));
  if (!metadata) return BadShredding("it has no `metadata`");
  VariantAssembler assembler;
  ARROW_ASSIGN_OR_RAISE(const StoredPair root,
                        assembler.Bind(arrow::MakeArray(stored.data()), /*is_root=*/true));
  arrow::BinaryBuilder values(DataPool());
  arrow::BinaryBuilder keys(DataPool());
  for (int64_t row = 0; row < stored.length(); ++row) {
    if (visible.IsNull(row)) {
      ARROW_RETURN_NOT_OK(values.AppendEmptyValue() & keys.AppendEmptyValue());
      continue;
    }
    if (metadata->IsNull(row)) return BadShredding("its `metadata` is null");
    // A variant that is stored whole is given as it is, like one in a file that is not shredded.
    const bool is_whole = !root.HasTyped(row) && root.HasBinary(row);
    ARROW_ASSIGN_OR_RAISE(const std::string_view value,
                          is_whole ? root.binary->GetView(row)
                                   : assembler.Assemble(root, row, metadata->GetView(row)));
    ARROW_RETURN_NOT_OK(values.Append(value) & keys.Append(metadata->GetView(row)));
  }
  std::vector<ArrayPtr> parts(2);
  ARROW_RETURN_NOT_OK(values.Finish(parts.data()) & keys.Finish(&parts[1]));
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityFromZero(stored));
  return arrow::StructArray::Make(parts, ToArrowType(BinaryShape())->fields(), std::move(validity));
}

}  // namespace headrace
