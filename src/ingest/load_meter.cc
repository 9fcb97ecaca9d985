#include "ingest/load_meter.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace headrace {

void LoadMeter::Plan(const std::vector<InputFile>& inputs, int pass_count) {
  fraction_before_plan_ = fraction_;
  done_bytes_ = 0;
  total_bytes_ = 0;
  for (const InputFile& input : inputs) {
    total_bytes_ += pass_count * input.path().size_bytes;
    has_pipe_ |= input.path().size_bytes == 0;
  }
}

Status LoadMeter::Report(const InputFile& input, int64_t row_count) {
  ARROW_RETURN_NOT_OK(Poll(options_->interrupt_check));
  if (!options_->on_progress) return Status::OK();
  row_count_ = std::max(row_count_, row_count);
  if (has_pipe_) return options_->on_progress({row_count_});
  const double bytes = static_cast<double>(done_bytes_) +
                       (input.fraction_read() * static_cast<double>(input.path().size_bytes));
  fraction_ = std::lerp(fraction_before_plan_, 1.0,
                        std::min(bytes / static_cast<double>(total_bytes_), 1.0));
  return options_->on_progress({row_count_, fraction_});
}

}  // namespace headrace
