#pragma once

#include <cstdint>
#include <string_view>

#include <arrow/type_fwd.h>

#include "base/bytes.h"
#include "base/pod_vector.h"
#include "columns/array_values.h"
#include "types/fields.h"

namespace headrace {

/// Some scalar columns of each row as bytes that compare as Java compares the values: nulls first,
/// text by its bytes, -0.0 before 0.0, and every NaN last and alike. No key starts with another.
class NormalKeys {
 public:
  NormalKeys() = default;
  /// Nulls come first even if the values are `descending`.
  NormalKeys(const arrow::RecordBatch& batch, const KeyColumns& key, bool descending = false);
  /// Only those rows, numbered from 0.
  NormalKeys(const arrow::RecordBatch& batch, Run rows, const KeyColumns& key);
  /// The rows of `batches` are numbered through.
  NormalKeys(const arrow::RecordBatchVector& batches, const KeyColumns& key,
             bool descending = false);

  int64_t size() const { return size_; }

  std::string_view operator[](int64_t row) const {
    if (starts_.empty()) return AsText(bytes_.data() + (row * width_), width_);
    return AsText(bytes_.data() + starts_[row], starts_[row + 1] - starts_[row]);
  }

 private:
  void Add(const arrow::RecordBatch& batch, Run rows, const KeyColumns& key, bool descending);

  ByteVector bytes_;
  int64_t size_ = 0;
  // Where each key starts, and where the last one ends. Empty if every key has `width_` bytes.
  PodVector<int64_t> starts_;
  int64_t width_ = 0;
};

}  // namespace headrace
