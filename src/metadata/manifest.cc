#include "metadata/manifest.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "columns/column_stats.h"
#include "encoding/binary_row.h"
#include "types/system_fields.h"

namespace headrace {

FileRole RoleOfFile(std::string_view name) {
  if (name.ends_with(".blob") || name.ends_with(".video")) return FileRole::kBlob;
  return name.find(".vector.") != std::string_view::npos ? FileRole::kVector : FileRole::kNormal;
}

SimpleStats SimpleStats::Of(const std::vector<DataField>& fields,
                            const std::vector<ColumnStats>& stats) {
  List mins;
  List maxes;
  std::vector<std::optional<int64_t>> null_counts;
  for (const ColumnStats& column : stats) {
    mins.push_back(column.min);
    maxes.push_back(column.max);
    null_counts.push_back(column.null_count);
  }
  return {SerializeRow(fields, mins), SerializeRow(fields, maxes), std::move(null_counts)};
}

std::vector<ColumnStats> SimpleStats::Columns(const std::vector<DataField>& fields) const {
  std::vector<ColumnStats> stats(fields.size());
  Result<List> mins = DeserializeRow(fields, min_row);
  Result<List> maxes = DeserializeRow(fields, max_row);
  for (size_t i = 0; mins.ok() && maxes.ok() && i < stats.size(); ++i) {
    stats[i] = {std::move((*mins)[i]), std::move((*maxes)[i]), std::nullopt};
    if (null_counts && null_counts->size() == stats.size()) stats[i].null_count = (*null_counts)[i];
  }
  return stats;
}

std::vector<ColumnStats> DataFileMeta::ValueStats(const std::vector<DataField>& fields) const {
  const auto& names = value_stats_columns ? value_stats_columns : write_columns;
  if (!names) return value_stats.Columns(fields);
  std::vector<ColumnStats> stats(fields.size());
  std::vector<int> positions;
  std::vector<DataField> kept_fields;
  for (const std::string& name : *names) {
    const std::optional<int> position = FindField(fields, name);
    // A file that stores row ids has its two system columns last.
    if (!position && name != RowIdField().name && name != SequenceNumberField().name) return stats;
    if (position) positions.push_back(*position);
    kept_fields.push_back(position ? fields[*position] : RowIdField());
    if (position && positions.size() < kept_fields.size()) return stats;
  }
  std::vector<ColumnStats> kept = value_stats.Columns(kept_fields);
  for (size_t i = 0; i < positions.size(); ++i) stats[positions[i]] = std::move(kept[i]);
  return stats;
}

DataFile DataFileMeta::Describe(const std::vector<DataField>& fields) const {
  return {.file_name = file_name,
          .size_bytes = file_size_bytes,
          .row_count = row_count,
          .min_sequence_number = min_sequence_number,
          .max_sequence_number = max_sequence_number,
          .schema_id = schema_id,
          .level = level,
          .stats = ValueStats(fields),
          .write_columns = write_columns.value_or(std::vector<std::string>()),
          .first_row_id = first_row_id,
          .extra_files = extra_files,
          .external_path = external_path};
}

bool DataFileMeta::Lists(const std::string& column) const {
  return !write_columns || std::ranges::count(*write_columns, column) > 0;
}

DataFileMeta DataFileMeta::Of(const DataFile& file, const std::vector<DataField>& fields,
                              bool dense, int64_t creation_time_millis) {
  DataFileMeta meta;
  if (!file.write_columns.empty()) meta.write_columns = file.write_columns;
  const bool drops_unknown = dense || RoleOfFile(file.file_name) == FileRole::kBlob;
  std::vector<DataField> kept_fields;
  std::vector<ColumnStats> kept_stats;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!meta.Lists(fields[i].name) || (drops_unknown && !file.stats[i].null_count) ||
        WouldMisleadMinAndMax(file.stats[i], fields[i].type, file.row_count)) {
      continue;
    }
    kept_fields.push_back(fields[i]);
    kept_stats.push_back(file.stats[i]);
  }

  meta.file_name = file.file_name;
  meta.external_path = file.external_path;
  meta.file_size_bytes = file.size_bytes;
  meta.row_count = file.row_count;
  meta.value_stats = SimpleStats::Of(kept_fields, kept_stats);
  // The columns are listed even if they are just the write columns, since Spark's MIN and MAX do
  // not look at those.
  if (kept_fields.size() < fields.size()) meta.value_stats_columns = NamesOf(kept_fields);
  meta.first_row_id = file.first_row_id;
  meta.extra_files = file.extra_files;
  meta.min_sequence_number = file.min_sequence_number;
  meta.max_sequence_number = file.max_sequence_number;
  meta.schema_id = file.schema_id;
  meta.level = file.level;
  meta.creation_time = Timestamp{creation_time_millis};
  meta.delete_row_count = 0;
  meta.file_source = 0;
  return meta;
}

std::string ManifestEntry::Identity() const {
  return Format("{} {} {}/{}/{}/{} {}{}", bucket, file.level, file.file_name,
                JoinText(file.extra_files, ","), file.external_path.value_or(""),
                partition_row.size(), partition_row, file.embedded_index.value_or(""));
}

std::vector<EntryViews> GroupByBucket(const std::vector<ManifestEntry>& entries) {
  std::map<std::pair<std::string_view, int32_t>, size_t> positions;
  std::vector<EntryViews> buckets;
  for (const ManifestEntry& entry : entries) {
    const auto [position, is_new] =
        positions.try_emplace({entry.partition_row, entry.bucket}, buckets.size());
    (is_new ? buckets.emplace_back() : buckets[position->second]).push_back(&entry);
  }
  return buckets;
}

}  // namespace headrace
