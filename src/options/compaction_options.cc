#include "options/compaction_options.h"

#include <algorithm>

#include "options/job_options.h"
#include "options/option_reader.h"
#include "options/option_table.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

ChangelogOptions ReadChangelog(OptionReader& reader, const Schema& schema) {
  ChangelogOptions changelog = {
      .omits_update_before = reader.Flag("changelog-producer.ignore-update-before"),
      .omits_deletes = reader.Flag("changelog-producer.ignore-delete")};
  if (!reader.Flag("changelog-producer.row-deduplicate")) return changelog;
  const std::vector<std::string> ignored =
      reader.Items("changelog-producer.row-deduplicate-ignore-fields");
  std::vector<int>& compared = changelog.compared_columns.emplace();
  for (int i = 0; i < std::ssize(schema.fields); ++i) {
    if (std::ranges::count(ignored, schema.fields[i].name) == 0) compared.push_back(i);
  }
  return changelog;
}

std::optional<RowLifetime> ReadRowLifetime(OptionReader& reader, const Schema& schema) {
  constexpr std::string_view kTimeKey = "record-level.expire-time";
  constexpr std::string_view kColumnKey = "record-level.time-field";
  if (!reader.IsSet(kTimeKey)) return std::nullopt;
  const std::optional<int> column = FindField(schema.fields, reader.Text(kColumnKey));
  const TypeKind kind = column ? schema.fields[*column].type.kind() : TypeKind::kRow;
  if (kind != TypeKind::kInt && kind != TypeKind::kBigInt && !IsTimestamp(kind))
    reader.Refuse(kColumnKey, "an INT, BIGINT or TIMESTAMP column, for 'record-level.expire-time'");
  return RowLifetime{column.value_or(0), reader.DurationMillis(kTimeKey) / 1000};
}

void ReadKeyedCompaction(OptionReader& reader, const Schema& schema,
                         CompactionOptions& compaction) {
  constexpr std::string_view kCommitsKey = "full-compaction.delta-commits";
  compaction.empties_level_zero = reader.Flag("compaction.force-up-level-0");
  if (reader.IsSet(kCommitsKey)) {
    compaction.commits_per_full_compaction = reader.Integer(kCommitsKey, 1);
  } else if (SettingOf(schema.options, "changelog-producer") == "full-compaction") {
    compaction.commits_per_full_compaction = 1;
  }
  compaction.changelog = ReadChangelog(reader, schema);
  compaction.row_lifetime = ReadRowLifetime(reader, schema);
}

}  // namespace

Result<CompactionOptions> CompactionOptions::Parse(const Schema& schema) {
  constexpr double kMaxFileBytes = 1e18;  // It keeps the conversion below within 64 bits.
  OptionReader reader(schema.options);
  CompactionOptions compaction;
  compaction.max_runs = reader.Integer("num-sorted-run.compaction-trigger", 1);
  compaction.top_level = static_cast<int32_t>(
      reader.IsSet("num-levels") ? reader.Integer("num-levels", 2) - 1 : compaction.max_runs);
  compaction.max_amplification_percent =
      reader.Integer("compaction.max-size-amplification-percent", 0);
  compaction.size_ratio_percent = reader.Integer("compaction.size-ratio", 0);
  const double ratio = reader.Fraction("compaction.small-file-ratio");
  compaction.small_file_bytes = static_cast<int64_t>(
      std::min(ratio * static_cast<double>(ReadTargetFileBytes(reader, schema)), kMaxFileBytes));
  compaction.has_64_bit_vectors = reader.Flag("deletion-vectors.bitmap64");
  compaction.compacts_blobs = reader.Flag("blob-compaction.enabled");
  if (schema.primary_keys.empty()) {
    compaction.min_small_file_count = reader.Integer("compaction.min.file-num", 0);
    compaction.max_deleted_share = reader.Fraction("compaction.delete-ratio-threshold");
  } else {
    ReadKeyedCompaction(reader, schema, compaction);
  }
  return reader.Checked(std::move(compaction));
}

}  // namespace headrace
