#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "headrace/types.h"
#include "headrace/value.h"

namespace headrace::testing {

/// Makes schemas and canonical values. One seed always gives the same ones.
class RandomData {
 public:
  explicit RandomData(uint64_t seed) : engine_(seed) {}

  /// From `min` to `max`, both included.
  int64_t Between(int64_t min, int64_t max);

  DataType ScalarType();
  std::vector<DataField> Fields(int depth = 0);

  /// The rows come in stretches, each with its own share of nulls and of repeated values.
  std::vector<List> Rows(const std::vector<DataField>& fields, int64_t count);

 private:
  DataType AnyType(int depth);
  Value AnyValue(const DataType& type, bool nullable);
  Value Scalar(const DataType& type);

  std::mt19937_64 engine_;
  int64_t null_percent_ = 0;
  uint64_t variety_ = 1;
};

}  // namespace headrace::testing
