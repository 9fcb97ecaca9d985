// The options for branches, for tags that commits make, and for what expires besides snapshots.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "headrace/error.h"
#include "headrace/options.h"
#include "types/time_zone.h"
#include "types/wall_clock.h"

namespace headrace {

/// Removes the option `branch` from a caller's options, and returns its value.
std::optional<std::string> TakeBranchOption(Options& options);

/// Refuses a stored `branch`, by which Java would open another branch than the one that has it.
Status CheckHasNoBranchOption(const Options& stored);

/// The key of an option by which reads depend on the branch of that name, if there is one.
std::optional<std::string> OptionThatNamesBranch(const Options& options, std::string_view name);

/// What holds for every tag.
struct TagRules {
  static Result<TagRules> Parse(const Options& options);

  std::optional<int64_t> default_retained_millis = {};
  bool expire_by_time = true;
  bool have_success_files = false;
};

/// Which tags commits make.
struct AutoTagOptions {
  enum class Mode : uint8_t { kNone, kProcessTime, kWatermark, kBatch };

  static Result<AutoTagOptions> Parse(const Options& options);

  Mode mode = Mode::kNone;
  TimeZone zone = {};  ///< The zone in which periods begin and batches have their dates.
  std::optional<int64_t> max_count = {};

  // For kProcessTime and kWatermark.
  int64_t period_millis = 0;
  int64_t delay_millis = 0;
  bool completes_periods = false;  ///< A period in which nothing was committed gets a tag too.

  /// Spells the start of a period, or the day of a batch, as the name of its tag.
  WallClockPattern names = {};
  std::optional<std::string> batch_name = {};  ///< The name of every batch's tag, if it is fixed.
};

struct PartitionExpiryOptions {
  static Result<PartitionExpiryOptions> Parse(const Options& options);

  std::optional<int64_t> retained_millis = {};  ///< Absent if partitions do not expire.
  bool goes_by_values = true;                   ///< Otherwise it goes by the newest file.
  int64_t max_count = 0;                        ///< How many may expire at once.
  int64_t check_interval_millis = 0;
  /// Such as "$year-$month-$day". Without it, the time is the value of the first partition key.
  std::optional<std::string> text_pattern = {};
  /// The text is a time if it fits one of these.
  std::vector<WallClockPattern> formats = {};
};

}  // namespace headrace
