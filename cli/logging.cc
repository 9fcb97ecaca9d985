#include "cli/logging.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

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

void WarnOfNewOptions(const Table& original, const Table& changed) {
  const std::vector<std::string> known = original.Warnings();
  for (const std::string& warning : changed.Warnings()) {
    if (std::ranges::count(known, warning) == 0)
      std::cerr << "headrace: warning: " << Printable(warning) << '\n';
  }
}

}  // namespace headrace::cli
