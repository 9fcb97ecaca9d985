#pragma once

#include <optional>
#include <string>
#include <vector>

#include "headrace/blob.h"
#include "headrace/error.h"

namespace headrace {

/// What a user asks of one writer. BatchWriteBuilder says what each means.
struct WriteRequest {
  bool for_overwrite = false;
  InterruptCheck interrupt_check = {};
  std::optional<std::vector<std::string>> write_type = {};
  BlobConsumer consumer = {};
};

}  // namespace headrace
