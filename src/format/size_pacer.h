#pragma once

#include <cstdint>
#include <memory>

#include <arrow/type_fwd.h>

namespace headrace {

/// Cuts batches so that an encoded size lands just past its target. It learns from each cut how
/// much the data shrinks, and starts out assuming that it does not.
class SizePacer {
 public:
  explicit SizePacer(int64_t target_bytes) : target_bytes_(target_bytes) {}

  bool IsReached(int64_t encoded_bytes) const { return encoded_bytes >= target_bytes_; }

  /// The rows to encode next, from `begin`, with `encoded_bytes` so far: 1 to `max_rows` of them.
  std::shared_ptr<arrow::RecordBatch> NextRows(const arrow::RecordBatch& batch, int64_t begin,
                                               int64_t max_rows, int64_t encoded_bytes) const;

  /// Notes that encoding `rows` added `encoded_bytes`.
  void Observe(const arrow::RecordBatch& rows, int64_t encoded_bytes);

 private:
  int64_t target_bytes_;
  double raw_bytes_per_encoded_byte_ = 1;
};

}  // namespace headrace
