#include "cli/progress_bar.h"

#include <unistd.h>

#include <cstdio>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "cli/cell_text.h"

namespace headrace::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar() : is_terminal_(::isatty(STDERR_FILENO) != 0) {}

void ProgressBar::Show(const LoadProgress& progress) {
  constexpr int kWidth = 30;
  const auto now = std::chrono::steady_clock::now();
  if (!is_terminal_ || (is_shown_ && now - shown_at_ < std::chrono::milliseconds(100))) return;
  is_shown_ = true;
  shown_at_ = now;
  const std::string done(static_cast<size_t>(progress.fraction * kWidth), '#');
  const std::string line =
      fmt::format("{}[{:.<{}}] {:3.0f}%  {}", kEraseLine, done, kWidth, 100 * progress.fraction,
                  progress.row_count == 0 ? "reading" : Count(progress.row_count, "row"));
  std::fputs(line.c_str(), stderr);
}

void ProgressBar::Clear() {
  if (std::exchange(is_shown_, false)) std::fputs(kEraseLine, stderr);
}

}  // namespace headrace::cli
