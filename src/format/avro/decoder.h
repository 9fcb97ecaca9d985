#pragma once

#include <string_view>

#include <arrow/type_fwd.h>

#include "format/avro/schema.h"

namespace headrace {

Status DamagedAvro();

/// Takes values from the front of some bytes. Whatever those are, it returns an error rather than
/// crash or allocate without bound.
class AvroDecoder {
 public:
  explicit AvroDecoder(std::string_view bytes = {}) : bytes_(bytes) {}

  std::string_view rest() const { return bytes_; }

  Result<int64_t> Long();

  /// Appends a record's fields to their builders, and passes over those whose builder is null.
  /// Returns about how many bytes that added.
  Result<int64_t> Record(const AvroType& type, const std::vector<arrow::ArrayBuilder*>& builders);

 private:
  Result<bool> IsNull(const AvroType& type);
  Result<std::string_view> Fixed(int64_t size);
  Result<std::string_view> Bytes(const AvroType& type);
  Status Charge(int64_t bytes);
  Status Value(const AvroType& type, arrow::ArrayBuilder* builder);
  Status Scalar(const AvroType& type, arrow::ArrayBuilder* builder);
  Status Items(const AvroType& type, arrow::ArrayBuilder* builder);

  std::string_view bytes_;
  int64_t row_bytes_ = 0;
};

}  // namespace headrace
