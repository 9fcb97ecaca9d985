#include "io/http/retries.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/error.h"
#include "base/ids.h"
#include "base/interrupts.h"
#include "base/process_local.h"
#include "base/text.h"
#include "io/http/url.h"

namespace headrace {
namespace {

using Millis = std::chrono::milliseconds;
using SteadyClock = std::chrono::steady_clock;

constexpr int32_t kQuickAttempts = 3;
constexpr Millis kFirstWait{50};
constexpr Millis kLongestWait{10'000};

struct Outage {
  SteadyClock::time_point first_failure;
  SteadyClock::time_point last_failure;
};

// How the servers that have ever answered this process are doing.
class Outages {
 public:
  void Note(std::string_view server, const HttpResponse& response) {
    constexpr size_t kMaxServers = 4096;  // Blobs can come from any number of hosts.
    constexpr std::chrono::minutes kGapBetweenOutages{2};
    const SteadyClock::time_point now = SteadyClock::now();
    const std::scoped_lock lock(mutex_);
    auto found = servers_.find(server);
    if (found == servers_.end()) {
      if (!response.was_sent) return;
      if (servers_.size() == kMaxServers) servers_.clear();
      found = servers_.emplace(server, std::nullopt).first;
    }
    std::optional<Outage>& outage = found->second;
    if (!response.is_transient()) {
      outage.reset();
    } else if (outage && now - outage->last_failure < kGapBetweenOutages) {
      outage->last_failure = now;
    } else {
      outage = Outage{now, now};
    }
  }

  // Nothing if the server was never reached, and one of no length if it is well.
  std::optional<Outage> At(std::string_view server) {
    const std::scoped_lock lock(mutex_);
    const auto found = servers_.find(server);
    if (found == servers_.end()) return std::nullopt;
    const SteadyClock::time_point now = SteadyClock::now();
    return found->second.value_or(Outage{now, now});
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::optional<Outage>, std::less<>> servers_;
};

Millis WaitAfterFailures(int32_t count, const HttpResponse& response) {
  const Millis most = std::min(kFirstWait * (1 << std::min(count - 1, 16)), kLongestWait);
  const Millis least = most / 2;
  const auto jitter = static_cast<int64_t>(RandomBits() % static_cast<uint64_t>(least.count()));
  const std::chrono::seconds asked(
      ParseNumber<uint16_t>(response.header("retry-after")).value_or(0));
  return std::max<Millis>(least, asked) + Millis(jitter);
}

}  // namespace

void RequestRetries::NoteResponse(std::string_view url, const HttpResponse& response) {
  ProcessLocal<Outages>().Note(AuthorityOf(url), response);
}

Result<bool> RequestRetries::WaitAfter(std::string_view url, const HttpResponse& response) {
  const Millis allowed(client_->settings().retry_millis);
  const auto left = allowed - std::chrono::ceil<Millis>(SteadyClock::now() - start_);
  const std::optional<Outage> outage = ProcessLocal<Outages>().At(AuthorityOf(url));
  const bool is_hopeless =
      !outage || WasInterruptedSince(outage->first_failure) ||
      std::chrono::ceil<Millis>(outage->last_failure - outage->first_failure) >= allowed;
  ++failure_count_;
  if (left.count() <= 0 || (is_hopeless && failure_count_ >= kQuickAttempts)) return false;

  const Millis wait = std::min(WaitAfterFailures(failure_count_, response), left);
  for (Millis rest = wait; rest.count() > 0; rest -= kInterruptPollInterval) {
    ARROW_RETURN_NOT_OK(Poll(client_->interrupt_check()));
    // What is sent after an interrupt cleans up, so a single hitch should not end it.
    if (IsInterrupted()) return failure_count_ < kQuickAttempts && !response.has_timed_out;
    std::this_thread::sleep_for(std::min(rest, kInterruptPollInterval));
  }
  return true;
}

}  // namespace headrace
