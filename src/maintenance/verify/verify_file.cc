#include "maintenance/verify/verify_file.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "encoding/binary_row.h"
#include "index/deletion_file.h"
#include "maintenance/verify/verify_rows.h"
#include "metadata/manifest_reader.h"
#include "metadata/stored_paths.h"

namespace headrace {
namespace {

// Filters rely neither on bounds of binary values, nor on bounds to take in a NaN.
ColumnStats StatsOfOne(const Value& value) {
  const auto* number = std::get_if<double>(&value);
  if (std::holds_alternative<Bytes>(value) || (number != nullptr && std::isnan(*number)))
    return {{}, {}, 0};
  return {value, value, value.is_null() ? 1 : 0};
}

bool IsWithin(int32_t number, std::optional<int32_t> min, std::optional<int32_t> max) {
  return number >= min.value_or(number) && number <= max.value_or(number);
}

// A read skips a whole manifest by what its list says of partitions, and Java's also by buckets and
// levels.
Status VerifyManifest(const TableContext& table, const std::string& path,
                      const ManifestFileMeta& manifest) {
  const std::vector<DataField>& key = table.partitions.key().fields;
  const std::vector<ColumnStats> stats = manifest.partition_stats.Columns(key);
  ARROW_ASSIGN_OR_RAISE(const auto entries, ReadEntries(table, {manifest}));
  for (const ManifestEntry& entry : entries) {
    ARROW_ASSIGN_OR_RAISE(const List partition,
                          Annotate(DeserializeRow(key, entry.partition_row), path));
    bool is_covered = IsWithin(entry.bucket, manifest.min_bucket, manifest.max_bucket) &&
                      IsWithin(entry.file.level, manifest.min_level, manifest.max_level);
    for (size_t i = 0; i < key.size(); ++i) {
      is_covered &= Covers(ColumnRange::Of(stats[i], /*row_count=*/-1), StatsOfOne(partition[i]),
                           /*row_count=*/1, key[i].type);
    }
    if (is_covered) continue;
    return Error(ErrorKind::kCorruptTable,
                 "{}: the statistics in its list rule out its entry of {}, so a filter would skip "
                 "that file",
                 path, entry.file.file_name);
  }
  return Status::OK();
}

}  // namespace

FileVerifier::FileVerifier(const TableContext& table, const FileInventory& inventory,
                           InterruptCheck interrupt_check)
    : table_(&table), inventory_(&inventory), interrupt_check_(std::move(interrupt_check)) {
  for (const auto& [path, file] : inventory.files()) {
    if (const auto* entry = std::get_if<ManifestEntry>(&file.content))
      row_counts_[entry->file.file_name] = entry->file.row_count;
  }
}

Status FileVerifier::Verify(const std::string& location) const {
  ARROW_RETURN_NOT_OK(Poll(interrupt_check_));
  const FileInventory::File& file = inventory_->files().at(location);
  if (std::holds_alternative<FileInventory::Unchecked>(file.content)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::string path, ResolveStoredPath(*table_, location));
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> size_bytes, table_->storage().FileSize(path));
  if (!size_bytes) return Error(ErrorKind::kCorruptTable, "{}: it is missing", path);
  if (file.size_bytes && file.size_bytes != size_bytes) {
    return Error(ErrorKind::kCorruptTable, "{}: it has {} bytes instead of {}", path, *size_bytes,
                 *file.size_bytes);
  }

  if (const auto* entry = std::get_if<ManifestEntry>(&file.content))
    return VerifyRows(*file.branch, path, *entry, /*is_changelog=*/false, interrupt_check_);
  if (const auto* log = std::get_if<FileInventory::Changelog>(&file.content))
    return VerifyRows(*file.branch, path, log->entry, /*is_changelog=*/true, interrupt_check_);
  if (const auto* manifest = std::get_if<ManifestFileMeta>(&file.content))
    return VerifyManifest(*file.branch, path, *manifest);
  if (const auto* index = std::get_if<IndexEntry>(&file.content))
    return VerifyDeletionVectors(path, *index);
  const auto* joined = std::get_if<FileInventory::JoinedChangelogs>(&file.content);
  if (joined == nullptr || joined->end_offset <= *size_bytes) return Status::OK();
  return Error(ErrorKind::kCorruptTable, "{}: it has {} bytes instead of at least {}", path,
               *size_bytes, joined->end_offset);
}

Status FileVerifier::VerifyDeletionVectors(const std::string& path, const IndexEntry& index) const {
  if (!index.deletion_ranges) return Status::OK();
  for (const std::optional<DeletionRange>& range : *index.deletion_ranges) {
    // No read looks at the vector of a file that is in no snapshot.
    const auto rows = range ? row_counts_.find(range->data_file_name) : row_counts_.end();
    if (rows == row_counts_.end()) continue;
    ARROW_ASSIGN_OR_RAISE(
        const Bitmap deleted,
        ReadDeletionVector(*table_, {path, range->offset, range->length}, rows->second));
    const int64_t count = deleted.size();
    if (count == range->cardinality.value_or(count)) continue;
    return Error(ErrorKind::kCorruptTable, "{}: it deletes {} rows of {} instead of {}", path,
                 count, range->data_file_name, *range->cardinality);
  }
  return Status::OK();
}

}  // namespace headrace
