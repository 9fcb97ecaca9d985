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

  // Until the server is well again, nobody waits for it.
  void GiveUpOn(std::string_view server) {
    const std::scoped_lock lock(mutex_);
    const auto found = servers_.find(server);
    if (found == servers_.end()) return;
    if (std::optional<Outage>& outage = found->second) outage->is_given_up = true;
  }

  bool IsHopeless(std::string_view server, Millis allowed) {
    const std::scoped_lock lock(mutex_);
    const auto found = servers_.find(server);
    if (found == servers_.end()) return true;
    const std::optional<Outage>& outage = found->second;
    return outage &&
           (outage->is_given_up ||
            std::chrono::ceil<Millis>(outage->last_failure - outage->first_failure) >= allowed);
  }

 private:
  struct Outage {
    SteadyClock::time_point first_failure;
    SteadyClock::time_point last_failure;
    bool is_given_up = false;
  };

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
  auto& outages = ProcessLocal<Outages>();
  const std::string_view server = AuthorityOf(url);
  ++failure_count_;
  if (left.count() <= 0) return false;
  if (failure_count_ >= kQuickAttempts && outages.IsHopeless(server, allowed)) return false;

  const Millis wait = std::min(WaitAfterFailures(failure_count_, response), left);
  for (Millis rest = wait; rest.count() > 0; rest -= kInterruptPollInterval) {
    ARROW_RETURN_NOT_OK(Poll(client_->interrupt_check()));
    if (IsInterrupted()) {
      outages.GiveUpOn(server);
      // What is sent after an interrupt cleans up, so a single hitch should not end it.
      return failure_count_ < kQuickAttempts && !response.has_timed_out;
    }
    std::this_thread::sleep_for(std::min(rest, kInterruptPollInterval));
  }
  return true;
}

}  // namespace headrace
