#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <arrow/io/type_fwd.h>

#include "io/object/store_bucket.h"

namespace headrace {

/// What one request tells of an object.
struct ObjectStart {
  int64_t size_bytes = 0;
  std::string version = {};
  std::string first_bytes = {};
  HttpHeaders headers = {};
};

/// Reads up to `max_bytes`, which must be positive. Nothing if there is no such object.
Result<std::optional<ObjectStart>> ReadStartOf(const StoreBucket& bucket, const std::string& key,
                                               int64_t max_bytes);

/// A small object takes one request in all. If the object is replaced, later reads fail.
Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenObject(
    std::shared_ptr<const StoreBucket> bucket, std::string key);

}  // namespace headrace
