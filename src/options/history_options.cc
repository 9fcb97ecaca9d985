#include "options/history_options.h"

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "options/option_reader.h"
#include "options/time_zone_options.h"

namespace headrace {
namespace {

constexpr const char* kBranchOption = "branch";
constexpr int64_t kTagMinuteMillis = 60'000;
constexpr int64_t kTagHourMillis = 60 * kTagMinuteMillis;

std::optional<int64_t> DurationIfSet(OptionReader& reader, std::string_view key) {
  return reader.IsSet(key) ? std::optional(reader.DurationMillis(key)) : std::nullopt;
}

Result<TimeZone> ZoneOfAutoTags(const Options& options, AutoTagOptions::Mode mode) {
  const bool is_watermark = mode == AutoTagOptions::Mode::kWatermark;
  const char* key = is_watermark ? "sink.watermark-time-zone" : "sink.process-time-zone";
  const OptionReader reader(options);
  if (!is_watermark && !reader.IsSet(key)) return TimeZoneOptions::Parse(options).JvmZone();
  return Annotate(TimeZone::Named(reader.Text(key)), "option " + Quote(key));
}

// Sets the length of a period, and returns the pattern of its name.
std::string_view ReadTagPeriod(OptionReader& reader, AutoTagOptions& tags) {
  constexpr const char* kDurationKey = "tag.creation-period-duration";
  if (reader.IsSet(kDurationKey)) {
    tags.period_millis = reader.DurationMillis(kDurationKey);
    // The name of a tag tells nothing finer than minutes.
    if (tags.period_millis == 0 || tags.period_millis % kTagMinuteMillis != 0)
      reader.Refuse(kDurationKey, "a whole number of minutes");
    return "yyyyMMddHHmm";
  }
  const int hours =
      reader.Choice<int>("tag.creation-period", {{"daily", 24}, {"hourly", 1}, {"two-hours", 2}});
  tags.period_millis = hours * kTagHourMillis;
  if (hours == 2) return "yyyy-MM-dd HH";
  const bool is_daily = hours == 24;
  return reader.Choice<std::string_view>(
      "tag.period-formatter",
      {{"with_dashes", is_daily ? "yyyy-MM-dd" : "yyyy-MM-dd HH"},
       {"without_dashes", is_daily ? "yyyyMMdd" : "yyyyMMdd HH"},
       {"without_dashes_and_spaces", is_daily ? "yyyyMMdd" : "yyyyMMddHH"}});
}

}  // namespace

std::optional<std::string> TakeBranchOption(Options& options) {
  auto option = options.extract(kBranchOption);
  return option ? std::optional(std::move(option.mapped())) : std::nullopt;
}

Status CheckHasNoBranchOption(const Options& stored) {
  const std::string name = OptionReader(stored).Text(kBranchOption);
  if (name == DefaultOf(kBranchOption)) return Status::OK();
  return Error(ErrorKind::kUnsupported,
               "option {} = {} is not supported in a table's schema; create the table and the "
               "branch first, and then give the option to a handle",
               Quote(kBranchOption), Quote(name));
}

std::optional<std::string> OptionThatNamesBranch(const Options& options, std::string_view name) {
  for (const char* key : {"scan.fallback-branch", "scan.primary-branch",
                          "scan.fallback-snapshot-branch", "scan.fallback-delta-branch"}) {
    if (OptionReader(options).TextIfSet(key) == name) return key;
  }
  return std::nullopt;
}

Result<TagRules> TagRules::Parse(const Options& options) {
  OptionReader reader(options);
  const TagRules rules = {DurationIfSet(reader, "tag.default-time-retained"),
                          reader.Flag("tag.time-expire-enabled"),
                          reader.Flag("tag.create-success-file")};
  return reader.Checked(rules);
}

Result<AutoTagOptions> AutoTagOptions::Parse(const Options& options) {
  using enum Mode;
  OptionReader reader(options);
  AutoTagOptions tags;
  tags.mode = reader.Choice<Mode>("tag.automatic-creation", {{"none", kNone},
                                                             {"process-time", kProcessTime},
                                                             {"watermark", kWatermark},
                                                             {"batch", kBatch}});
  if (tags.mode == kNone) return reader.Checked(std::move(tags));
  if (!Trim(reader.Text("tag.callbacks")).empty()) {
    return Error(ErrorKind::kUnsupported,
                 "option 'tag.callbacks' names Java classes, which cannot be told of the tags that "
                 "'tag.automatic-creation' makes here");
  }
  ARROW_RETURN_NOT_OK(TagRules::Parse(options));
  ARROW_ASSIGN_OR_RAISE(tags.zone, ZoneOfAutoTags(options, tags.mode));
  if (reader.IsSet("tag.num-retained-max"))
    tags.max_count = reader.Integer("tag.num-retained-max", 1);

  std::string_view pattern = "'batch-write-'yyyy-MM-dd";
  if (tags.mode == kBatch) {
    constexpr const char* kNameKey = "tag.batch.customized-name";
    tags.batch_name = reader.TextIfSet(kNameKey);
    if (tags.batch_name && (Trim(*tags.batch_name).empty() || !IsFileName(*tags.batch_name)))
      reader.Refuse(kNameKey, "a name for a tag");
  } else {
    pattern = ReadTagPeriod(reader, tags);
    tags.completes_periods = reader.Flag("tag.automatic-completion");
    tags.delay_millis = reader.DurationMillis("tag.creation-delay");
    if (tags.delay_millis >= tags.period_millis)
      reader.Refuse("tag.creation-delay", "shorter than the period of a tag");
  }
  ARROW_ASSIGN_OR_RAISE(tags.names, WallClockPattern::Parse(pattern));
  return reader.Checked(std::move(tags));
}

Result<PartitionExpiryOptions> PartitionExpiryOptions::Parse(const Options& options) {
  OptionReader reader(options);
  PartitionExpiryOptions expiry;
  expiry.retained_millis = DurationIfSet(reader, "partition.expiration-time");
  if (!expiry.retained_millis) return expiry;
  expiry.goes_by_values = reader.Choice<bool>("partition.expiration-strategy",
                                              {{"values-time", true}, {"update-time", false}});
  expiry.max_count = reader.Integer("partition.expiration-max-num", 0);
  expiry.check_interval_millis = reader.DurationMillis("partition.expiration-check-interval");
  if (!expiry.goes_by_values) return reader.Checked(std::move(expiry));

  expiry.text_pattern = reader.TextIfSet("partition.timestamp-pattern");
  constexpr const char* kFormatKey = "partition.timestamp-formatter";
  std::vector<std::string> patterns = {"y-M-d", "y-M-d H:m:s"};
  for (size_t digits = 1; digits <= 9; ++digits)
    patterns.push_back("y-M-d H:m:s." + std::string(digits, 'S'));
  if (reader.IsSet(kFormatKey)) patterns = {reader.Text(kFormatKey)};
  for (const std::string& pattern : patterns) {
    ARROW_ASSIGN_OR_RAISE(expiry.formats.emplace_back(),
                          Annotate(WallClockPattern::Parse(pattern),
                                   Format("option {} = {}", Quote(kFormatKey), Quote(pattern))));
  }
  return reader.Checked(std::move(expiry));
}

}  // namespace headrace
