#include "cli/logging.h"

#include <unistd.h>

#include <iostream>
#include <string>
#include <string_view>

#include <headrace/log.h>

#include "cli/safe_text.h"

namespace headrace::cli {

void LogToStandardError(bool is_verbose) {
  // A progress bar may be on the line. It is drawn again with its next step.
  const std::string start = ::isatty(STDERR_FILENO) != 0 ? "\r\x1b[Kheadrace: " : "headrace: ";
  SetLogHandler([is_verbose, start](LogLevel level, std::string_view message) {
    const bool is_warning = level == LogLevel::kWarning;
    if (!is_warning && !is_verbose) return;
    const std::string line = start + (is_warning ? "warning: " : "") + PrintableMessage(message);
    std::cerr << line + '\n';
  });
}

}  // namespace headrace::cli
