#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>

#include "base/format.h"
#include "headrace/log.h"

namespace headrace {

void LogMessage(LogLevel level, std::string_view message);

/// REQUIRES: this is the caller's own thread rather than a worker, and it holds no lock.
template <typename... Args>
void Log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
  LogMessage(level, Format(format, std::forward<Args>(args)...));
}

/// Measures how long an operation takes, for the log.
class Stopwatch {
 public:
  /// The time since construction, such as "12 ms" or "3.4 s".
  std::string Elapsed() const;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace headrace
