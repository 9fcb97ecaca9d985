// Roaring64Bitmap stores an adaptive radix tree over the high six bytes of its numbers, and then
// the containers of their low 16 bits. Numbers are little-endian, but for the keys of the tree.
//
//   bitmap     u8 0, if it is empty
//              u8 1, u64 count of leaves, root node,
//              u32 count of slot arrays (1 below 2^31 slots), u8 mark, u32 count of slots, slots,
//              u64 count of containers, u32 last array in use, u32 last slot in use
//   node       u8 type, u16 count of children, u8 length of prefix, prefix, body,
//              and the children in the order of their key bytes
//   body       type 0: u32 with up to 4 key bytes, the first of them highest
//              type 1: 2 u64 with up to 16 key bytes, likewise
//              type 2: 32 u64 with a byte for each key byte, likewise: its child's place below 48,
//                      or FF
//              type 3: 4 u64 with a bit for each key byte, the first of them lowest
//              type 4, a leaf: the six bytes of its key, u64 slot of its container
//   slot       u8 0, if it is free
//              u8 1, u8 type, u32 cardinality, container as in the portable format
#include "encoding/bitmap64.h"

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "encoding/byte_cursor.h"

namespace headrace {
namespace {

enum class TreeNode : uint8_t { kOf4, kOf16, kOf48, kOf256, kLeaf };
enum class ContainerType : uint8_t { kRuns, kBits, kList };

constexpr size_t kTreeKeyBytes = 6;
constexpr uint8_t kNoChild = 0xFF;
constexpr uint8_t kSlotArrayMark = 0xFE;
constexpr size_t kBitsContainerBytes = 8192;

// Where the byte at `index` lies among little-endian words whose first byte is their highest.
template <typename Word>
size_t PlaceInWords(size_t index) {
  return index ^ (sizeof(Word) - 1);
}

template <typename Number>
void AppendLittleEndian(std::string& out, Number number) {
  out.append(BytesOf(number));
}

// A portable bitmap with just that container, so that Bitmap checks and decodes it.
std::string AsPortableBitmap(bool is_runs, uint32_t cardinality, std::string_view container) {
  std::string bytes;
  AppendLittleEndian(bytes, Bitmap::kCookieWithRuns);
  AppendLittleEndian<uint8_t>(bytes, is_runs ? 1 : 0);
  AppendLittleEndian<uint16_t>(bytes, 0);
  AppendLittleEndian(bytes, static_cast<uint16_t>(cardinality - 1));
  return bytes.append(container);
}

class Bitmap64Decoder {
 public:
  explicit Bitmap64Decoder(std::string_view bytes) : bytes_(bytes) {}

  /// Returns the bytes that follow the bitmap, or nothing if it is not sound.
  std::optional<std::string_view> Decode(std::map<uint64_t, Bitmap>& containers) {
    const auto tag = bytes_.Next<uint8_t>();
    bytes_.Require(tag <= 1);
    if (tag == 1) {
      bytes_.Require(bytes_.Next<uint64_t>() > 0);
      ReadNode("");
      std::map<uint64_t, Bitmap> slots = ReadSlots();
      for (const auto& [key, slot] : leaves_) {
        auto found = slots.extract(slot);
        if (!found) return std::nullopt;
        if (!found.mapped().empty()) containers.emplace(key, std::move(found.mapped()));
      }
    }
    return bytes_.rest();
  }

 private:
  // `path` is how every key beneath the node starts. It grows at each level, which bounds the
  // depth.
  void ReadNode(std::string path) {
    const auto type = static_cast<TreeNode>(bytes_.Next<uint8_t>());
    const auto child_count = bytes_.Next<uint16_t>();
    const std::string_view prefix = bytes_.Take(bytes_.Next<uint8_t>());
    if (type == TreeNode::kLeaf) {
      const std::string_view key = bytes_.Take(kTreeKeyBytes);
      bytes_.Require(key.starts_with(path));
      uint64_t high_bits = 0;
      for (const char byte : key) high_bits = (high_bits << 8) | static_cast<uint8_t>(byte);
      leaves_.emplace_back(high_bits, bytes_.Next<uint64_t>());
      return;
    }
    path.append(prefix);
    const std::vector<uint8_t> key_bytes = ReadKeyBytes(type, child_count);
    bytes_.Require(path.size() < kTreeKeyBytes && child_count > 0 &&
                   key_bytes.size() == child_count &&
                   std::ranges::adjacent_find(key_bytes, std::greater_equal()) == key_bytes.end());
    for (size_t i = 0; i < key_bytes.size() && bytes_.is_sound(); ++i)
      ReadNode(path + static_cast<char>(key_bytes[i]));
  }

  std::vector<uint8_t> ReadKeyBytes(TreeNode type, size_t count) {
    std::vector<uint8_t> key_bytes;
    if (type == TreeNode::kOf4 || type == TreeNode::kOf16) {
      const bool is_small = type == TreeNode::kOf4;
      const std::string_view body = bytes_.Take(is_small ? 4 : 16);
      for (size_t i = 0; i < std::min(count, body.size()); ++i)
        key_bytes.push_back(body[is_small ? PlaceInWords<uint32_t>(i) : PlaceInWords<uint64_t>(i)]);
    } else if (type == TreeNode::kOf48) {
      const std::string_view body = bytes_.Take(256);
      std::bitset<256> places;
      for (size_t byte = 0; byte < body.size(); ++byte) {
        const auto place = static_cast<uint8_t>(body[PlaceInWords<uint64_t>(byte)]);
        if (place == kNoChild) continue;
        bytes_.Require(place < 48 && !places[place]);
        places.set(place);
        key_bytes.push_back(static_cast<uint8_t>(byte));
      }
    } else if (type == TreeNode::kOf256) {
      const std::string_view body = bytes_.Take(256 / 8);
      for (size_t byte = 0; byte < 8 * body.size(); ++byte) {
        if (((body[byte / 8] >> (byte % 8)) & 1) != 0)
          key_bytes.push_back(static_cast<uint8_t>(byte));
      }
    }
    return key_bytes;
  }

  // The containers by their slots.
  std::map<uint64_t, Bitmap> ReadSlots() {
    bytes_.Require(bytes_.Next<uint32_t>() == 1);
    bytes_.Take(sizeof(kSlotArrayMark));
    const auto slot_count = bytes_.Next<uint32_t>();
    std::map<uint64_t, Bitmap> slots;
    for (uint32_t slot = 0; slot < slot_count && bytes_.is_sound(); ++slot) {
      const auto tag = bytes_.Next<uint8_t>();
      bytes_.Require(tag <= 1);
      if (tag == 1) slots.emplace(slot, ReadContainer());
    }
    bytes_.Take(sizeof(uint64_t));
    bytes_.Require(bytes_.Next<uint32_t>() == 0);
    // Java puts its next container behind the last slot in use, over whatever is there.
    const auto last_slot = bytes_.Next<uint32_t>();
    bytes_.Require(last_slot < slot_count && slots.upper_bound(last_slot) == slots.end());
    return slots;
  }

  Bitmap ReadContainer() {
    const auto type = static_cast<ContainerType>(bytes_.Next<uint8_t>());
    const auto cardinality = bytes_.Next<uint32_t>();
    bytes_.Require(type <= ContainerType::kList && cardinality <= 1 << 16);
    const std::string_view start = bytes_.rest().value_or("");
    if (type == ContainerType::kBits) {
      const std::string_view bits = bytes_.Take(kBitsContainerBytes);
      if (cardinality <= Bitmap::kMaxListed) return FewBits(bits, cardinality);
    } else if (type == ContainerType::kRuns) {
      const size_t run_count = bytes_.Next<uint16_t>();
      bytes_.Require((run_count == 0) == (cardinality == 0));
      bytes_.Take(4 * run_count);
    } else {
      bytes_.Require(cardinality <= Bitmap::kMaxListed);
      bytes_.Take(size_t{2} * cardinality);
    }
    const std::optional<std::string_view> rest = bytes_.rest();
    if (!rest || cardinality == 0) return {};
    const std::string portable = AsPortableBitmap(type == ContainerType::kRuns, cardinality,
                                                  start.substr(0, start.size() - rest->size()));
    std::string_view view = portable;
    std::optional<Bitmap> container = Bitmap::TakeFrom(view);
    bytes_.Require(container.has_value());
    return container ? std::move(*container) : Bitmap();
  }

  // The portable format has no such container: it lists so few numbers.
  Bitmap FewBits(std::string_view bits, uint32_t cardinality) {
    Bitmap container;
    for (uint32_t number = 0; number < 8 * bits.size(); ++number) {
      if (((bits[number / 8] >> (number % 8)) & 1) != 0) container.Add(number);
    }
    bytes_.Require(std::cmp_equal(container.size(), cardinality));
    return container;
  }

  ByteCursor bytes_;
  std::vector<std::pair<uint64_t, uint64_t>> leaves_;  // The key and the slot of each.
};

uint8_t TreeKeyByte(uint64_t key, size_t depth) {
  return static_cast<uint8_t>(key >> (8 * (kTreeKeyBytes - 1 - depth)));
}

void AppendNodeHeader(std::string& out, TreeNode type, size_t child_count, size_t prefix_length) {
  AppendLittleEndian(out, type);
  AppendLittleEndian(out, static_cast<uint16_t>(child_count));
  AppendLittleEndian(out, static_cast<uint8_t>(prefix_length));
}

// The type and the body of the smallest node with those children.
std::pair<TreeNode, std::string> NodeBody(const std::vector<uint8_t>& key_bytes) {
  const size_t count = key_bytes.size();
  if (count <= 16) {
    std::string body(count <= 4 ? 4 : 16, '\0');
    for (size_t i = 0; i < count; ++i) {
      body[count <= 4 ? PlaceInWords<uint32_t>(i) : PlaceInWords<uint64_t>(i)] =
          static_cast<char>(key_bytes[i]);
    }
    return {count <= 4 ? TreeNode::kOf4 : TreeNode::kOf16, body};
  }
  if (count <= 48) {
    std::string body(256, static_cast<char>(kNoChild));
    for (size_t i = 0; i < count; ++i)
      body[PlaceInWords<uint64_t>(key_bytes[i])] = static_cast<char>(i);
    return {TreeNode::kOf48, body};
  }
  std::array<uint64_t, 4> bits = {};
  for (const uint8_t byte : key_bytes) bits[byte / 64] |= uint64_t{1} << (byte % 64);
  return {TreeNode::kOf256, std::string(BytesOf(bits))};
}

// Appends the tree of the sorted keys from `begin` to `end`, which agree in their first `depth`
// bytes. The slot of a key is its position.
void AppendTree(std::string& out, std::span<const uint64_t> keys, size_t begin, size_t end,
                size_t depth) {
  const auto append_key_bytes = [&](size_t from, size_t to) {
    for (; from < to; ++from) AppendLittleEndian(out, TreeKeyByte(keys[begin], from));
  };
  if (end - begin == 1) {
    AppendNodeHeader(out, TreeNode::kLeaf, 0, 0);
    append_key_bytes(0, kTreeKeyBytes);
    AppendLittleEndian<uint64_t>(out, begin);
    return;
  }
  size_t fork = depth;
  while (TreeKeyByte(keys[begin], fork) == TreeKeyByte(keys[end - 1], fork)) ++fork;
  std::vector<uint8_t> key_bytes;
  std::vector<size_t> starts;
  for (size_t i = begin; i < end; ++i) {
    if (i > begin && TreeKeyByte(keys[i], fork) == key_bytes.back()) continue;
    key_bytes.push_back(TreeKeyByte(keys[i], fork));
    starts.push_back(i);
  }
  starts.push_back(end);

  const auto [type, body] = NodeBody(key_bytes);
  AppendNodeHeader(out, type, key_bytes.size(), fork - depth);
  append_key_bytes(depth, fork);
  out.append(body);
  for (size_t i = 0; i < key_bytes.size(); ++i)
    AppendTree(out, keys, starts[i], starts[i + 1], fork + 1);
}

void AppendSlot(std::string& out, Bitmap& container) {
  // Before its one container, a portable bitmap has a cookie, perhaps a flag for runs or else a
  // count, the container's high bits and cardinality, and without runs its offset.
  const std::string portable = container.Serialize();
  const bool is_runs = LoadBytes<uint32_t>(portable.data()) == Bitmap::kCookieWithRuns;
  const auto cardinality = static_cast<uint32_t>(container.size());
  const ContainerType unless_runs =
      cardinality > Bitmap::kMaxListed ? ContainerType::kBits : ContainerType::kList;
  AppendLittleEndian<uint8_t>(out, 1);
  AppendLittleEndian(out, is_runs ? ContainerType::kRuns : unless_runs);
  AppendLittleEndian(out, cardinality);
  out.append(portable, is_runs ? 4 + 1 + 4 : 4 + 4 + 4 + 4);
}

}  // namespace

std::optional<Bitmap64> Bitmap64::TakeFrom(std::string_view& bytes) {
  Bitmap64 bitmap;
  const std::optional<std::string_view> rest = Bitmap64Decoder(bytes).Decode(bitmap.containers_);
  if (!rest) return std::nullopt;
  bytes = *rest;
  return bitmap;
}

std::string Bitmap64::Serialize() {
  std::string out;
  AppendLittleEndian<uint8_t>(out, containers_.empty() ? 0 : 1);
  if (containers_.empty()) return out;
  std::vector<uint64_t> keys;
  keys.reserve(containers_.size());
  for (const auto& [key, container] : containers_) keys.push_back(key);
  AppendLittleEndian<uint64_t>(out, keys.size());
  AppendTree(out, keys, 0, keys.size(), 0);

  AppendLittleEndian<uint32_t>(out, 1);
  AppendLittleEndian(out, kSlotArrayMark);
  AppendLittleEndian(out, static_cast<uint32_t>(keys.size()));
  for (auto& [key, container] : containers_) AppendSlot(out, container);
  AppendLittleEndian<uint64_t>(out, keys.size());
  AppendLittleEndian<uint32_t>(out, 0);
  AppendLittleEndian(out, static_cast<uint32_t>(keys.size() - 1));
  return out;
}

void Bitmap64::AddAll(Bitmap64 other) {
  // This leaves in `other` the containers whose keys both have.
  containers_.merge(other.containers_);
  for (const auto& [key, container] : other.containers_) containers_.at(key).AddAll(container);
}

}  // namespace headrace
