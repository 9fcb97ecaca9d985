#include "commit/row_ids.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

namespace headrace {

int64_t AssignRowIds(std::vector<ManifestEntry>& entries, int64_t snapshot_id,
                     int64_t next_row_id) {
  // The ids of a partition run on without a gap, so that its files can be compacted into one.
  std::map<std::string, size_t> ranks;
  for (const ManifestEntry& entry : entries) ranks.try_emplace(entry.partition_row, ranks.size());
  std::ranges::stable_sort(
      entries, {}, [&](const ManifestEntry& entry) { return ranks.at(entry.partition_row); });

  int64_t first_of_group = next_row_id;
  std::map<std::optional<std::vector<std::string>>, int64_t> rows_of_series;
  for (ManifestEntry& entry : entries) {
    DataFileMeta& file = entry.file;
    file.min_sequence_number = file.max_sequence_number =
        std::max(snapshot_id, file.min_sequence_number);
    if (file.first_row_id) continue;
    if (RoleOfFile(file.file_name) == FileRole::kNormal) {
      first_of_group = next_row_id;
      next_row_id += file.row_count;
      rows_of_series.clear();
    }
    int64_t& rows_before = rows_of_series[file.write_columns];
    file.first_row_id = first_of_group + rows_before;
    rows_before += file.row_count;
  }
  return next_row_id;
}

}  // namespace headrace
