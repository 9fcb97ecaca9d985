#pragma once

#include <optional>
#include <string>
#include <vector>

#include "headrace/blob.h"
#include "headrace/error.h"
#include "metadata/bucket_increment.h"
#include "metadata/partition_filter.h"

namespace headrace {

/// What a user asks of one writer. BatchWriteBuilder says what each means.
struct WriteRequest {
  /// The partitions that an overwrite may write to.
  std::optional<PartitionFilter> overwrite = {};
  InterruptCheck interrupt_check = {};
  std::optional<std::vector<std::string>> write_type = {};
  BlobConsumer consumer = {};

  /// Of a stream: its id, and what it has handed over that may yet be committed.
  std::string stream_id = {};
  Increments preceding = {};
};

}  // namespace headrace
