#include "format/parquet/int96.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/pod_vector.h"
#include "base/text.h"
#include "types/calendar.h"

namespace headrace {
namespace {

// Java writes negative nanoseconds of the day before 1970, so they are read as signed.
Int128 NanosOfInt96(const parquet::Int96& timestamp) {
  const Int128 days =
      Int128{static_cast<int32_t>(timestamp.value[2])} - parquet::kJulianToUnixEpochDays;
  return (days * parquet::kNanosecondsPerDay) + LoadBytes<int64_t>(&timestamp);
}

std::string TextOfNanos(Int128 nanos) {
  constexpr int64_t kDay = parquet::kNanosecondsPerDay;
  const Int128 day = (nanos / kDay) - (nanos % kDay < 0 ? 1 : 0);
  return Format("{} {}", IsoDate(static_cast<int64_t>(day)),
                IsoTime(static_cast<int64_t>(nanos - (day * kDay))));
}

// Some values of a leaf that each rule out a way to read it.
struct Int96Examples {
  void Add(parquet::RowGroupReader& row_group, int leaf) {
    constexpr int kCount = 4096;
    std::vector<parquet::Int96> values(kCount);
    std::vector<int16_t> definition(kCount);
    std::vector<int16_t> repetition(kCount);
    const auto reader = std::static_pointer_cast<parquet::Int96Reader>(row_group.Column(leaf));
    int64_t count = 0;
    while (reader->ReadBatch(kCount, definition.data(), repetition.data(), values.data(), &count) >
           0) {
      for (const parquet::Int96& value : std::span(values).first(count)) Add(value);
    }
  }

  void Add(const parquet::Int96& value) {
    // Arrow takes the day as unsigned, and UnwrapInt96 reaches to about the year 38,000.
    constexpr uint32_t kLastJulianDay = 15'000'000;
    const Int128 nanos = NanosOfInt96(value);
    if (LoadBytes<int64_t>(&value) % 1000 != 0) finer_than_micros = nanos;
    if (nanos == static_cast<int64_t>(nanos)) return;
    far = nanos;
    if (value.value[2] > kLastJulianDay) out_of_reach = nanos;
  }

  std::optional<Int128> far;
  std::optional<Int128> finer_than_micros;
  std::optional<Int128> out_of_reach;
};

}  // namespace

std::set<int> Int96Leaves(const parquet::FileMetaData& file) {
  std::set<int> leaves;
  for (int leaf = 0; leaf < file.num_columns(); ++leaf) {
    if (file.schema()->Column(leaf)->physical_type() == parquet::Type::INT96) leaves.insert(leaf);
  }
  return leaves;
}

Status CheckInt96Range(parquet::RowGroupReader& row_group, int leaf) {
  Int96Examples examples;
  examples.Add(row_group, leaf);
  if (!examples.far) return Status::OK();
  return Error(ErrorKind::kUnsupported,
               "column {} holds a timestamp outside the years 1677 to 2262, which Arrow cannot "
               "give in nanoseconds",
               Quote(row_group.metadata()->schema()->Column(leaf)->path()->ToDotString()));
}

Result<std::set<int>> FindFarInt96Leaves(parquet::ParquetFileReader& file) {
  const auto metadata = file.metadata();
  std::set<int> leaves;
  for (const int leaf : Int96Leaves(*metadata)) {
    Int96Examples examples;
    for (int i = 0; i < metadata->num_row_groups(); ++i) examples.Add(*file.RowGroup(i), leaf);
    if (!examples.far) continue;
    const std::string name = Quote(metadata->schema()->Column(leaf)->path()->ToDotString());
    if (examples.out_of_reach) {
      return Error(ErrorKind::kUnsupported,
                   "column {} holds {}, and INT96 is read only for the years -4712 to 36,000", name,
                   TextOfNanos(*examples.out_of_reach));
    }
    if (examples.finer_than_micros) {
      return Error(ErrorKind::kUnsupported,
                   "column {} holds {}, which needs nanoseconds, but those reach only from 1677 to "
                   "2262, and not to its {}",
                   name, TextOfNanos(*examples.finer_than_micros), TextOfNanos(*examples.far));
    }
    leaves.insert(leaf);
  }
  return leaves;
}

// Arrow can give microseconds itself, but only for all INT96 leaves of a file at once, and it
// misreads Java's negative nanoseconds then. What it gives here is 8 * 125 * micros modulo 2^64. As
// 125 is odd, it can be divided out modulo 2^64, which leaves the low 61 bits of the microseconds.
std::shared_ptr<arrow::ArrayData> UnwrapInt96(const arrow::ArrayData& wrapped) {
  constexpr uint64_t kInverseOf125 = 0x1CAC'0831'26E9'78D5;
  static_assert(kInverseOf125 * 125 == 1);
  const auto* nanos = wrapped.GetValues<uint64_t>(1, 0);
  const int64_t end = wrapped.offset + wrapped.length;
  PodVector<int64_t> values;
  int64_t* micros = values.Extend(end);
  for (int64_t i = 0; i < end; ++i) micros[i] = static_cast<int64_t>(nanos[i] * kInverseOf125) >> 3;
  auto unwrapped = wrapped.Copy();
  unwrapped->type = arrow::timestamp(
      arrow::TimeUnit::MICRO, static_cast<const arrow::TimestampType&>(*wrapped.type).timezone());
  unwrapped->buffers[1] = values.Release();
  return unwrapped;
}

}  // namespace headrace
