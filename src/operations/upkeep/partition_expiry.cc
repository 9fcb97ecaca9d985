#include "operations/upkeep/partition_expiry.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "columns/text/java_text.h"
#include "commit/committer.h"
#include "commit/message_changes.h"
#include "metadata/partition_totals.h"
#include "types/wall_clock.h"

namespace headrace {
namespace {

constexpr int kMaxPartitionExpiryAttempts = 3;

// The text of a partition's time. Nothing if it needs a value that is null.
std::optional<std::string> TimeTextOf(const Partition& partition, const std::vector<DataField>& key,
                                      std::string_view pattern) {
  std::string text;
  while (!pattern.empty()) {
    // In "$day2", a key "day2" goes before a key "day".
    const DataField* named = nullptr;
    for (const DataField& field : key) {
      if (pattern.starts_with("$" + field.name) &&
          (named == nullptr || field.name.size() > named->name.size()))
        named = &field;
    }
    if (named == nullptr) {
      text += pattern.front();
      pattern.remove_prefix(1);
      continue;
    }
    const Value& value = partition.values.at(named->name);
    if (value.is_null()) return std::nullopt;
    text += JavaText(value, named->type);
    pattern.remove_prefix(1 + named->name.size());
  }
  return text;
}

// The instant from which a partition's age counts.
std::optional<int64_t> TimeOfPartition(const Partition& partition, const TableContext& table,
                                       const PartitionExpiryOptions& options,
                                       const TimeZone& zone) {
  if (!options.goes_by_values) {
    const int64_t millis = partition.last_file_millis;
    if (millis == 0) return std::nullopt;
    // Headrace records an instant and Java a wall clock, so the later of the two readings counts.
    return std::max(millis, EpochMillisOf(millis, zone));
  }
  const std::vector<DataField>& key = table.partitions.key().fields;
  const std::string pattern = options.text_pattern.value_or("$" + key[0].name);
  const std::optional<std::string> text = TimeTextOf(partition, key, pattern);
  if (!text) return std::nullopt;
  const bool is_utc = std::ranges::any_of(key, [&](const DataField& field) {
    return field.type.kind() == TypeKind::kZonedTimestamp &&
           pattern.find("$" + field.name) != std::string::npos;
  });
  for (const WallClockPattern& format : options.formats) {
    if (const std::optional<int64_t> time = format.Read(*text))
      return is_utc ? *time : EpochMillisOf(*time, zone);
  }
  return std::nullopt;
}

// It conflicts with a commit that has written to one of the partitions since `seen`.
Status DropPartitionRows(const TableContext& opened, const std::set<std::string>& rows,
                         const std::optional<SnapshotFile>& seen,
                         const InterruptCheck& interrupt_check) {
  ARROW_ASSIGN_OR_RAISE(const TablePtr table, opened.UnderLatestSchema());
  ARROW_ASSIGN_OR_RAISE(Committer committer, Committer::Open(table, interrupt_check));
  const TableChange change =
      OverwriteOf(*table, {}, [&](const std::string& row) { return rows.contains(row); }, seen);
  return committer.Commit(change, kBatchIdentifier, [](PublishOutcome) {}).status();
}

Result<PartitionExpiry> ExpirePartitionsOnce(const TableContext& table,
                                             const PartitionExpiryOptions& options, bool dry_run,
                                             const InterruptCheck& interrupt_check) {
  PartitionExpiry expiry;
  ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotFile> latest, table.LatestSnapshot());
  if (!latest) return expiry;
  ARROW_ASSIGN_OR_RAISE(const TimeZone zone, table.options.zones.JvmZone());
  ARROW_ASSIGN_OR_RAISE(const auto partitions, PartitionsIn(table, *latest));
  const int64_t cutoff = table.environment.clock->NowMillis() - options.retained_millis.value_or(0);

  std::set<std::pair<int64_t, std::string>> oldest_first;
  for (const auto& [row, partition] : partitions) {
    const std::optional<int64_t> time = TimeOfPartition(partition, table, options, zone);
    if (!time) expiry.undated.push_back(partition.name);
    if (time && *time < cutoff) oldest_first.emplace(*time, row);
  }
  std::set<std::string> rows;
  for (const auto& [time, row] : oldest_first) {
    if (std::ssize(rows) == options.max_count) break;
    rows.insert(row);
    expiry.expired.push_back(partitions.at(row).name);
  }
  std::ranges::sort(expiry.expired);
  std::ranges::sort(expiry.undated);
  if (!dry_run && !rows.empty())
    ARROW_RETURN_NOT_OK(DropPartitionRows(table, rows, latest, interrupt_check));
  return expiry;
}

}  // namespace

Result<PartitionExpiry> ExpirePartitions(const TableContext& table, bool dry_run,
                                         const InterruptCheck& interrupt_check) {
  const Stopwatch stopwatch;
  ARROW_ASSIGN_OR_RAISE(const PartitionExpiryOptions options, table.options.partition_expiry);
  if (!options.retained_millis || table.schema.partition_keys.empty()) return PartitionExpiry();
  for (int attempt = 1;; ++attempt) {
    Result<PartitionExpiry> expiry = ExpirePartitionsOnce(table, options, dry_run, interrupt_check);
    if (expiry.ok() && !dry_run && !expiry->expired.empty()) {
      Log(LogLevel::kInfo, "{}: expired {} partitions in {}", table.branch_directory(),
          expiry->expired.size(), stopwatch.Elapsed());
    }
    if (expiry.ok() || KindOf(expiry.status()) != ErrorKind::kCommitConflict) return expiry;
    if (attempt == kMaxPartitionExpiryAttempts)
      return Annotate(expiry.status(), "cannot expire partitions");
  }
}

}  // namespace headrace
