#pragma once

#include <cstdint>
#include <vector>

#include "headrace/load.h"
#include "ingest/input_file.h"

namespace headrace {

/// Tells a load's caller how far it has come, by the bytes of its passes over the files. Neither
/// the fraction nor the count of rows goes back when a load starts again.
class LoadMeter {
 public:
  /// `options` must outlive this.
  explicit LoadMeter(const LoadOptions& options) : options_(&options) {}

  /// What is left of the work is now that many passes over `inputs`.
  void Plan(const std::vector<InputFile>& inputs, int pass_count);

  void EndPass(const InputFile& input) { done_bytes_ += input.path().size_bytes; }
  /// Takes a pass off the plan, since it did not need to read the file's rows.
  void SkipPass(const InputFile& input) { total_bytes_ -= input.path().size_bytes; }

  /// `input` is being read. Fails if the caller asks to stop.
  Status Report(const InputFile& input, int64_t row_count);

 private:
  const LoadOptions* options_;
  bool has_pipe_ = false;
  int64_t total_bytes_ = 0;
  int64_t done_bytes_ = 0;
  int64_t row_count_ = 0;
  double fraction_ = 0;
  double fraction_before_plan_ = 0;
};

}  // namespace headrace
