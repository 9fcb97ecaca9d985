#pragma once

#include <memory>
#include <optional>

#include <arrow/type_fwd.h>

#include "format/orc/file_layout.h"
#include "format/orc/rle_decoder.h"
#include "headrace/types.h"
#include "options/time_zone_options.h"

namespace headrace {

/// What the columns of one stripe are read from.
struct OrcStripeSource {
  const OrcFile* file;
  const OrcStripeFooter* footer;
  const TimeZoneOptions* zones;
  /// The file belongs to no table. No digit of a timestamp is then dropped, and a zoned type gets
  /// the instant that the writer's clock showed as ORC's plain timestamp.
  bool is_foreign = false;

  Result<OrcInputStream> Stream(uint64_t column, orc::StreamKind kind) const;
  Result<OrcIntegerDecoder> Integers(uint64_t column, orc::StreamKind kind, bool is_signed) const;
};

/// Decodes one column of one stripe, and those inside it, into canonical arrays.
class OrcColumnReader {
 public:
  /// ROW fields match by name, and those that the file lacks are null.
  static Result<std::unique_ptr<OrcColumnReader>> Open(const OrcStripeSource& source,
                                                       uint64_t column, const DataType& type);

  virtual ~OrcColumnReader() = default;

  /// The next `count` rows. `parent` has a byte for each, 0 where the column has no entry, or is
  /// empty if it has one for all. If an array would take more than about `max_bytes`, this fails
  /// with a CapacityError, after which the reader is of no use.
  Result<std::shared_ptr<arrow::ArrayData>> Read(size_t count, std::span<const uint8_t> parent,
                                                 int64_t max_bytes);

 protected:
  /// The rows to be read: `value_count` of `count` are not null, as `valid` marks unless all are.
  struct Rows {
    size_t count;
    size_t value_count;
    std::span<const uint8_t> valid;
    int64_t max_bytes;

    bool IsValid(size_t row) const { return valid.empty() || valid[row] != 0; }
  };

  /// Adds the buffers after the validity, and the children.
  virtual Status ReadValues(const Rows& rows, arrow::ArrayData& array) = 0;

 private:
  std::shared_ptr<arrow::DataType> arrow_type_;
  std::optional<OrcBitDecoder> present_;
};

}  // namespace headrace
