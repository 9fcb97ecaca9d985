#include "read/scan.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "encoding/binary_row.h"
#include "metadata/manifest_reader.h"
#include "read/evolution.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Finds the splits of one branch.
class BranchScan {
 public:
  BranchScan(const TableView& view, const std::optional<Filter>& filter,
             std::shared_ptr<const TableView> fallback)
      : view_(&view),
        table_(view.table.get()),
        filter_(filter ? &*filter : nullptr),
        fallback_(std::move(fallback)) {}

  /// Leaves out the partitions in `seen`, and adds its own to them.
  Status AddSplits(std::set<std::string>& seen, Splits& splits) {
    if (!view_->snapshot) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(auto manifests, ReadManifestsOf(*table_, *view_->snapshot));
    std::erase_if(manifests, [&](const ManifestFileMeta& manifest) { return !MayMatch(manifest); });
    ARROW_ASSIGN_OR_RAISE(auto entries, ReadEntries(*table_, manifests));
    entries = LiveEntriesAmong(std::move(entries));

    std::map<std::pair<std::string_view, int32_t>, size_t> positions;
    std::vector<std::vector<const ManifestEntry*>> buckets;
    for (const ManifestEntry& entry : entries) {
      if (seen.contains(entry.partition_row)) continue;
      const auto [position, is_new] =
          positions.try_emplace({entry.partition_row, entry.bucket}, buckets.size());
      if (is_new) buckets.emplace_back();
      buckets[position->second].push_back(&entry);
    }
    for (std::vector<const ManifestEntry*>& bucket : buckets) {
      seen.insert(bucket.front()->partition_row);
      ARROW_ASSIGN_OR_RAISE(BucketFiles split, MakeSplit(std::move(bucket)));
      if (!split.files.empty()) splits.push_back(std::make_shared<BucketFiles>(std::move(split)));
    }
    return Status::OK();
  }

 private:
  const std::vector<DataField>& key() const { return table_->partitions.key().fields; }

  std::optional<size_t> KeyPositionOf(int column) const {
    const DataField* field = FindFieldById(key(), view_->fields[column].id);
    return field == nullptr ? std::nullopt : std::optional<size_t>(field - key().data());
  }

  bool MayMatch(const ManifestFileMeta& manifest) const {
    if (filter_ == nullptr) return true;
    const std::vector<ColumnStats> stats = manifest.partition_stats.Columns(key());
    return filter_->MayMatch([&](int column) {
      const std::optional<size_t> position = KeyPositionOf(column);
      if (!position || IsBinary(key()[*position].type.kind())) return ColumnRange();
      // Writers differ in what they count, so only a count of no nulls is relied on.
      return ColumnRange::Of(stats[*position], /*row_count=*/-1);
    });
  }

  Result<bool> MayMatch(const List& partition, const DataFileMeta& file) {
    if (filter_ == nullptr) return true;
    ARROW_ASSIGN_OR_RAISE(const auto* stored, stored_fields_.Of(*table_, file.schema_id));
    const std::vector<ColumnStats> stats = file.ValueStats(*stored);
    return filter_->MayMatch([&](int column) {
      const std::optional<size_t> position = KeyPositionOf(column);
      return position ? ColumnRange::Only(partition[*position])
                      : RangeInFile(view_->fields[column], *stored, stats, file.row_count,
                                    file.file_name);
    });
  }

  Result<BucketFiles> MakeSplit(std::vector<const ManifestEntry*> entries) {
    // Only fixed buckets have sequence numbers that run on from one commit to the next.
    const ManifestEntry& first = *entries.front();
    if (first.total_buckets > 0) {
      std::ranges::stable_sort(
          entries, {}, [](const ManifestEntry* entry) { return entry->file.min_sequence_number; });
    }
    ARROW_ASSIGN_OR_RAISE(List partition, Annotate(DeserializeRow(key(), first.partition_row),
                                                   Format("{}: the partition of {}", table_->path,
                                                          first.file.file_name)));
    const std::string directory = table_->BucketDirectory(partition, first.bucket);
    BucketFiles split{table_->path, fallback_, std::move(partition), first.bucket, {}};
    for (const ManifestEntry* entry : entries) {
      const DataFileMeta& file = entry->file;
      ARROW_ASSIGN_OR_RAISE(const bool may_match, MayMatch(split.partition, file));
      if (!may_match) continue;
      split.files.push_back({file.external_path.value_or(directory + "/" + file.file_name),
                             file.file_size_bytes, file.row_count, file.schema_id});
    }
    const bool needs_merge =
        !table_->schema.primary_keys.empty() &&
        (entries.size() > 1 || first.file.delete_row_count != 0 || first.bucket < 0);
    if (needs_merge && !split.files.empty()) {
      return Error(ErrorKind::kUnsupported,
                   "{}: merging the files of a fallback branch by primary key is not supported",
                   directory);
    }
    return split;
  }

  const TableView* view_;
  const TableContext* table_;
  const Filter* filter_;
  std::shared_ptr<const TableView> fallback_;
  StoredFields stored_fields_;
};

}  // namespace

Result<Splits> PlanSplits(const TableView& view, const std::optional<Filter>& filter) {
  ARROW_ASSIGN_OR_RAISE(const auto fallback, view.Fallback());
  std::set<std::string> partitions;
  Splits splits;
  ARROW_RETURN_NOT_OK(BranchScan(view, filter, nullptr).AddSplits(partitions, splits));
  if (fallback) {
    ARROW_RETURN_NOT_OK(BranchScan(*fallback, filter, fallback).AddSplits(partitions, splits));
  }
  return splits;
}

}  // namespace headrace
