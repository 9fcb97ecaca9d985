#include "write/shard_router.h"

#include <algorithm>
#include <utility>

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include "base/error.h"

namespace headrace {

Result<Shard> PlanShards(const TableContext& table, Postponement postponement, int32_t max_count) {
  if (max_count < 1)
    return Error(ErrorKind::kInvalidArgument, "a write cannot have {} shards", max_count);
  ARROW_ASSIGN_OR_RAISE(const BucketOptions buckets, table.options.buckets);
  ARROW_ASSIGN_OR_RAISE(const auto latest_id, table.store->LatestSnapshotId());
  // A bucket has one writer, so more shards than buckets would have nothing to do.
  if (table.schema.partition_keys.empty() && table.options.bucket_mode != BucketMode::kDynamic) {
    const bool may_fill_real_buckets = table.options.bucket_mode == BucketMode::kPostponed &&
                                       postponement != Postponement::kAlways;
    if (!may_fill_real_buckets) max_count = std::clamp(buckets.count, 1, max_count);
  }
  // Only one writer can know where each key is.
  if (table.options.crosses_partitions) max_count = 1;
  return Shard{.count = max_count, .snapshot_id = latest_id.value_or(0)};
}

Result<std::unique_ptr<ShardRouter>> ShardRouter::Open(const TablePtr& table,
                                                       const WriteRequest& request) {
  ARROW_ASSIGN_OR_RAISE(auto writer, RoutingWriter::Open(table, request));
  ARROW_ASSIGN_OR_RAISE(auto defaults,
                        DefaultValues::Of(table->schema, table->options, writer->limits()));
  BatchConformer conformer(table->schema.fields, table->environment.pool, std::move(defaults),
                           writer->limits());
  ARROW_ASSIGN_OR_RAISE(KeyNormalizer keys, KeyNormalizer::Of(table->schema, table->options));
  return std::make_unique<ShardRouter>(std::move(writer), std::move(conformer), std::move(keys));
}

ShardRouter::ShardRouter(std::unique_ptr<RoutingWriter> writer, BatchConformer conformer,
                         KeyNormalizer keys)
    : writer_(std::move(writer)), conformer_(std::move(conformer)), keys_(std::move(keys)) {}

Result<std::shared_ptr<arrow::Int32Array>> ShardRouter::ShardsOf(
    const arrow::RecordBatchVector& batches) {
  PodVector<int32_t> shards;
  for (const BatchPtr& batch : batches) {
    const int64_t first_row_number = std::ssize(shards);
    for (int64_t begin = 0; begin < batch->num_rows();) {
      ARROW_ASSIGN_OR_RAISE(BatchPtr rows, conformer_.ConformSome(*batch, begin, first_row_number));
      ARROW_ASSIGN_OR_RAISE(rows, keys_.Normalize(rows, first_row_number + begin));
      ARROW_RETURN_NOT_OK(writer_->router().AddShardsOf(*rows, first_row_number + begin, shards));
      begin += rows->num_rows();
    }
  }
  const int64_t row_count = std::ssize(shards);
  return std::make_shared<arrow::Int32Array>(row_count, shards.Release());
}

}  // namespace headrace
