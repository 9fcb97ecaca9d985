#include "encoding/blob_value.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/error.h"
#include "base/ids.h"
#include "base/keyed_hash.h"
#include "columns/zero_value.h"

namespace headrace {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kDescriptorStart = "\002CSEDBOLB";
constexpr std::string_view kFrameStart = "\001MRFOEDIV";
constexpr std::string_view kSealedContentStart = "\000CSEDBOLBc"sv;
constexpr std::string_view kSealedDescriptorStart = "\000CSEDBOLBd"sv;
constexpr std::string_view kSealedPathStart = "\000CSEDBOLBp"sv;

// As in Java, this looks at the magic alone, and leaves the version to the parser.
bool LooksLikeDescriptor(std::string_view bytes) {
  return bytes.size() >= kDescriptorStart.size() && static_cast<uint8_t>(bytes[0]) <= 2 &&
         (bytes.substr(1).starts_with(kDescriptorStart.substr(1)) ||
          bytes.starts_with(kFrameStart));
}

uint64_t SealOf(std::string_view start, std::string_view bytes) {
  static const HashKey kForContent = {RandomBits(), RandomBits()};
  static const HashKey kForDescriptors = {RandomBits(), RandomBits()};
  static const HashKey kForPaths = {RandomBits(), RandomBits()};
  if (start == kSealedPathStart) return KeyedHash(kForPaths, bytes);
  return KeyedHash(start == kSealedContentStart ? kForContent : kForDescriptors, bytes);
}

std::string Seal(std::string_view start, std::string_view bytes) {
  return std::string(start).append(BytesOf(SealOf(start, bytes))).append(bytes);
}

std::optional<std::string_view> Unseal(std::string_view start, std::string_view value) {
  const size_t header_bytes = start.size() + sizeof(uint64_t);
  if (!value.starts_with(start) || value.size() < header_bytes) return std::nullopt;
  const std::string_view bytes = value.substr(header_bytes);
  const bool is_genuine = LoadBytes<uint64_t>(&value[start.size()]) == SealOf(start, bytes);
  return is_genuine ? std::optional(bytes) : std::nullopt;
}

Status Malformed(std::string_view fault) {
  return Error(ErrorKind::kInvalidData, "not a valid blob descriptor: {}", fault);
}

}  // namespace

bool BlobDescriptor::IsDescriptor(std::string_view bytes) { return LooksLikeDescriptor(bytes); }

Result<BlobDescriptor> BlobDescriptor::Parse(std::string_view bytes) {
  const bool is_frame = bytes.starts_with(kFrameStart);
  const bool has_magic = is_frame || bytes.starts_with(kDescriptorStart);
  if (!has_magic && !bytes.starts_with('\001')) return Malformed("it does not start like one");
  bytes.remove_prefix(has_magic ? kDescriptorStart.size() : 1);

  std::array<int64_t, 5> numbers = {};
  const size_t number_bytes = sizeof(int64_t) * (is_frame ? 5 : 2);
  if (bytes.size() < 4 ||
      bytes.size() != size_t{4} + LoadBytes<uint32_t>(bytes.data()) + number_bytes) {
    return Malformed("it is cut off, or has bytes after its end");
  }
  const std::string_view uri = bytes.substr(4, bytes.size() - 4 - number_bytes);
  std::memcpy(numbers.data(), bytes.substr(4 + uri.size()).data(), number_bytes);
  const auto [offset, length, frame, index_offset, index_length] = numbers;

  constexpr int64_t kMax = int64_t{1} << 61;  // So that sums cannot overflow.
  if (uri.empty()) return Malformed("its URI is empty");
  if (offset < 0 || length < kToEnd || frame < 0 || std::max({offset, length, frame}) > kMax) {
    return Malformed("its offset, length or frame is out of range");
  }
  BlobDescriptor descriptor{std::string(uri), offset, length};
  if (is_frame) descriptor.frame = {frame, index_offset, index_length};
  return descriptor;
}

int BlobDescriptor::VersionOf(std::string_view bytes) { return IsDescriptor(bytes) ? 2 : 1; }

std::string BlobDescriptor::Serialize() const {
  std::string bytes(frame ? kFrameStart : kDescriptorStart);
  bytes += BytesOf(static_cast<int32_t>(uri.size()));
  bytes += uri;
  bytes += BytesOf(offset);
  bytes += BytesOf(length);
  if (frame) {
    bytes += BytesOf(frame->index);
    bytes += BytesOf(frame->keyframe_index_offset);
    bytes += BytesOf(frame->keyframe_index_length);
  }
  return bytes;
}

std::string BlobOfContent(std::string_view content) {
  return LooksLikeDescriptor(content) ? Seal(kSealedContentStart, content) : std::string(content);
}

std::string BlobOfSource(const BlobDescriptor& source) {
  return Seal(kSealedDescriptorStart, source.Serialize());
}

std::optional<std::string_view> ContentOf(std::string_view value) {
  return LooksLikeDescriptor(value) ? Unseal(kSealedContentStart, value) : value;
}

std::optional<std::string_view> SealedDescriptorOf(std::string_view value) {
  return Unseal(kSealedDescriptorStart, value);
}

std::string BlobOfCellPath(std::string_view path) { return Seal(kSealedPathStart, path); }

std::optional<std::string_view> CellPathOf(std::string_view value) {
  return Unseal(kSealedPathStart, value);
}

PodVector<std::string_view> BlobsIn(const arrow::ArrayData& array, const DataType& type, Run rows) {
  PodVector<std::string_view> blobs;
  const auto collect = [&](const arrow::ArrayData& part, const DataType& part_type, Runs runs) {
    if (part_type.kind() == TypeKind::kBlob) {
      blobs = std::get<PodVector<std::string_view>>(ItemsOf(part, ValidRuns(part, runs).span()));
    }
    return Status::OK();
  };
  ARROW_UNUSED(VisitNested(array, type, {&rows, 1}, collect));
  return blobs;
}

bool HasDescriptor(const arrow::ArrayData& array, const DataType& type, Run rows) {
  return !std::ranges::all_of(BlobsIn(array, type, rows).span(),
                              [](std::string_view value) { return ContentOf(value).has_value(); });
}

bool HasDescriptor(const Value& value) {
  if (const auto* bytes = std::get_if<Bytes>(&value)) return !ContentOf(bytes->data);
  const auto* entries = std::get_if<Entries>(&value);
  const List* items = entries != nullptr ? &entries->values : std::get_if<List>(&value);
  return items != nullptr &&
         std::ranges::any_of(*items, [](const Value& item) { return HasDescriptor(item); });
}

Value StoredZeroOf(const DataType& type) {
  return type.kind() == TypeKind::kBlob ? Bytes{BlobDescriptor().Serialize()} : ZeroOf(type);
}

}  // namespace headrace
