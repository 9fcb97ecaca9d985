#include "read/keyed_scan.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "base/error.h"
#include "metadata/manifest_reader.h"
#include "read/keyed_groups.h"
#include "read/postponed_records.h"
#include "read/record_scan.h"

namespace headrace {
namespace {

// Gives the ranges of keys in a section, or in each bucket of a postponed partition in turn.
class KeyRangeScan {
 public:
  KeyRangeScan(const ScanContext& context, const MergeRules& rules, const FileGroup& group,
               const std::vector<int>& columns, const Filter* filter)
      : reader_(context, rules, columns), group_(&group) {
    if (rules.looks_up_keys) request_.first_settled_level = 1;
    if (group.bucket_count > 0) return;
    request_.filter = filter;
    scan_.emplace(reader_, group, request_);
  }

  Result<RecordScan::KeyRange> Next() {
    if (!scan_) {
      ARROW_ASSIGN_OR_RAISE(buckets_, DealPostponedRecords(reader_, *group_));
      if (buckets_.empty()) return RecordScan::KeyRange();
      OpenFirstBucket();
    }
    while (true) {
      ARROW_ASSIGN_OR_RAISE(RecordScan::KeyRange keys, scan_->Next());
      if (!keys.is_end() || buckets_.size() <= 1) return keys;
      scan_.reset();
      buckets_.erase(buckets_.begin());
      OpenFirstBucket();
    }
  }

  Result<SortedRecords> Sorted(LeveledRecords records) const {
    return SortedRecords::Of(reader_.rules(), std::move(records),
                             *reader_.table().environment.pool);
  }

 private:
  void OpenFirstBucket() {
    const BucketWithPostponed& bucket = buckets_.begin()->second;
    request_.postponed = bucket.postponed;
    scan_.emplace(reader_, bucket.section, request_);
  }

  RecordReader reader_;
  const FileGroup* group_;
  RecordScan::Request request_;
  std::map<int32_t, BucketWithPostponed> buckets_;  // Those that are not read to their end.
  std::optional<RecordScan> scan_;
};

class MergedScan final : public ColumnSource {
 public:
  MergedScan(const ScanContext& context, const MergeRules& rules, const FileGroup& section,
             const std::vector<int>& columns, const Filter* filter)
      : keys_(context, rules, section, columns, filter) {}

  Result<BatchPtr> Next() override {
    while (merged_.empty()) {
      ARROW_ASSIGN_OR_RAISE(RecordScan::KeyRange keys, keys_.Next());
      if (keys.is_end()) return nullptr;
      if (keys.is_of_one_file) return keys.records.batches[0];
      ARROW_ASSIGN_OR_RAISE(const SortedRecords sorted, keys_.Sorted(std::move(keys.records)));
      ARROW_RETURN_NOT_OK(sorted.ForEachMerged([&](const BatchPtr& batch) {
        merged_.push_back(batch);
        return Status::OK();
      }));
    }
    BatchPtr next = std::move(merged_.front());
    merged_.pop_front();
    return next;
  }

 private:
  KeyRangeScan keys_;
  std::deque<BatchPtr> merged_;
};

class SectionScan final : public ColumnSource {
 public:
  SectionScan(MergeRules rules, const ScanContext& context, const FileGroup& section,
              const std::vector<int>& columns, const Filter* filter)
      : rules_(std::move(rules)),
        columns_(columns),
        records_(context, rules_, section, columns, filter) {}

  Result<BatchPtr> Next() override {
    ARROW_ASSIGN_OR_RAISE(BatchPtr records, records_.Next());
    if (!records) return nullptr;
    ARROW_ASSIGN_OR_RAISE(records, WithoutRetractions(records));
    return records->SelectColumns(columns_);
  }

 private:
  MergeRules rules_;
  std::vector<int> columns_;
  MergedScan records_;
};

}  // namespace

Result<MergeRules> MergeRulesOf(const TableView& view) {
  if (view.schema_id == view.table->schema.id)
    return MergeRules::Of(view.table->schema, view.table->options);
  ARROW_ASSIGN_OR_RAISE(const TableSchema schema, view.table->store->ReadSchema(view.schema_id));
  return MergeRules::Of(schema, TableOptions::Parse(schema));
}

Status MergeInLayers(const ScanContext& context, const MergeRules& rules, const FileGroup& section,
                     MergeScope scope, const LayerSink& sink) {
  KeyRangeScan scan(context, rules, section, PositionsOf(rules.fields), nullptr);
  while (true) {
    ARROW_ASSIGN_OR_RAISE(RecordScan::KeyRange keys, scan.Next());
    if (keys.is_end()) return Status::OK();
    if (!keys.is_of_one_file) {
      ARROW_ASSIGN_OR_RAISE(const SortedRecords sorted, scan.Sorted(std::move(keys.records)));
      ARROW_RETURN_NOT_OK(sorted.ForEachLayer(scope, sink));
      continue;
    }
    const BatchPtr records = keys.records.batches[0];
    ARROW_ASSIGN_OR_RAISE(const BatchPtr kept, scope == MergeScope::kOldestRuns
                                                   ? WithoutSpentRetractions(rules, records)
                                                   : records);
    if (kept->num_rows() > 0) ARROW_RETURN_NOT_OK(sink(0, kept));
  }
}

Result<std::unique_ptr<ColumnSource>> ScanSection(const ScanContext& context,
                                                  const FileGroup& section,
                                                  const std::vector<int>& columns,
                                                  const Filter* filter) {
  ARROW_ASSIGN_OR_RAISE(MergeRules rules, MergeRulesOf(*context.view));
  return std::make_unique<SectionScan>(std::move(rules), context, section, columns, filter);
}

Status ScanPrimaryKeys(const TablePtr& table, const std::optional<SnapshotFile>& snapshot,
                       const std::vector<ManifestEntry>& files,
                       const std::function<Status(BucketKey, const arrow::RecordBatch&)>& sink) {
  const TableView view = TableView::OfSchema(table);
  ARROW_ASSIGN_OR_RAISE(const MergeRules rules, MergeRulesOf(view));
  ARROW_ASSIGN_OR_RAISE(const KeyColumns key,
                        KeyColumns::Find(rules.fields, table->schema.primary_keys, "primary key"));
  ARROW_ASSIGN_OR_RAISE(auto indexes, snapshot && table->options.has_deletion_vectors
                                          ? ReadIndexManifest(*table, *snapshot)
                                          : std::vector<IndexEntry>());
  const DeletionVectorPlaces deletions(std::move(indexes));
  StoredSchemas stored_schemas;
  const auto scan_group = [&](BucketKey bucket, const List& partition, FileGroup& group) -> Status {
    group.FindDeletionVectors(deletions, *table, partition);
    MergedScan scan({&view, &partition, &stored_schemas}, rules, group, key.indices, nullptr);
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr records, scan.Next());
      if (!records) return Status::OK();
      ARROW_RETURN_NOT_OK(sink(bucket, *records));
    }
  };
  return ForEachMergeGroup(*table, rules, files, scan_group);
}

}  // namespace headrace
