#pragma once

#include <chrono>

#include <headrace/load.h>

namespace headrace::cli {

/// One line on standard error, if that is a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Clear(); }

  void Show(const LoadProgress& progress);
  void Clear();

 private:
  bool is_terminal_;
  bool is_shown_ = false;
  std::chrono::steady_clock::time_point began_at_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point rows_began_at_ = began_at_;
  std::chrono::steady_clock::time_point shown_at_;
};

}  // namespace headrace::cli
