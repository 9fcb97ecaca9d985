#include "columns/variant_column.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <arrow/array.h>
#include <arrow/util/bit_util.h>

#include "types/arrow_mapping.h"

namespace headrace {

void VariantColumn::Part::Append(std::string_view added) {
  bytes.Append(added.data(), added.size());
  offsets.Push(static_cast<int32_t>(bytes.size()));
}

ArrayPtr VariantColumn::Part::Finish(int64_t length) {
  return std::make_shared<arrow::BinaryArray>(length, offsets.Release(), bytes.Release());
}

void VariantColumn::AppendRow(const EncodedVariant& variant, bool is_valid) {
  if (length_ % 8 == 0) validity_.Push(0);
  arrow::bit_util::SetBitTo(validity_.data(), length_++, is_valid);
  values_.Append(variant.value);
  metadata_.Append(variant.metadata);
}

Status VariantColumn::Append(const EncodedVariant& variant) {
  if (std::cmp_greater(std::max(values_.bytes.size() + variant.value.size(),
                                metadata_.bytes.size() + variant.metadata.size()),
                       kMaxArrayBytes))
    return Status::CapacityError("large variants");
  AppendRow(variant, /*is_valid=*/true);
  return Status::OK();
}

void VariantColumn::AppendNull() { AppendRow({}, /*is_valid=*/false); }

ArrayPtr VariantColumn::Finish() {
  static const ArrowTypePtr kType = ToArrowType(*DataType::Parse("VARIANT"));
  const arrow::ArrayVector parts = {values_.Finish(length_), metadata_.Finish(length_)};
  return std::make_shared<arrow::StructArray>(kType, length_, parts, validity_.Release());
}

Result<ArrayPtr> VariantsOfJson(const arrow::StringArray& texts) {
  VariantEncoder encoder;
  VariantColumn column;
  for (int64_t row = 0; row < texts.length(); ++row) {
    if (texts.IsNull(row)) {
      column.AppendNull();
      continue;
    }
    encoder.AppendJson(texts.GetView(row));
    ARROW_ASSIGN_OR_RAISE(const EncodedVariant variant, encoder.Finish());
    ARROW_RETURN_NOT_OK(column.Append(variant));
  }
  return column.Finish();
}

}  // namespace headrace
