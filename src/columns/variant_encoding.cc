#include "columns/variant_encoding.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "columns/variant_layout.h"
#include "columns/variant_view.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

using variant_layout::PackedNumbers;

Status InvalidVariant(std::string_view fault) {
  return Error(ErrorKind::kInvalidData, "not a valid VARIANT: {}", fault);
}

Status CutOff() { return InvalidVariant("it is cut off, or an offset leads out of it"); }

// These take from the front of `rest`.
Result<std::string_view> TakeBytes(std::string_view& rest, size_t size) {
  if (size > rest.size()) return CutOff();
  return std::exchange(rest, rest.substr(size)).substr(0, size);
}

Result<PackedNumbers> TakeNumbers(std::string_view& rest, size_t count, size_t width) {
  ARROW_ASSIGN_OR_RAISE(const std::string_view bytes, TakeBytes(rest, count * width));
  return PackedNumbers{bytes, width};
}

Result<size_t> TakeNumber(std::string_view& rest, size_t width) {
  ARROW_ASSIGN_OR_RAISE(const PackedNumbers one, TakeNumbers(rest, 1, width));
  return one[0];
}

// The order is that of UTF-8, but older Java writers use that of UTF-16, in which the characters
// from U+E000 to U+FFFF come last.
bool MayPrecede(std::string_view first, std::string_view second) {
  // Only so many bytes are compared, since a small value can name the same long keys many times.
  constexpr size_t kComparedBytes = 256;
  first = first.substr(0, kComparedBytes);
  second = second.substr(0, kComparedBytes);
  const auto [left, right] = std::ranges::mismatch(first, second);
  if (right == second.end()) return left == first.end() && first.size() == kComparedBytes;
  if (left == first.end()) return true;
  const auto ours = static_cast<uint8_t>(*left);
  const auto theirs = static_cast<uint8_t>(*right);
  return ours < theirs || (ours >= 0xF0 && (theirs == 0xEE || theirs == 0xEF));
}

class VariantChecker {
 public:
  explicit VariantChecker(bool needs_ordered_fields = true)
      : needs_ordered_fields_(needs_ordered_fields) {}

  // Takes no longer for many keys than for few.
  Status FindKeys(std::string_view rest) {
    ARROW_ASSIGN_OR_RAISE(const size_t header, TakeNumber(rest, 1));
    if ((header & 15) != 1) return InvalidVariant("its metadata is not of version 1");
    const size_t width = (header >> 6) + 1;
    ARROW_ASSIGN_OR_RAISE(key_count_, TakeNumber(rest, width));
    ARROW_ASSIGN_OR_RAISE(key_offsets_, TakeNumbers(rest, key_count_ + 1, width));
    keys_ = rest;
    return Status::OK();
  }

  Status CheckMetadata(std::string_view metadata) {
    ARROW_RETURN_NOT_OK(FindKeys(metadata));
    if (key_offsets_[0] != 0 || key_offsets_[key_count_] != keys_.size())
      return InvalidVariant("the keys do not fill its metadata");
    const bool are_sorted = (metadata[0] & 16) != 0;
    for (size_t id = 0; id < key_count_; ++id) {
      if (key_offsets_[id + 1] < key_offsets_[id] || key_offsets_[id + 1] > keys_.size())
        return CutOff();
      if (!IsUtf8(KeyOf(id))) return InvalidVariant("a key is not UTF-8");
      if (are_sorted && id > 0 && !MayPrecede(KeyOf(id - 1), KeyOf(id)))
        return InvalidVariant("its metadata says that the keys are sorted, and they are not");
    }
    return Status::OK();
  }

  Status CheckValue(std::string_view rest) {
    unclaimed_bytes_ = rest.size();
    ARROW_RETURN_NOT_OK(TakeValue(rest, 0));
    return rest.empty() ? Status::OK() : InvalidVariant("it has bytes after its end");
  }

 private:
  std::string_view KeyOf(size_t id) const {
    return keys_.substr(key_offsets_[id], key_offsets_[id + 1] - key_offsets_[id]);
  }

  // Fields that shared their bytes could make a small value stand for an immense one.
  Status Claim(size_t size_bytes) {
    if (size_bytes > unclaimed_bytes_) return InvalidVariant("its values overlap");
    unclaimed_bytes_ -= size_bytes;
    return Status::OK();
  }

  Status TakeValue(std::string_view& rest, size_t depth) {
    ARROW_ASSIGN_OR_RAISE(const size_t header, TakeNumber(rest, 1));
    ARROW_RETURN_NOT_OK(Claim(1));
    const size_t details = header >> 2;
    switch (header & 3) {
      case variant_layout::kPrimitive:
        return TakePrimitive(rest, details);
      case variant_layout::kShortString:
        return TakeString(rest, details, /*is_text=*/true);
      default:
        return TakeMembers(rest, variant_layout::MemberWidths(header), depth);
    }
  }

  Status TakePrimitive(std::string_view& rest, size_t type) {
    if (type >= variant_layout::kPrimitiveBytes.size())
      return InvalidVariant(Format("the type {} is unknown", type));
    ARROW_ASSIGN_OR_RAISE(const std::string_view bytes,
                          TakeBytes(rest, variant_layout::kPrimitiveBytes[type]));
    ARROW_RETURN_NOT_OK(Claim(bytes.size()));
    const auto known = static_cast<VariantType>(type);
    if (known == VariantType::kBinary || known == VariantType::kString)
      return TakeString(rest, LoadBytes<uint32_t>(bytes.data()), known == VariantType::kString);
    if (IsDecimal(known) && static_cast<uint8_t>(bytes[0]) > kMaxDecimalPrecision)
      return InvalidVariant("a decimal's scale is out of range");
    if (known == VariantType::kTime && LoadBytes<uint64_t>(bytes.data()) > kMillisPerDay * 1000)
      return InvalidVariant("a time is not within a day");
    return Status::OK();
  }

  Status TakeString(std::string_view& rest, size_t size_bytes, bool is_text) {
    ARROW_ASSIGN_OR_RAISE(const std::string_view bytes, TakeBytes(rest, size_bytes));
    ARROW_RETURN_NOT_OK(Claim(size_bytes));
    return !is_text || IsUtf8(bytes) ? Status::OK() : InvalidVariant("a string is not UTF-8");
  }

  // An array is laid out as an object whose ids take no bytes. Only an object's values may lie in
  // any order.
  Status TakeMembers(std::string_view& rest, variant_layout::MemberWidths widths, size_t depth) {
    if (depth == kMaxVariantDepth) return VariantTooDeep();
    const size_t size_before = rest.size();
    ARROW_ASSIGN_OR_RAISE(const size_t count, TakeNumber(rest, widths.count));
    ARROW_ASSIGN_OR_RAISE(const PackedNumbers ids, TakeNumbers(rest, count, widths.id));
    ARROW_ASSIGN_OR_RAISE(const PackedNumbers offsets, TakeNumbers(rest, count + 1, widths.offset));
    ARROW_RETURN_NOT_OK(Claim(size_before - rest.size()));
    ARROW_ASSIGN_OR_RAISE(const std::string_view values, TakeBytes(rest, offsets[count]));
    const bool is_object = widths.id > 0;
    if (is_object) ARROW_RETURN_NOT_OK(CheckKeys(ids, count));
    for (size_t i = 0; i < count; ++i) {
      const size_t end = is_object ? values.size() : offsets[i + 1];
      if (offsets[i] > end || end > values.size()) return CutOff();
      std::string_view member = values.substr(offsets[i], end - offsets[i]);
      ARROW_RETURN_NOT_OK(TakeValue(member, depth + 1));
    }
    return Status::OK();
  }

  // Readers find a field by binary search.
  Status CheckKeys(const PackedNumbers& ids, size_t count) const {
    for (size_t i = 0; i < count; ++i) {
      if (ids[i] >= key_count_) return InvalidVariant("a field's key is not in its metadata");
      if (i > 0 && needs_ordered_fields_ &&
          (ids[i - 1] == ids[i] || !MayPrecede(KeyOf(ids[i - 1]), KeyOf(ids[i]))))
        return InvalidVariant("an object's keys are repeated or out of order");
    }
    return Status::OK();
  }

  bool needs_ordered_fields_;
  size_t key_count_ = 0;
  PackedNumbers key_offsets_;
  std::string_view keys_;
  size_t unclaimed_bytes_ = 0;
};

}  // namespace

Status VariantTooLarge() {
  return InvalidVariant(Format("it is larger than {} MiB", kMaxVariantBytes >> 20));
}

Status VariantTooDeep() {
  return InvalidVariant(Format("it nests more than {} deep", kMaxVariantDepth));
}

Status CheckVariant(std::string_view value, std::string_view metadata) {
  if (std::max(value.size(), metadata.size()) > kMaxVariantBytes) return VariantTooLarge();
  VariantChecker checker;
  ARROW_RETURN_NOT_OK(checker.CheckMetadata(metadata));
  return checker.CheckValue(value);
}

Status CheckVariantMetadata(std::string_view metadata) {
  if (metadata.size() > kMaxVariantBytes) return VariantTooLarge();
  return VariantChecker().CheckMetadata(metadata);
}

Status CheckVariantPart(std::string_view value, std::string_view metadata) {
  VariantChecker checker(/*needs_ordered_fields=*/false);
  ARROW_RETURN_NOT_OK(checker.FindKeys(metadata));
  return checker.CheckValue(value);
}

}  // namespace headrace
