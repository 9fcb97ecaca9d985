#include "format/orc/protobuf.h"

#include <bit>
#include <ranges>

#include "base/bytes.h"
#include "encoding/varint.h"
#include "format/orc/spec.h"

namespace headrace {
namespace {

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };

}  // namespace

void ProtoWriter::Put(uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
  bytes_ += static_cast<char>(value);
}

ProtoWriter& ProtoWriter::Number(int field, uint64_t value) {
  Put((field << 3) | kVarint);
  Put(value);
  return *this;
}

ProtoWriter& ProtoWriter::Signed(int field, int64_t value) { return Number(field, ZigZag(value)); }

ProtoWriter& ProtoWriter::Double(int field, double value) {
  Put((field << 3) | kFixed64);
  bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  return *this;
}

ProtoWriter& ProtoWriter::Bytes(int field, std::string_view value) {
  Put((field << 3) | kSized);
  Put(value.size());
  bytes_ += value;
  return *this;
}

ProtoWriter& ProtoWriter::Packed(int field, std::span<const uint64_t> values) {
  ProtoWriter packed;
  for (const uint64_t value : values) packed.Put(value);
  return values.empty() ? *this : Message(field, packed);
}

Result<ProtoMessage> ProtoMessage::Parse(std::string_view bytes) {
  // Far more than the stripes or columns of any file, and little enough to hold.
  constexpr size_t kMaxFieldCount = size_t{1} << 22;
  ProtoMessage message;
  while (!bytes.empty()) {
    const uint64_t key = TakeVarint(bytes).value_or(0);
    const uint64_t wire = key & 7;
    std::optional<uint64_t> number;
    if (wire == kVarint || wire == kSized) number = TakeVarint(bytes);
    if (wire == kFixed64 || wire == kFixed32) number = wire == kFixed64 ? 8 : 4;
    if (key < 8 || !number || (wire != kVarint && *number > bytes.size()) ||
        message.fields_.size() == kMaxFieldCount) {
      return DamagedOrc();
    }
    Field& field = message.fields_.emplace_back(Field{key >> 3, *number, std::nullopt});
    if (wire == kVarint) continue;
    if (wire == kSized) field.bytes = bytes.substr(0, *number);
    if (wire == kFixed64) field.number = LoadBytes<uint64_t>(bytes.data());
    bytes.remove_prefix(*number);
  }
  return message;
}

std::optional<uint64_t> ProtoMessage::Number(int field) const {
  std::optional<uint64_t> last;
  for (const Field& entry : fields_) {
    if (std::cmp_equal(entry.id, field) && !entry.bytes) last = entry.number;
  }
  return last;
}

std::optional<std::string_view> ProtoMessage::Bytes(int field) const {
  const std::vector<std::string_view> all = AllBytes(field);
  return all.empty() ? std::nullopt : std::optional(all.back());
}

std::vector<std::string_view> ProtoMessage::AllBytes(int field) const {
  std::vector<std::string_view> all;
  for (const Field& entry : fields_) {
    if (std::cmp_equal(entry.id, field) && entry.bytes) all.push_back(*entry.bytes);
  }
  return all;
}

Result<std::vector<uint64_t>> ProtoMessage::AllNumbers(int field) const {
  std::vector<uint64_t> all;
  for (const Field& entry : fields_) {
    if (std::cmp_not_equal(entry.id, field)) continue;
    if (!entry.bytes) all.push_back(entry.number);
    for (std::string_view packed = entry.bytes.value_or(""); !packed.empty();) {
      const std::optional<uint64_t> number = TakeVarint(packed);
      if (!number) return DamagedOrc();
      all.push_back(*number);
    }
  }
  return all;
}

}  // namespace headrace
