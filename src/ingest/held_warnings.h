#pragma once

#include <string>
#include <utility>
#include <vector>

#include "headrace/load.h"
#include "ingest/new_columns.h"

namespace headrace {

/// Keeps back what a survey of text says of new columns, until some rows have proved to fit them.
///
/// A survey passes over bad rows. If all are bad, as under a header that is too short, it finds
/// only nulls, and a warning of that would hide the error that follows.
class HeldWarnings {
 public:
  /// `options` must outlive this.
  explicit HeldWarnings(const LoadOptions& options) : options_(&options) {}

  /// The same options, with their warnings held. They must not outlive this.
  LoadOptions Holding() {
    LoadOptions holding = *options_;
    holding.on_warning = [this](const std::string& warning) { held_.push_back(warning); };
    return holding;
  }

  void Release() {
    for (const std::string& warning : std::exchange(held_, {})) Warn(*options_, warning);
  }

 private:
  const LoadOptions* options_;
  std::vector<std::string> held_;
};

}  // namespace headrace
