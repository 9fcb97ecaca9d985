#include "cli/progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "cli/cell_text.h"

namespace headrace::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

std::string DurationText(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

ProgressBar::ProgressBar() : is_terminal_(::isatty(STDERR_FILENO) != 0) {}

void ProgressBar::Show(const LoadProgress& progress) {
  constexpr int kWidth = 20;
  const auto now = std::chrono::steady_clock::now();
  if (!is_terminal_ || (is_shown_ && now - shown_at_ < std::chrono::milliseconds(100))) return;
  is_shown_ = true;
  shown_at_ = now;
  const auto seconds_since = [&](auto time) {
    return std::chrono::duration<double>(now - time).count();
  };
  std::string line = kEraseLine;
  const double fraction = progress.fraction.value_or(0);
  if (progress.fraction)
    line += fmt::format("[{:.<{}}] {:3.0f}%  ",
                        std::string(static_cast<size_t>(fraction * kWidth), '#'), kWidth,
                        100 * fraction);
  if (progress.row_count == 0) {
    rows_began_at_ = now;
    line += "reading";
  } else {
    const double rate =
        static_cast<double>(progress.row_count) / std::max(seconds_since(rows_began_at_), 1e-3);
    line += fmt::format("{}, {}/s", Count(progress.row_count, "row"),
                        fmt::group_digits(std::llround(rate)));
  }
  if (fraction > 0)
    line += fmt::format(", {} left",
                        DurationText(seconds_since(began_at_) * (1 - fraction) / fraction));
  std::fputs(line.c_str(), stderr);
}

void ProgressBar::Clear() {
  if (std::exchange(is_shown_, false)) std::fputs(kEraseLine, stderr);
}

}  // namespace headrace::cli
