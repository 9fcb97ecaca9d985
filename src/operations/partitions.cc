#include "operations/partitions.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "columns/array_values.h"
#include "encoding/binary_row.h"
#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

// For each data file that has a deletion vector, how many rows that deletes, if it is recorded.
using DeletedRowCounts = std::unordered_map<std::string, std::optional<int64_t>>;

Result<DeletedRowCounts> ReadDeletedRowCounts(const TableContext& table,
                                              const SnapshotFile& snapshot) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<IndexEntry> indexes, ReadIndexManifest(table, snapshot));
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
  partition.name = table.partitions.DirectoryOf(values);
  if (!partition.name.empty()) partition.name.pop_back();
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

Result<std::map<std::string, Partition>> PartitionsIn(const TableContext& table,
                                                      const SnapshotFile& snapshot) {
  ARROW_ASSIGN_OR_RAISE(const auto entries, ReadLiveEntries(table, snapshot));
  ARROW_ASSIGN_OR_RAISE(
      const DeletedRowCounts deleted,
      table.has_primary_key() ? DeletedRowCounts() : ReadDeletedRowCounts(table, snapshot));
  std::map<std::string_view, EntryViews> files;
  for (const ManifestEntry& entry : entries) files[entry.partition_row].push_back(&entry);
  std::map<std::string, Partition> partitions;
  for (const auto& [row, own] : files) {
    Partition& partition = partitions[std::string(row)];
    ARROW_ASSIGN_OR_RAISE(partition, PartitionOfFiles(table, own));
    if (!table.has_primary_key()) partition.row_count = RowCountOfAppended(own, deleted);
  }
  return partitions;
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

}  // namespace headrace
