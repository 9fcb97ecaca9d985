#include "encoding/bucket_function.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <span>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"
#include "encoding/binary_row.h"
#include "encoding/murmur_hash.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

constexpr uint32_t kRowHashSeed = 42;

// Whether a binary row has just the bytes of each value, in a slot of its own.
bool FillsSlots(const arrow::ArrayData& column) {
  const arrow::Type::type type = column.type->id();
  return column.GetNullCount() == 0 &&
         (type == arrow::Type::INT32 || type == arrow::Type::INT64 || type == arrow::Type::DATE32);
}

template <typename Bits>
void MixSlots(const arrow::ArrayData& column, std::span<int32_t> hashes) {
  const auto* values = column.GetValues<uint8_t>(1, column.offset * sizeof(Bits));
  for (size_t i = 0; i < hashes.size(); ++i) {
    const auto slot = uint64_t{LoadBytes<Bits>(values + (i * sizeof(Bits)))};
    const uint32_t half = murmur::WithWord(hashes[i], static_cast<uint32_t>(slot));
    hashes[i] = static_cast<int32_t>(murmur::WithWord(half, slot >> 32));
  }
}

// HashBinaryRow of each row's key. Most keys are a few integers, whose rows need not be built.
PodVector<int32_t> HashKeys(const arrow::RecordBatch& batch, const KeyColumns& key) {
  constexpr size_t kMaxFieldsOfOneHeaderWord = 56;
  PodVector<int32_t> result;
  const std::span hashes(result.Extend(batch.num_rows()), batch.num_rows());
  const auto fills_slots = [&](int column) { return FillsSlots(*batch.column_data()[column]); };
  if (key.indices.size() > kMaxFieldsOfOneHeaderWord ||
      !std::ranges::all_of(key.indices, fills_slots)) {
    const BinaryRows rows(batch, key);
    for (int64_t i = 0; i < batch.num_rows(); ++i) hashes[i] = HashBinaryRow(rows[i]);
    return result;
  }
  const uint32_t of_header = murmur::WithWord(murmur::WithWord(kRowHashSeed, 0), 0);
  std::ranges::fill(hashes, static_cast<int32_t>(of_header));
  for (const int index : key.indices) {
    const arrow::ArrayData& column = *batch.column_data()[index];
    column.type->byte_width() == 8 ? MixSlots<uint64_t>(column, hashes)
                                   : MixSlots<uint32_t>(column, hashes);
  }
  const size_t row_bytes = 8 * (1 + key.indices.size());
  for (int32_t& hash : hashes) hash = static_cast<int32_t>(murmur::Finished(hash, row_bytes));
  return result;
}

uint32_t FoldHalves(uint64_t bits) { return static_cast<uint32_t>(bits ^ (bits >> 32)); }

// Both zeros hash alike, and so do all NaNs.
template <typename Float>
Float CanonicalFloat(Float value) {
  if (std::isnan(value)) return std::numeric_limits<Float>::quiet_NaN();
  return value == 0 ? 0 : value;
}

uint32_t HiveHashOfBytes(std::string_view bytes) {
  uint32_t hash = 0;
  for (const char byte : bytes) hash = (31 * hash) + static_cast<int8_t>(byte);
  return hash;
}

// What Java's BigDecimal gives once the fraction has no trailing zeros: the magnitude as digits in
// base 2^32, folded in base 31, with the sign and scale mixed in.
uint32_t HiveHashOfDecimal(Int128 unscaled, int32_t scale) {
  for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
  const auto magnitude = static_cast<UInt128>(unscaled < 0 ? -unscaled : unscaled);
  uint32_t hash = 0;
  for (int shift = 96; shift >= 0; shift -= 32) {
    hash = (31 * hash) + static_cast<uint32_t>(magnitude >> shift);
  }
  return (31 * (unscaled < 0 ? -hash : hash)) + scale;
}

template <typename Array, typename Hash>
void MixColumn(const arrow::Array& column, std::span<uint32_t> hashes, const Hash& hash) {
  const auto& values = static_cast<const Array&>(column);
  for (int64_t i = 0; i < values.length(); ++i) {
    hashes[i] = (31 * hashes[i]) + (values.IsNull(i) ? 0 : hash(values.GetView(i)));
  }
}

void MixHiveHashes(const arrow::Array& column, const DataType& type, std::span<uint32_t> hashes) {
  const auto itself = [](auto value) { return static_cast<uint32_t>(int32_t{value}); };
  switch (type.kind()) {
    case TypeKind::kBoolean:
      return MixColumn<arrow::BooleanArray>(column, hashes, itself);
    case TypeKind::kTinyInt:
      return MixColumn<arrow::Int8Array>(column, hashes, itself);
    case TypeKind::kSmallInt:
      return MixColumn<arrow::Int16Array>(column, hashes, itself);
    case TypeKind::kInt:
      return MixColumn<arrow::Int32Array>(column, hashes, itself);
    case TypeKind::kDate:
      return MixColumn<arrow::Date32Array>(column, hashes, itself);
    case TypeKind::kTime:
      return MixColumn<arrow::Time32Array>(column, hashes, itself);
    case TypeKind::kBigInt:
      return MixColumn<arrow::Int64Array>(column, hashes, FoldHalves);
    case TypeKind::kFloat:
      return MixColumn<arrow::FloatArray>(column, hashes, [](float value) {
        return std::bit_cast<uint32_t>(CanonicalFloat(value));
      });
    case TypeKind::kDouble:
      return MixColumn<arrow::DoubleArray>(column, hashes, [](double value) {
        return FoldHalves(std::bit_cast<uint64_t>(CanonicalFloat(value)));
      });
    case TypeKind::kDecimal:
      return MixColumn<arrow::Decimal128Array>(column, hashes, [&](std::string_view bytes) {
        return HiveHashOfDecimal(LoadBytes<Int128>(bytes.data()), type.scale());
      });
    default:
      return MixColumn<arrow::BinaryArray>(column, hashes, HiveHashOfBytes);
  }
}

template <typename Array>
void AddNumbers(const arrow::Array& column, PodVector<int64_t>& numbers) {
  const auto& values = static_cast<const Array&>(column);
  for (int64_t i = 0; i < values.length(); ++i)
    numbers.Push(values.IsNull(i) ? 0 : values.Value(i));
}

}  // namespace

int32_t HashBinaryRow(std::string_view row) {
  return static_cast<int32_t>(MurmurHash(row, kRowHashSeed));
}

Result<BucketFunction> BucketFunction::Make(const Schema& schema, const BucketOptions& options) {
  BucketFunction function;
  function.bucket_count_ = options.count;
  function.kind_ = options.function;
  const std::vector<std::string> key = options.key.empty() ? StoredKeyNames(schema) : options.key;
  ARROW_ASSIGN_OR_RAISE(function.key_, KeyColumns::Find(schema.fields, key, "bucket-key"));
  if (function.is_dynamic()) function.kind_ = Kind::kMurmur;
  ARROW_RETURN_NOT_OK(function.CheckKey(schema));
  return function;
}

Status BucketFunction::CheckKey(const Schema& schema) const {
  for (const DataField& field : key_.fields) {
    const TypeKind kind = field.type.kind();
    std::string_view fault;
    if (std::ranges::count(schema.partition_keys, field.name) > 0) {
      fault = "it is a partition key";
    } else if (!schema.primary_keys.empty() &&
               std::ranges::count(schema.primary_keys, field.name) == 0) {
      fault = "it is not in the primary key";
    } else if (kind_ == Kind::kHive && IsTimestamp(kind)) {
      fault = "the bucket-function.type 'hive' takes no timestamps";
    } else if (kind_ == Kind::kModulo &&
               (key_.fields.size() > 1 || (kind != TypeKind::kInt && kind != TypeKind::kBigInt))) {
      fault = "the bucket-function.type 'mod' takes one INT or BIGINT column";
    } else {
      continue;
    }
    return Error(ErrorKind::kInvalidArgument, "{} cannot be a bucket-key: {}", Quote(field.name),
                 fault);
  }
  return Status::OK();
}

PodVector<int32_t> BucketFunction::BucketsOf(const arrow::RecordBatch& batch) const {
  if (is_dynamic()) return HashKeys(batch, key_);
  const int64_t row_count = batch.num_rows();
  PodVector<int32_t> buckets;
  buckets.Fill(row_count, bucket_count_ == kPostponedBucket ? kPostponedBucket : 0);
  if (bucket_count_ > 1) {
    const PodVector<int64_t> codes = CodesOf(batch);
    for (int64_t i = 0; i < row_count; ++i) buckets[i] = BucketOf(codes[i], bucket_count_);
  }
  return buckets;
}

PodVector<int64_t> BucketFunction::CodesOf(const arrow::RecordBatch& batch) const {
  const int64_t row_count = batch.num_rows();
  PodVector<int64_t> codes;
  codes.Reserve(row_count);
  if (kind_ == Kind::kMurmur) {
    const PodVector<int32_t> hashes = HashKeys(batch, key_);
    std::ranges::transform(hashes.span(), codes.Extend(row_count),
                           [](int64_t hash) { return std::abs(hash); });
  } else if (kind_ == Kind::kHive) {
    std::vector<uint32_t> hashes(row_count);
    for (size_t i = 0; i < key_.fields.size(); ++i) {
      MixHiveHashes(*batch.column(key_.indices[i]), key_.fields[i].type, hashes);
    }
    for (const uint32_t hash : hashes) codes.Push(hash & 0x7FFFFFFFU);
  } else if (key_.fields[0].type.kind() == TypeKind::kInt) {
    AddNumbers<arrow::Int32Array>(*batch.column(key_.indices[0]), codes);
  } else {
    AddNumbers<arrow::Int64Array>(*batch.column(key_.indices[0]), codes);
  }
  return codes;
}

}  // namespace headrace
