#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "io/http/client.h"

namespace headrace {

using ByteSink = std::function<Status(std::string_view)>;

struct ByteRange {
  int64_t offset = 0;
  int64_t length = -1;  ///< At most so many, unless it is negative.
  /// If this is given and the resource is of another version, the read fails.
  std::string version = {};
  /// Sees the size of the resource before its bytes, if the server says it, and may refuse it.
  std::function<Status(int64_t)> check_total_bytes = {};
  /// Sees each successful response before its bytes, and may refuse it.
  std::function<Status(const HttpResponse&)> check_head = {};
};

struct RangeResponse {
  /// If this is a success, the sink has had all that the resource has of the range.
  HttpResponse response;
  std::optional<int64_t> total_bytes = {};  ///< The size of the resource, if the server said.
  std::string version = {};                 ///< Its entity tag or its time, if the server said.
};

/// Streams a range of what a GET answers, also from a server that ignores ranges. A body that
/// breaks off is resumed where it broke, if the server shows that the resource is still the same.
Result<RangeResponse> GetRange(const HttpClient& client, HttpCall call, ByteRange range,
                               const ByteSink& sink);

}  // namespace headrace
