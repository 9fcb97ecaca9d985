#include "read/scan.h"

#include <algorithm>
#include <map>
#include <span>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "encoding/binary_row.h"
#include "metadata/manifest_reader.h"
#include "metadata/schema_store.h"
#include "metadata/snapshot_store.h"
#include "types/options.h"

namespace headrace {
namespace {

Result<std::shared_ptr<const BucketFiles>> MakeSplit(const TableContext& table,
                                                     std::vector<const ManifestEntry*> entries) {
  // Only fixed buckets have sequence numbers that run on from one commit to the next.
  const ManifestEntry& first = *entries.front();
  if (first.total_buckets > 0) {
    std::ranges::stable_sort(
        entries, {}, [](const ManifestEntry* entry) { return entry->file.min_sequence_number; });
  }
  ARROW_ASSIGN_OR_RAISE(
      List partition,
      Annotate(DeserializeRow(table.partitions.key().fields, first.partition_row),
               Format("{}: the partition of {}", table.path, first.file.file_name)));
  const std::string directory = table.BucketDirectory(partition, first.bucket);
  BucketFiles split{table.path, std::move(partition), first.bucket, {}};
  for (const ManifestEntry* entry : entries) {
    const DataFileMeta& file = entry->file;
    split.files.push_back({file.external_path.value_or(directory + "/" + file.file_name),
                           file.file_size_bytes, file.row_count, file.schema_id});
  }
  return std::make_shared<const BucketFiles>(std::move(split));
}

}  // namespace

Result<Splits> PlanSplits(const TableContext& table, std::optional<int64_t> snapshot_id) {
  const SnapshotStore snapshots(table);
  if (!snapshot_id) {
    ARROW_ASSIGN_OR_RAISE(snapshot_id, snapshots.LatestId());
  }
  if (!snapshot_id) return Splits();
  ARROW_ASSIGN_OR_RAISE(const SnapshotFile snapshot, snapshots.Read(*snapshot_id));
  if (snapshot.schema_id > table.schema.id) {
    // Since this handle was opened, the table may have gained a feature that changes its rows.
    ARROW_ASSIGN_OR_RAISE(const TableSchema newer,
                          SchemaStore(table.storage(), table.path).Read(snapshot.schema_id));
    ARROW_RETURN_NOT_OK(CheckSupported(newer, Access::kRead));
  }
  ARROW_ASSIGN_OR_RAISE(const auto entries, ReadLiveEntries(table, snapshot));

  std::map<std::pair<std::string_view, int32_t>, size_t> positions;
  std::vector<std::vector<const ManifestEntry*>> buckets;
  for (const ManifestEntry& entry : entries) {
    const auto [position, is_new] =
        positions.try_emplace({entry.partition_row, entry.bucket}, buckets.size());
    if (is_new) buckets.emplace_back();
    buckets[position->second].push_back(&entry);
  }
  Splits splits(buckets.size());
  for (size_t i = 0; i < buckets.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(splits[i], MakeSplit(table, std::move(buckets[i])));
  }
  return splits;
}

}  // namespace headrace
