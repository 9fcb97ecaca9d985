// The records of manifests and manifest lists. Each keeps every field that Java writes, so that one
// can be read and written again unchanged. A "row" is a serialized binary row.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "headrace/data_file.h"
#include "headrace/types.h"

namespace headrace {

/// The row of no fields.
inline std::string EmptyRow() {
  std::string row(12, '\0');
  return row;
}

/// Whether a data file is a sidecar, which its name tells.
enum class FileRole : uint8_t { kNormal, kBlob, kVector };

FileRole RoleOfFile(std::string_view name);

struct SimpleStats {
  /// `stats` has an entry for each field.
  static SimpleStats Of(const std::vector<DataField>& fields,
                        const std::vector<ColumnStats>& stats);

  /// The inverse of Of. What does not fit `fields` is taken as unknown, since statistics only ever
  /// save work.
  std::vector<ColumnStats> Columns(const std::vector<DataField>& fields) const;

  std::string min_row = EmptyRow();
  std::string max_row = EmptyRow();
  std::optional<std::vector<std::optional<int64_t>>> null_counts{std::in_place};
};

/// The `file_source` of a file that a compaction wrote.
inline constexpr int32_t kCompactedFileSource = 1;

struct DataFileMeta {
  /// What a manifest records of a newly appended file. If `dense`, columns with no statistics at
  /// all are left out of them.
  static DataFileMeta Of(const DataFile& file, const std::vector<DataField>& fields, bool dense,
                         int64_t creation_time_millis);

  /// Whether the file's write columns include that column of its own schema.
  bool Lists(const std::string& column) const;

  /// The statistics of each of `fields`, the columns of the file's schema.
  std::vector<ColumnStats> ValueStats(const std::vector<DataField>& fields) const;

  /// The file as a caller sees it. `fields` are the columns of its schema.
  DataFile Describe(const std::vector<DataField>& fields) const;

  std::string file_name;
  int64_t file_size_bytes = 0;
  int64_t row_count = 0;
  std::string min_key_row = EmptyRow();
  std::string max_key_row = EmptyRow();
  SimpleStats key_stats;
  SimpleStats value_stats;
  int64_t min_sequence_number = 0;
  int64_t max_sequence_number = 0;
  int64_t schema_id = 0;
  int32_t level = 0;
  std::vector<std::string> extra_files;
  std::optional<Timestamp> creation_time;
  std::optional<int64_t> delete_row_count;
  std::optional<std::string> embedded_index;
  std::optional<int32_t> file_source;  ///< 0 if appended, 1 if made by compaction.
  /// The columns that have statistics. If it is absent, all have.
  std::optional<std::vector<std::string>> value_stats_columns;
  std::optional<std::string> external_path;
  std::optional<int64_t> first_row_id;
  std::optional<std::vector<std::string>> write_columns;
  std::optional<std::vector<int64_t>> write_column_sequences;

  /// A later Paimon wrote fields that are not listed here, which would be lost if the entry were
  /// written again.
  bool has_unknown_fields = false;
};

struct ManifestEntry {
  static constexpr int32_t kAdd = 0;
  static constexpr int32_t kDelete = 1;

  /// Names the file. It is equal for an addition and the deletion that cancels it.
  std::string Identity() const;

  int32_t kind = kAdd;
  std::string partition_row;
  int32_t bucket = 0;
  int32_t total_buckets = -1;
  DataFileMeta file;
};

/// A manifest, as a manifest list describes it.
struct ManifestFileMeta {
  std::string file_name;
  int64_t file_size_bytes = 0;
  int64_t added_file_count = 0;
  int64_t deleted_file_count = 0;
  SimpleStats partition_stats;
  int64_t schema_id = 0;
  std::optional<int32_t> min_bucket;
  std::optional<int32_t> max_bucket;
  std::optional<int32_t> min_level;
  std::optional<int32_t> max_level;
  std::optional<int64_t> min_row_id;
  std::optional<int64_t> max_row_id;
  std::optional<int32_t> total_buckets;
  std::optional<std::vector<std::string>> extra_files;
};

using EntryViews = std::vector<const ManifestEntry*>;

/// The entries of each bucket of each partition, in the order in which they first come.
std::vector<EntryViews> GroupByBucket(const std::vector<ManifestEntry>& entries);

}  // namespace headrace
