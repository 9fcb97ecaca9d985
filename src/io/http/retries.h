#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "io/http/client.h"

namespace headrace {

/// Decides whether, and when, one request is tried again. The waits double, with jitter, so that
/// clients that failed together do not come back together.
///
/// The time for retries belongs to a server's outage rather than to a request. Once it has run out,
/// later requests get only a few quick attempts, so that cleaning up after a failure does not wait
/// again for every file. So does a server that has never answered, as its address is likely wrong.
/// For a caller that is interrupted during an outage, its time runs out at once.
class RequestRetries {
 public:
  /// `client` must outlive this.
  explicit RequestRetries(const HttpClient& client) : client_(&client) {}

  /// Is told of every response, to know since when each server has been failing.
  static void NoteResponse(std::string_view url, const HttpResponse& response);

  /// Waits for the next attempt, or returns false if there is to be none.
  Result<bool> WaitAfter(std::string_view url, const HttpResponse& response);

 private:
  const HttpClient* client_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  int32_t failure_count_ = 0;
};

}  // namespace headrace
