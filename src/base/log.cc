#include "base/log.h"

#include <atomic>

namespace headrace {
namespace {

// A handler is never destroyed, so a thread that logs needs no lock, which a fork could leave held.
// It may also belong to an interpreter that has ended by the time the process does.
struct InstalledHandler {
  LogHandler handler;
  const InstalledHandler* replaced = nullptr;
};

std::atomic<const InstalledHandler*> installed_handler = nullptr;

}  // namespace

void SetLogHandler(LogHandler handler) {
  auto* next = new InstalledHandler{std::move(handler)};
  next->replaced = installed_handler.exchange(next);
}

void LogMessage(LogLevel level, std::string_view message) {
  const InstalledHandler* installed = installed_handler.load();
  if (installed != nullptr && installed->handler) installed->handler(level, message);
}

std::string Stopwatch::Elapsed() const {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  const double seconds = elapsed.count();
  return seconds < 1 ? Format("{:.0f} ms", seconds * 1000) : Format("{:.1f} s", seconds);
}

}  // namespace headrace
