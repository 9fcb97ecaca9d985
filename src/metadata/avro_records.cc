#include "metadata/avro_records.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <type_traits>

#include "base/bytes.h"
#include "format/avro/container.h"
#include "format/avro/encoder.h"
#include "format/avro/schema.h"
#include "metadata/manifest_records.h"
#include "metadata/record_values.h"

namespace headrace {
namespace {

template <typename T>
void PutMember(const T& member, ByteVector& out) {
  if constexpr (kIsOptional<T>) {
    PutAvroLong(member ? 1 : 0, out);  // The branch of ["null", type].
    if (member) PutMember(*member, out);
  } else if constexpr (kIsVector<T>) {
    if (!member.empty()) PutAvroLong(std::ssize(member), out);
    for (const auto& item : member) PutMember(item, out);
    PutAvroLong(0, out);
  } else if constexpr (std::is_integral_v<T>) {
    PutAvroLong(member, out);
  } else if constexpr (std::is_same_v<T, std::string>) {
    PutAvroBytes(member, out);
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    PutAvroLong(member.millis_since_epoch, out);
  } else {
    ForEachColumn(member,
                  [&](const char*, const auto& part, bool = false) { PutMember(part, out); });
  }
}

}  // namespace

template <typename Record>
Result<ByteVector> TakeAsAvroFile(std::span<const Record>& records, int64_t target_bytes,
                                  BlockCodec codec, std::string_view marker) {
  static const Result<std::string> kSchema = AvroSchemaJson(RecordColumns<Record>::Fields());
  ARROW_RETURN_NOT_OK(kSchema);
  ByteVector file;
  PutAvroHeader(*kSchema, codec, marker, file);
  const int64_t header_bytes = std::ssize(file);

  ByteVector plain;
  ByteVector compressed;
  for (int64_t room = target_bytes; !records.empty();) {
    // Blocks get smaller near the target, so that the file ends just past it.
    const int64_t block_bytes = std::min(kAvroBlockBytes, std::max(room, target_bytes / 16));
    size_t count = 0;
    plain.Truncate(0);
    do {
      PutMember(records[count++], plain);
    } while (count < records.size() && std::ssize(plain) < block_bytes);
    records = records.subspan(count);

    compressed.Truncate(0);
    ARROW_RETURN_NOT_OK(CompressAvroBlock(codec, AsText(plain.data(), plain.size()), compressed));
    PutAvroBlock(static_cast<int64_t>(count), compressed, marker, file);
    room = target_bytes - (std::ssize(file) - header_bytes);
    if (room <= 0) break;
  }
  return file;
}

template Result<ByteVector> TakeAsAvroFile(std::span<const IndexEntry>&, int64_t, BlockCodec,
                                           std::string_view);
template Result<ByteVector> TakeAsAvroFile(std::span<const ManifestEntry>&, int64_t, BlockCodec,
                                           std::string_view);
template Result<ByteVector> TakeAsAvroFile(std::span<const ManifestFileMeta>&, int64_t, BlockCodec,
                                           std::string_view);

}  // namespace headrace
