#include "commit/row_ids.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "types/system_fields.h"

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
    if (entry.kind == ManifestEntry::kDelete || file.file_source == kCompactedFileSource) continue;
    if (file.write_columns && file.Lists(RowIdField().name)) {
      // Its rows have ids already. A zero stands for this snapshot, in which some were changed.
      if (file.min_sequence_number == 0) file.min_sequence_number = snapshot_id;
      if (file.max_sequence_number == 0) file.max_sequence_number = snapshot_id;
      continue;
    }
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

NewChanges WithRowIds(const PreparedChanges& messages, const std::vector<ManifestEntry>& entries) {
  std::unordered_map<std::string_view, const DataFileMeta*> numbered;
  for (const ManifestEntry& entry : entries) numbered[entry.file.file_name] = &entry.file;
  const auto take_numbers = [&](auto& file) {
    const DataFileMeta& committed = *numbered.at(file.file_name);
    file.first_row_id = committed.first_row_id;
    file.min_sequence_number = committed.min_sequence_number;
    file.max_sequence_number = committed.max_sequence_number;
  };
  NewChanges copies;
  for (const PreparedChange* message : messages) {
    PreparedChange& copy = *copies.emplace_back(std::make_shared<PreparedChange>(
        PreparedChange{message->operation, message->files, message->writer, message->descriptions,
                       message->updated_row_ids}));
    std::ranges::for_each(copy.files.added, take_numbers);
    std::ranges::for_each(copy.descriptions, take_numbers);
    copy.fate->may_be_published = true;
    copy.fate->is_published = true;
  }
  return copies;
}

}  // namespace headrace
