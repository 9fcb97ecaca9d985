#include "metadata/partition_files.h"

#include <algorithm>
#include <iterator>

#include "columns/column_stats.h"
#include "encoding/binary_row.h"
#include "io/side_by_side.h"
#include "metadata/manifest_cache.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Writers differ in how they order bytes and NaN, so the bounds of those types rule nothing out.
bool MayHave(const ColumnStats& stats, const Value& value, TypeKind kind) {
  if (value.is_null()) return stats.null_count != 0;
  if (IsBinary(kind) || IsFloating(kind) || stats.min.is_null() || stats.max.is_null()) return true;
  return !ValueLess(value, stats.min) && !ValueLess(stats.max, value);
}

bool MayHave(const std::vector<ColumnStats>& stats, const List& partition,
             const std::vector<DataField>& key) {
  for (size_t i = 0; i < key.size(); ++i) {
    if (!MayHave(stats[i], partition[i], key[i].type.kind())) return false;
  }
  return true;
}

}  // namespace

Result<PartitionFiles> PartitionFiles::Open(const TableContext& table,
                                            const SnapshotFile& snapshot) {
  PartitionFiles files;
  files.table_ = &table;
  ARROW_ASSIGN_OR_RAISE(auto manifests, table.manifest_cache->ManifestsOf(table, snapshot));
  for (ManifestFileMeta& meta : manifests) {
    std::vector<ColumnStats> stats = meta.partition_stats.Columns(table.partitions.key().fields);
    files.manifests_.push_back({std::move(meta), std::move(stats)});
  }
  return files;
}

Result<std::vector<ManifestEntry>> PartitionFiles::Of(const std::string& partition_row) {
  const std::vector<DataField>& key = table_->partitions.key().fields;
  ARROW_ASSIGN_OR_RAISE(const List partition, DeserializeRow(key, partition_row));
  std::vector<Manifest*> unread;
  for (Manifest& manifest : manifests_) {
    if (!manifest.content && MayHave(manifest.partition_stats, partition, key))
      unread.push_back(&manifest);
  }
  ARROW_ASSIGN_OR_RAISE(const auto pool, PoolForFilesAt(*table_));
  ARROW_RETURN_NOT_OK(pool->ParallelForIf(unread.size() > 1, unread.size(), [&](size_t i) {
    return table_->manifest_cache->Read(*table_, unread[i]->meta).Value(&unread[i]->content);
  }));

  std::vector<ManifestEntry> entries;
  for (const Manifest& manifest : manifests_) {
    if (manifest.content) ARROW_RETURN_NOT_OK(manifest.content->AddEntries(partition_row, entries));
  }
  return LiveEntriesAmong(std::move(entries));
}

Result<std::vector<ManifestEntry>> ReadLiveEntriesOf(const TableContext& table,
                                                     const SnapshotFile& snapshot,
                                                     const std::set<std::string>& partitions) {
  ARROW_ASSIGN_OR_RAISE(PartitionFiles files, PartitionFiles::Open(table, snapshot));
  std::vector<ManifestEntry> all;
  for (const std::string& partition : partitions) {
    ARROW_ASSIGN_OR_RAISE(auto entries, files.Of(partition));
    std::ranges::move(entries, std::back_inserter(all));
  }
  return all;
}

}  // namespace headrace
