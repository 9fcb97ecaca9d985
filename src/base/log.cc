#include "base/log.h"

#include <atomic>
#include <memory>

namespace headrace {
namespace {

// Never destroyed, since the handler may belong to an interpreter that has ended by then.
std::atomic<std::shared_ptr<const LogHandler>>& HandlerOfProcess() {
  static auto* const kHandler = new std::atomic<std::shared_ptr<const LogHandler>>();
  return *kHandler;
}

}  // namespace

void SetLogHandler(LogHandler handler) {
  HandlerOfProcess() = handler ? std::make_shared<const LogHandler>(std::move(handler)) : nullptr;
}

void LogMessage(LogLevel level, std::string_view message) {
  if (const auto handler = HandlerOfProcess().load()) (*handler)(level, message);
}

std::string Stopwatch::Elapsed() const {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  const double seconds = elapsed.count();
  return seconds < 1 ? Format("{:.0f} ms", seconds * 1000) : Format("{:.1f} s", seconds);
}

}  // namespace headrace
