#include "read/postponed_records.h"

#include <algorithm>
#include <numeric>

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "columns/keep_rows.h"
#include "encoding/bucket_function.h"

namespace headrace {
namespace {

// Postponed records have no sequence numbers, so their order must give them some.
Result<BatchPtr> NumberedFrom(int64_t first, const arrow::RecordBatch& records, int column) {
  PodVector<int64_t> numbers;
  int64_t* start = numbers.Extend(records.num_rows());
  std::iota(start, start + records.num_rows(), first);
  return records.SetColumn(
      column, records.schema()->field(column),
      std::make_shared<arrow::Int64Array>(records.num_rows(), numbers.Release()));
}

Status DealOut(const arrow::RecordBatch& records, const PodVector<int32_t>& buckets,
               std::map<int32_t, arrow::RecordBatchVector>& parts) {
  std::map<int32_t, PodVector<int64_t>> rows;
  for (int64_t row = 0; row < records.num_rows(); ++row) rows[buckets[row]].Push(row);
  for (auto& [bucket, own_rows] : rows) {
    ARROW_ASSIGN_OR_RAISE(parts[bucket].emplace_back(),
                          TakeBatchRows(records, std::move(own_rows)));
  }
  return Status::OK();
}

Result<BatchPtr> InKeyOrder(const RecordReader& reader, arrow::RecordBatchVector parts) {
  ARROW_ASSIGN_OR_RAISE(const SortedRecords records,
                        SortedRecords::Of(reader.rules(), {std::exchange(parts, {})},
                                          *reader.table().environment.pool));
  ARROW_RETURN_NOT_OK(records.ForEachRecord([&](const BatchPtr& sorted) {
    parts.push_back(sorted);
    return Status::OK();
  }));
  return JoinBatches(std::move(parts));
}

}  // namespace

Result<std::map<int32_t, BucketWithPostponed>> DealPostponedRecords(const RecordReader& reader,
                                                                    const FileGroup& partition) {
  const MergeRules& rules = reader.rules();
  ARROW_ASSIGN_OR_RAISE(BucketOptions options, reader.table().options.buckets);
  options.count = partition.bucket_count;
  const Schema& schema = reader.table().schema;
  ARROW_ASSIGN_OR_RAISE(
      const BucketFunction function,
      BucketFunction::Make({rules.fields, schema.partition_keys, schema.primary_keys}, options));

  std::map<int32_t, BucketWithPostponed> buckets;
  int64_t next_number = 0;
  for (const FileGroup::File& file : partition.files) {
    if (file.bucket == kPostponedBucket) continue;
    buckets[file.bucket].section.files.push_back(file);
    next_number = std::max(next_number, file.max_sequence_number + 1);
  }
  std::map<int32_t, arrow::RecordBatchVector> parts;
  for (const FileGroup::File& file : partition.files) {
    if (file.bucket != kPostponedBucket) continue;
    ARROW_RETURN_NOT_OK(reader.ForEachBatch(file, [&](const BatchPtr& read) -> Status {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr records,
                            NumberedFrom(next_number, *read, rules.sequence_column()));
      next_number += records->num_rows();
      return DealOut(*records, function.BucketsOf(*records), parts);
    }));
  }
  for (auto& [bucket, of_bucket] : parts) {
    ARROW_ASSIGN_OR_RAISE(buckets[bucket].postponed, InKeyOrder(reader, std::move(of_bucket)));
  }
  return buckets;
}

}  // namespace headrace
