#include "read/pruner.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "metadata/partition_key.h"
#include "read/evolution.h"
#include "read/indexed_rows.h"
#include "read/key_bounds.h"
#include "types/system_fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

bool MayMatchValuesOfPartition(const TableView& view, const Filter& filter, const List& partition) {
  return filter.MayMatch([&](int column) {
    const std::optional<size_t> position = PositionInPartitionKey(*view.table, view.fields[column]);
    return position ? ColumnRange::Only(partition[*position]) : ColumnRange();
  });
}

// As std::erase_if with the opposite test, for one that can fail.
template <typename Item, typename Test>
Status KeepMatching(std::vector<Item>& items, const Test& test) {
  for (Item& item : std::exchange(items, {})) {
    ARROW_ASSIGN_OR_RAISE(const bool may_match, test(item));
    if (may_match) items.push_back(std::move(item));
  }
  return Status::OK();
}

}  // namespace

bool PartitionMayMatch(const TableView& view, const std::optional<Filter>& filter,
                       const List& partition) {
  return !filter || MayMatchValuesOfPartition(view, *filter, partition);
}

Pruner::Pruner(const TableView& view, const std::optional<Filter>& filter,
               StoredSchemas& stored_schemas)
    : view_(&view), filter_(filter ? &*filter : nullptr), stored_schemas_(&stored_schemas) {
  if (filter) bucket_filter_.emplace(view, *filter, stored_schemas);
}

bool Pruner::MayMatch(const List& partition) const {
  return filter_ == nullptr || MayMatchValuesOfPartition(*view_, *filter_, partition);
}

bool Pruner::MayMatch(const ManifestFileMeta& manifest) const {
  if (filter_ == nullptr) return true;
  const TableContext& table = *view_->table;
  const std::vector<DataField>& key = table.partitions.key().fields;
  const std::vector<ColumnStats> stats = manifest.partition_stats.Columns(key);
  return filter_->MayMatch([&](int column) {
    const std::optional<size_t> position = PositionInPartitionKey(table, view_->fields[column]);
    if (!position || IsBinary(key[*position].type.kind())) return ColumnRange();
    // Writers differ in what they count, so only a count of no nulls is relied on.
    return ColumnRange::Of(stats[*position], /*row_count=*/-1);
  });
}

Result<bool> Pruner::MayMatch(const List& partition, const FileGroup& group,
                              const EntryViews& entries) {
  if (filter_ == nullptr) return true;
  ARROW_ASSIGN_OR_RAISE(const bool may_match,
                        MayMatchStatistics(partition, group, entries, /*by_key_alone=*/false));
  return may_match ? MayMatchEmbeddedIndexes(group, *filter_) : false;
}

Status Pruner::LeaveOutOtherBuckets(std::vector<ManifestFileMeta>& manifests) {
  if (!bucket_filter_) return Status::OK();
  BucketFilter& buckets = *bucket_filter_;
  return KeepMatching(manifests,
                      [&](const ManifestFileMeta& manifest) { return buckets.MayMatch(manifest); });
}

Status Pruner::LeaveOutOtherBuckets(EntryViews& entries) {
  if (!bucket_filter_) return Status::OK();
  BucketFilter& buckets = *bucket_filter_;
  return KeepMatching(entries,
                      [&](const ManifestEntry* entry) { return buckets.MayMatch(*entry); });
}

void Pruner::SetMergeRules(const MergeRules& rules) {
  rules_ = &rules;
  if (filter_ != nullptr)
    key_filter_ = filter_->Loosened([&](int column) { return rules.is_constant[column]; });
}

bool Pruner::MayHaveKeysBetweenEnds(const DataFileMeta& file) const {
  const KeyColumns& key = rules_->key;
  const auto is_filtered = [&](int column) { return filter_->columns().contains(column); };
  if (filter_ == nullptr || std::ranges::none_of(key.indices, is_filtered)) return true;
  const std::vector<ColumnRange> ranges = RangesOfKey(file, key.fields);
  return filter_->MayMatch([&](int column) {
    const auto position = std::ranges::find(key.indices, column) - key.indices.begin();
    return position < std::ssize(ranges) ? ranges[position] : ColumnRange();
  });
}

Result<bool> Pruner::MayHaveKeys(const List& partition, const FileGroup& group,
                                 const ManifestEntry& entry) {
  if (filter_ == nullptr) return true;
  ARROW_ASSIGN_OR_RAISE(const bool may_match,
                        MayMatchStatistics(partition, group, {&entry}, /*by_key_alone=*/true));
  return may_match && key_filter_ ? MayMatchEmbeddedIndexes(group, *key_filter_) : may_match;
}

// The statistics of a column count only in the file that has its current values for every row.
Result<bool> Pruner::MayMatchStatistics(const List& partition, const FileGroup& group,
                                        const EntryViews& entries, bool by_key_alone) {
  const TableContext& table = *view_->table;
  std::map<int, ColumnRange> ranges;
  for (const int column : filter_->columns()) {
    if (by_key_alone && !rules_->is_constant[column]) continue;
    const DataField& field = view_->fields[column];
    const std::vector<FileGroup::Segment> segments = group.SegmentsOf(field);
    if (const std::optional<size_t> position = PositionInPartitionKey(table, field)) {
      ranges[column] = ColumnRange::Only(partition[*position]);
    } else if (field.id == RowIdField().id) {
      if (const auto first = group.first_row_id)
        ranges[column] =
            ColumnRange::Of({*first, *first + group.row_count - 1, 0}, group.row_count);
    } else if (segments.size() == 1 &&
               entries[segments[0].file]->file.row_count == group.row_count) {
      const DataFileMeta& file = entries[segments[0].file]->file;
      ARROW_ASSIGN_OR_RAISE(const auto* stored, stored_schemas_->Of(table, file.schema_id));
      ranges[column] = RangeInFile(field, stored->fields, file.ValueStats(stored->fields),
                                   file.row_count, file.file_name);
    }
  }
  return filter_->MayMatch([&](int column) { return ranges[column]; });
}

// The indexes that are files of their own are left to the read.
Result<bool> Pruner::MayMatchEmbeddedIndexes(const FileGroup& group, const Filter& filter) {
  ARROW_ASSIGN_OR_RAISE(
      const std::optional<RowSet> rows,
      RowsByIndexes(*view_, *stored_schemas_, group, filter, IndexReach::kEmbedded));
  return !rows || !rows->empty();
}

}  // namespace headrace
