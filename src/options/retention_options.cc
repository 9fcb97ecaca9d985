#include "options/retention_options.h"

#include <algorithm>
#include <string>

#include "options/option_reader.h"

namespace headrace {
namespace {

constexpr const char* kMinSnapshotsKey = "snapshot.num-retained.min";
constexpr const char* kMaxSnapshotsKey = "snapshot.num-retained.max";
constexpr const char* kSnapshotTimeKey = "snapshot.time-retained";
constexpr const char* kMinChangelogsKey = "changelog.num-retained.min";
constexpr const char* kMaxChangelogsKey = "changelog.num-retained.max";
constexpr const char* kChangelogTimeKey = "changelog.time-retained";

Result<Retention> RetentionOfSnapshots(Options options, const RetentionOptions::Given& given) {
  if (given.min_count) options[kMinSnapshotsKey] = std::to_string(*given.min_count);
  if (given.max_count) options[kMaxSnapshotsKey] = std::to_string(*given.max_count);
  if (given.millis) options[kSnapshotTimeKey] = std::to_string(*given.millis);

  OptionReader reader(options);
  const int64_t min_count = reader.Integer(kMinSnapshotsKey, 1);
  const int64_t max_count = reader.Integer(kMaxSnapshotsKey, given.min_count ? min_count : 1);
  return reader.Checked(Retention{std::min(min_count, max_count), max_count,
                                  reader.DurationMillis(kSnapshotTimeKey)});
}

// An option that is not set has the value of the table's own option for snapshots.
Retention RetentionOfChangelogs(OptionReader& reader) {
  const int64_t min_count = reader.Integer(reader.Either(kMinChangelogsKey, kMinSnapshotsKey), 1);
  const int64_t max_count = reader.Integer(reader.Either(kMaxChangelogsKey, kMaxSnapshotsKey), 1);
  const int64_t millis = reader.DurationMillis(reader.Either(kChangelogTimeKey, kSnapshotTimeKey));
  // A minimum that is set for changelogs beats a maximum that is only that of snapshots.
  if (reader.IsSet(kMinChangelogsKey) && !reader.IsSet(kMaxChangelogsKey))
    return {min_count, std::max(min_count, max_count), millis};
  return {std::min(min_count, max_count), max_count, millis};
}

}  // namespace

Result<RetentionOptions> RetentionOptions::Parse(const Options& options, const Given& given) {
  RetentionOptions retention;
  ARROW_ASSIGN_OR_RAISE(retention.snapshots, RetentionOfSnapshots(options, given));
  OptionReader reader(options);
  const bool has_own_rules = reader.IsSet(kMinChangelogsKey) || reader.IsSet(kMaxChangelogsKey) ||
                             reader.IsSet(kChangelogTimeKey);
  retention.changelogs = has_own_rules ? RetentionOfChangelogs(reader) : retention.snapshots;
  retention.consumers_need_only_changelogs = reader.Flag("consumer.changelog-only");
  if (reader.IsSet("consumer.expiration-time"))
    retention.consumer_millis = reader.DurationMillis("consumer.expiration-time");
  return reader.Checked(retention);
}

}  // namespace headrace
