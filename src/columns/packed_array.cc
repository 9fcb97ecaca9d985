#include "columns/packed_array.h"

#include <string>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/extension_type.h>
#include <arrow/util/bitmap_ops.h>

namespace headrace {
namespace {

class PackedExtension final : public arrow::ExtensionType {
 public:
  explicit PackedExtension(const ArrowTypePtr& value_type)
      : ExtensionType(arrow::struct_({arrow::field("values", value_type)})) {}

  std::string extension_name() const override { return "headrace.packed"; }
  bool ExtensionEquals(const ExtensionType& other) const override {
    return other.extension_name() == extension_name() &&
           other.storage_type()->Equals(storage_type());
  }
  ArrayPtr MakeArray(std::shared_ptr<arrow::ArrayData> data) const override {
    return std::make_shared<arrow::ExtensionArray>(data);
  }
  std::string Serialize() const override { return {}; }
  Result<ArrowTypePtr> Deserialize(ArrowTypePtr /*storage_type*/,
                                   const std::string& /*serialized*/) const override {
    return Status::NotImplemented("a packed array never leaves its writer");
  }
};

}  // namespace

ArrowTypePtr PackedType(const ArrowTypePtr& value_type) {
  return std::make_shared<PackedExtension>(value_type);
}

bool IsPacked(const arrow::ArrayData& array) {
  return array.type->id() == arrow::Type::EXTENSION &&
         dynamic_cast<const PackedExtension*>(array.type.get()) != nullptr;
}

std::shared_ptr<arrow::ArrayData> MakePacked(ArrowTypePtr type, int64_t length,
                                             std::shared_ptr<arrow::Buffer> validity,
                                             std::shared_ptr<arrow::ArrayData> values) {
  // Unlike ArrayData::Make, the constructor keeps a bitmap that has every bit set.
  const int64_t null_count = length - values->length;
  return std::make_shared<arrow::ArrayData>(std::move(type), length,
                                            arrow::BufferVector{std::move(validity)},
                                            arrow::ArrayDataVector{std::move(values)}, null_count);
}

int64_t PackedValuesBefore(const arrow::ArrayData& packed, int64_t position) {
  if (position == 0 || packed.null_count == packed.length) return 0;
  if (position == packed.length) return packed.child_data[0]->length;
  return arrow::internal::CountSetBits(packed.buffers[0]->data(), 0, position);
}

}  // namespace headrace
