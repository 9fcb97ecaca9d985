#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace headrace {

enum class LogLevel : uint8_t {
  kDebug,    ///< A step of an operation.
  kInfo,     ///< What a commit, a retry, a compaction or an expiry did, and how long it took.
  kWarning,  ///< Something that failed without failing the call, such as upkeep after a commit.
};

/// Takes one line of text. It is called on the thread that called Headrace, and must not throw.
using LogHandler = std::function<void(LogLevel level, std::string_view message)>;

/// Sets the handler of the whole process. By default, and with an empty one, nothing is logged.
/// A handler that is replaced is never destroyed, since another thread may still be in it.
void SetLogHandler(LogHandler handler);

}  // namespace headrace
