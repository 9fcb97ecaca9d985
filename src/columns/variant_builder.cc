#include "columns/variant_builder.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "columns/variant_encoding.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

size_t UnsignedByteCount(size_t number) { return (std::bit_width(number | 1) + 7) / 8; }

void AppendPacked(std::string& out, size_t number, size_t width) {
  for (size_t i = 0; i < width; ++i) out += static_cast<char>(number >> (8 * i));
}

Status NotOneVariant() {
  return Error(ErrorKind::kInvalidState,
               "a variant is one value, with a key for each field and an end for each start");
}

size_t MetadataWidth(size_t key_count, size_t key_bytes) {
  return UnsignedByteCount(std::max(key_count, key_bytes));
}

// The encoding orders fields as UTF-8. Spark 4.0 and Paimon up to 2.0 scan a small object, but
// search one of this many fields in the order of UTF-16, and would miss a field that is not in its
// place. Paimon 2.1 searches in both orders.
constexpr size_t kFieldsThatJavaSearches = 32;

// In UTF-16 the characters from U+E000 to U+FFFF, which start with 0xEE or 0xEF, come last.
bool PrecedesInUtf16(std::string_view first, std::string_view second) {
  const auto [left, right] = std::ranges::mismatch(first, second);
  if (left == first.end() || right == second.end()) return right != second.end();
  const auto rank = [](uint8_t byte) { return byte == 0xEE || byte == 0xEF ? byte + 16 : byte; };
  return rank(*left) < rank(*right);
}

}  // namespace

void VariantBuilder::Reset() {
  dictionary_.Clear();
  ResetValue();
}

void VariantBuilder::Reset(const VariantMetadata& metadata) {
  Reset();
  for (size_t id = 0; id < metadata.size(); ++id) dictionary_.Add(metadata.key(id));
}

void VariantBuilder::ResetValue() {
  status_ = Status::OK();
  value_count_ = 0;
  next_key_id_.reset();
  scalars_.clear();
  header_bytes_.clear();
  headers_.clear();
  open_.clear();
  members_.clear();
}

// Each member of an open container will take at least a byte for its offset.
bool VariantBuilder::BeginValue(size_t value_bytes) {
  if (!status_.ok()) return false;
  const std::optional<uint32_t> key_id = std::exchange(next_key_id_, std::nullopt);
  if (open_.empty() ? value_count_ > 0 : open_.back().is_object != key_id.has_value()) {
    status_ = NotOneVariant();
  } else if (size_bytes() + members_.size() + value_bytes > kMaxVariantBytes) {
    status_ = VariantTooLarge();
  } else if (++value_count_ > max_values_) {
    status_ = Error(ErrorKind::kInvalidData, "a VARIANT has more than {} values", max_values_);
  } else if (!open_.empty()) {
    const auto offset = static_cast<uint32_t>(size_bytes() - open_.back().start);
    members_.push_back({key_id.value_or(0), offset});
  }
  return status_.ok();
}

void VariantBuilder::AppendPrimitive(VariantType type, std::string_view fixed,
                                     std::string_view rest) {
  if (!BeginValue(1 + fixed.size() + rest.size())) return;
  scalars_ += static_cast<char>(static_cast<uint8_t>(type) << 2);
  scalars_ += fixed;
  scalars_ += rest;
}

void VariantBuilder::AppendNull() { AppendPrimitive(VariantType::kNull, {}); }

void VariantBuilder::AppendBoolean(bool value) {
  const uint8_t type = value ? static_cast<uint8_t>(VariantType::kBoolean) : variant_layout::kFalse;
  if (BeginValue(1)) scalars_ += static_cast<char>(type << 2);
}

void VariantBuilder::AppendInteger(int64_t value) {
  const auto doublings = std::bit_width(static_cast<unsigned>(SignedByteCount(value) - 1));
  AppendInteger(static_cast<VariantType>(static_cast<unsigned>(VariantType::kInt8) + doublings),
                value);
}

void VariantBuilder::AppendInteger(VariantType type, int64_t value) {
  const size_t width = variant_layout::kPrimitiveBytes[static_cast<size_t>(type)];
  AppendPrimitive(type, BytesOf(value).substr(0, width));
}

void VariantBuilder::AppendFloat(float value) {
  AppendPrimitive(VariantType::kFloat, BytesOf(value));
}

void VariantBuilder::AppendDouble(double value) {
  AppendPrimitive(VariantType::kDouble, BytesOf(value));
}

void VariantBuilder::AppendDecimal(Int128 unscaled, int scale) {
  const auto fits = [&](int digits) {
    const Int128 limit = PowerOfTen(digits);
    return scale >= 0 && scale <= digits && unscaled > -limit && unscaled < limit;
  };
  const auto scale_byte = static_cast<uint8_t>(scale);
  if (fits(9)) {
    AppendPrimitive(VariantType::kDecimal4, BytesOf(scale_byte), BytesOf(unscaled).substr(0, 4));
  } else if (fits(18)) {
    AppendPrimitive(VariantType::kDecimal8, BytesOf(scale_byte), BytesOf(unscaled).substr(0, 8));
  } else if (fits(kMaxDecimalPrecision)) {
    AppendPrimitive(VariantType::kDecimal16, BytesOf(scale_byte), BytesOf(unscaled));
  } else if (status_.ok()) {
    status_ = Error(ErrorKind::kInvalidData, "a decimal in a VARIANT has at most {} digits",
                    kMaxDecimalPrecision);
  }
}

void VariantBuilder::AppendString(std::string_view text) {
  if (text.size() > variant_layout::kMaxShortStringBytes) {
    AppendPrimitive(VariantType::kString, BytesOf(static_cast<uint32_t>(text.size())), text);
  } else if (BeginValue(1 + text.size())) {
    scalars_ += static_cast<char>((text.size() << 2) | variant_layout::kShortString);
    scalars_ += text;
  }
}

void VariantBuilder::AppendBinary(std::string_view bytes) {
  AppendPrimitive(VariantType::kBinary, BytesOf(static_cast<uint32_t>(bytes.size())), bytes);
}

void VariantBuilder::AppendUuid(std::string_view bytes) {
  AppendPrimitive(VariantType::kUuid, bytes);
}

void VariantBuilder::AppendRaw(std::string_view value) {
  if (BeginValue(value.size())) scalars_ += value;
}

void VariantBuilder::Append(const VariantView& value) {
  const bool is_object = value.type() == VariantType::kObject;
  if (!is_object && value.type() != VariantType::kArray) {
    AppendRaw(value.raw());
    return;
  }
  Start(is_object);
  const VariantMembers members = value.members();
  for (size_t i = 0; i < members.size() && status_.ok(); ++i) {
    if (is_object) Key(members.key(i));
    Append(members.value(i));
  }
  End();
}

void VariantBuilder::Start(bool is_object) {
  if (status_.ok() && open_.size() == kMaxVariantDepth) status_ = VariantTooDeep();
  if (!BeginValue(0)) return;
  open_.push_back({is_object, headers_.size(), members_.size(), size_bytes()});
  headers_.push_back({static_cast<uint32_t>(scalars_.size()), 0, 0});
}

void VariantBuilder::Key(std::string_view key) {
  if (status_.ok() && key.size() > kMaxVariantBytes) status_ = VariantTooLarge();
  if (!status_.ok()) return;
  next_key_id_ = dictionary_.FindOrAdd(key);
  const size_t width = MetadataWidth(dictionary_.size(), dictionary_.key_bytes());
  if (1 + ((dictionary_.size() + 2) * width) + dictionary_.key_bytes() > kMaxVariantBytes)
    status_ = VariantTooLarge();
}

void VariantBuilder::SortFields(size_t first_member) {
  const std::span<Member> fields = std::span(members_).subspan(first_member);
  const auto key_of = [&](const Member& field) { return dictionary_.key(field.key_id); };
  if (fields.size() < kFieldsThatJavaSearches) {
    std::ranges::sort(fields, {}, key_of);
  } else {
    std::ranges::sort(fields, PrecedesInUtf16, key_of);
  }
  const auto repeated = std::ranges::adjacent_find(fields, {}, key_of);
  if (repeated != fields.end()) {
    status_ =
        Error(ErrorKind::kInvalidData, "an object has the key {} twice", Quote(key_of(*repeated)));
  }
}

void VariantBuilder::End() {
  if (status_.ok() && (open_.empty() || next_key_id_)) status_ = NotOneVariant();
  if (!status_.ok()) return;
  const OpenContainer container = open_.back();
  open_.pop_back();
  const std::span<const Member> members = std::span(members_).subspan(container.first_member);
  const size_t values_bytes = size_bytes() - container.start;
  const size_t offset_width = UnsignedByteCount(values_bytes);
  const bool has_wide_count = members.size() > 255;
  size_t id_width = 0;
  size_t first_byte = variant_layout::kArray | (has_wide_count ? 16 : 0);
  if (container.is_object) {
    SortFields(container.first_member);
    id_width = 1;
    for (const Member& field : members)
      id_width = std::max(id_width, UnsignedByteCount(field.key_id));
    first_byte = variant_layout::kObject | ((id_width - 1) << 4) | (has_wide_count ? 64 : 0);
  }
  const size_t count_width = has_wide_count ? 4 : 1;
  const size_t header_size =
      1 + count_width + (members.size() * (id_width + offset_width)) + offset_width;
  if (status_.ok() && size_bytes() + header_size > kMaxVariantBytes) status_ = VariantTooLarge();
  if (!status_.ok()) return;

  Header& header = headers_[container.header_index];
  header.start_in_headers = static_cast<uint32_t>(header_bytes_.size());
  header.size_bytes = static_cast<uint32_t>(header_size);
  header_bytes_ += static_cast<char>(first_byte | ((offset_width - 1) << 2));
  AppendPacked(header_bytes_, members.size(), count_width);
  for (const Member& member : members) AppendPacked(header_bytes_, member.key_id, id_width);
  for (const Member& member : members) AppendPacked(header_bytes_, member.offset, offset_width);
  AppendPacked(header_bytes_, values_bytes, offset_width);
  members_.resize(container.first_member);
}

Result<std::string_view> VariantBuilder::FinishValue() {
  ARROW_RETURN_NOT_OK(status_);
  if (value_count_ == 0 || !open_.empty()) return NotOneVariant();
  if (headers_.empty()) return std::string_view(scalars_);
  value_.clear();
  value_.reserve(size_bytes());
  size_t copied = 0;
  for (const Header& header : headers_) {
    value_.append(scalars_, copied, header.place_in_scalars - copied);
    value_.append(header_bytes_, header.start_in_headers, header.size_bytes);
    copied = header.place_in_scalars;
  }
  return std::string_view(value_.append(scalars_, copied));
}

std::string_view VariantBuilder::FinishMetadata() {
  constexpr size_t kVersion = 1;
  const size_t width = MetadataWidth(dictionary_.size(), dictionary_.key_bytes());
  metadata_.assign(1, static_cast<char>(kVersion | ((width - 1) << 6)));
  AppendPacked(metadata_, dictionary_.size(), width);
  size_t offset = 0;
  for (size_t id = 0; id < dictionary_.size(); offset += dictionary_.key(id++).size())
    AppendPacked(metadata_, offset, width);
  AppendPacked(metadata_, offset, width);
  for (size_t id = 0; id < dictionary_.size(); ++id) metadata_ += dictionary_.key(id);
  return metadata_;
}

}  // namespace headrace
