#include "metadata/partition_totals.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "columns/array_values.h"
#include "encoding/binary_row.h"
#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

// For each data file that has a deletion vector, how many rows that deletes, if it is recorded.
using DeletedRowCounts = std::unordered_map<std::string, std::optional<int64_t>>;

DeletedRowCounts CountDeletedRows(const std::vector<IndexEntry>& indexes) {
  DeletedRowCounts counts;
  for (const IndexEntry& index : indexes) {
    if (!index.deletion_ranges) continue;
    for (const std::optional<DeletionRange>& range : *index.deletion_ranges) {
      if (range) counts[range->data_file_name] = range->cardinality;
    }
  }
  return counts;
}

// Files with the same row ids hold different columns of the same rows.
std::optional<int64_t> RowCountOfAppended(const EntryViews& entries,
                                          const DeletedRowCounts& deleted) {
  int64_t count = 0;
  std::vector<Run> id_runs;
  for (const ManifestEntry* entry : entries) {
    const DataFileMeta& file = entry->file;
    if (file.first_row_id) {
      id_runs.push_back({*file.first_row_id, *file.first_row_id + file.row_count});
    } else {
      count += file.row_count;
    }
    const auto vector = deleted.find(file.file_name);
    if (vector == deleted.end()) continue;
    const std::optional<int64_t>& deleted_count = vector->second;
    if (!deleted_count) return std::nullopt;
    count -= *deleted_count;
  }
  std::ranges::sort(id_runs, {}, &Run::begin);
  int64_t counted_until = 0;
  for (const Run& run : id_runs) {
    count += std::max<int64_t>(0, run.end - std::max(run.begin, counted_until));
    counted_until = std::max(counted_until, run.end);
  }
  return count;
}

Result<Partition> PartitionOfFiles(const TableContext& table, const EntryViews& entries) {
  const std::vector<DataField>& key = table.partitions.key().fields;
  ARROW_ASSIGN_OR_RAISE(const List values, DeserializeRow(key, entries[0]->partition_row));
  Partition partition;
  partition.name = PartitionName(table.partitions, values);
  for (size_t i = 0; i < key.size(); ++i) partition.values[key[i].name] = values[i];

  std::set<int32_t> buckets;
  for (const ManifestEntry* entry : entries) {
    const DataFileMeta& file = entry->file;
    partition.record_count += file.row_count;
    partition.size_bytes += file.file_size_bytes;
    partition.last_file_millis = std::max(
        partition.last_file_millis, file.creation_time.value_or(Timestamp()).millis_since_epoch);
    buckets.insert(entry->bucket);
  }
  partition.file_count = std::ssize(entries);
  partition.bucket_count = static_cast<int32_t>(buckets.size());
  return partition;
}

}  // namespace

std::string PartitionName(const PartitionPaths& paths, const List& values) {
  const std::string directory = paths.DirectoryOf(values);
  std::string_view rest = directory;
  std::vector<std::string> parts;
  for (const Value& value : values) {
    std::string& part = parts.emplace_back(rest.substr(0, rest.find('/')));
    rest.remove_prefix(part.size() + 1);
    if (std::holds_alternative<Date>(value) || std::holds_alternative<Time>(value))
      part = part.substr(0, part.find('=') + 1) + value.ToString();
  }
  return JoinText(parts, "/");
}

Result<PartitionTotals> PartitionsOfFiles(const TableContext& table,
                                          const std::vector<ManifestEntry>& entries,
                                          const std::vector<IndexEntry>& indexes) {
  const DeletedRowCounts deleted = CountDeletedRows(indexes);
  std::map<std::string_view, EntryViews> files;
  for (const ManifestEntry& entry : entries) files[entry.partition_row].push_back(&entry);
  PartitionTotals partitions;
  for (const auto& [row, own] : files) {
    Partition& partition = partitions[std::string(row)];
    ARROW_ASSIGN_OR_RAISE(partition, PartitionOfFiles(table, own));
    if (!table.has_primary_key()) partition.row_count = RowCountOfAppended(own, deleted);
  }
  return partitions;
}

Result<PartitionTotals> PartitionsIn(const TableContext& table, const SnapshotFile& snapshot) {
  ARROW_ASSIGN_OR_RAISE(const auto entries, ReadLiveEntries(table, snapshot));
  ARROW_ASSIGN_OR_RAISE(const auto indexes, table.has_primary_key()
                                                ? std::vector<IndexEntry>()
                                                : ReadIndexManifest(table, snapshot));
  return PartitionsOfFiles(table, entries, indexes);
}

Result<std::vector<Partition>> ListPartitions(const TableContext& table) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotFile> latest, table.LatestSnapshot());
  std::vector<Partition> sorted;
  if (!latest) return sorted;
  ARROW_ASSIGN_OR_RAISE(auto partitions, PartitionsIn(table, *latest));
  for (auto& [row, partition] : partitions) sorted.push_back(std::move(partition));
  std::ranges::sort(sorted, {}, &Partition::name);
  return sorted;
}

std::vector<ReplacedPartition> Replacements(PartitionTotals replaced,
                                            const std::map<std::string, int64_t>& new_row_counts) {
  std::vector<ReplacedPartition> sorted;
  sorted.reserve(replaced.size());
  for (auto& [row, partition] : replaced) {
    const auto count = new_row_counts.find(row);
    sorted.push_back({std::move(partition), count == new_row_counts.end() ? 0 : count->second});
  }
  std::ranges::sort(sorted, {}, [](const ReplacedPartition& one) -> const std::string& {
    return one.before.name;
  });
  return sorted;
}

}  // namespace headrace
