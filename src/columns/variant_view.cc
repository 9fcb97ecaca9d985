#include "columns/variant_view.h"

namespace headrace {
namespace {

// Takes from the front of `data`.
variant_layout::PackedNumbers SkipNumbers(const char*& data, size_t count, size_t width) {
  const std::string_view bytes(data, count * width);
  data += bytes.size();
  return {bytes, width};
}

Int128 LoadSigned(const char* data, size_t size_bytes) {
  switch (size_bytes) {
    case 1:
      return LoadBytes<int8_t>(data);
    case 2:
      return LoadBytes<int16_t>(data);
    case 4:
      return LoadBytes<int32_t>(data);
    case 8:
      return LoadBytes<int64_t>(data);
    default:
      return LoadBytes<Int128>(data);
  }
}

}  // namespace

VariantMetadata::VariantMetadata(std::string_view bytes) : keys_(bytes.data() + 1) {
  const size_t width = (static_cast<uint8_t>(bytes[0]) >> 6) + 1;
  size_ = SkipNumbers(keys_, 1, width)[0];
  offsets_ = SkipNumbers(keys_, size_ + 1, width);
}

VariantType VariantView::type() const {
  switch (header() & 3) {
    case variant_layout::kPrimitive:
      return boolean() ? static_cast<VariantType>(header() >> 2) : VariantType::kBoolean;
    case variant_layout::kShortString:
      return VariantType::kString;
    case variant_layout::kObject:
      return VariantType::kObject;
    default:
      return VariantType::kArray;
  }
}

std::string_view VariantView::raw() const {
  const auto through = [&](std::string_view last) {
    return std::string_view(data_, last.data() + last.size());
  };
  switch (type()) {
    case VariantType::kObject:
    case VariantType::kArray:
      return through(members().values_);
    case VariantType::kString:
    case VariantType::kBinary:
      return through(bytes());
    default:
      return {data_, 1 + variant_layout::kPrimitiveBytes[header() >> 2]};
  }
}

int64_t VariantView::integer() const {
  return static_cast<int64_t>(
      LoadSigned(data_ + 1, variant_layout::kPrimitiveBytes[header() >> 2]));
}

Int128 VariantView::unscaled() const {
  return LoadSigned(data_ + 2, variant_layout::kPrimitiveBytes[header() >> 2] - 1);
}

std::string_view VariantView::bytes() const {
  if ((header() & 3) == variant_layout::kShortString) return {data_ + 1, size_t{header()} >> 2};
  if (type() == VariantType::kUuid) return {data_ + 1, 16};
  return {data_ + 5, LoadBytes<uint32_t>(data_ + 1)};
}

VariantMembers VariantView::members() const { return {data_, *metadata_}; }

VariantMembers::VariantMembers(const char* data, const VariantMetadata& metadata)
    : metadata_(&metadata) {
  const variant_layout::MemberWidths widths(*data++);
  size_ = SkipNumbers(data, 1, widths.count)[0];
  ids_ = SkipNumbers(data, size_, widths.id);
  offsets_ = SkipNumbers(data, size_ + 1, widths.offset);
  values_ = {data, offsets_[size_]};
}

}  // namespace headrace
