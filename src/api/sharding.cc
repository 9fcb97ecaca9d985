#include "headrace/sharding.h"

#include <utility>

#include "base/error.h"
#include "headrace/write.h"
#include "operations/commit_messages.h"
#include "operations/open_table.h"
#include "write/shard_router.h"
#include "write/writer_series.h"

namespace headrace {

ShardFinder::ShardFinder(std::unique_ptr<ShardRouter> router) : router_(std::move(router)) {}
ShardFinder::ShardFinder(ShardFinder&&) noexcept = default;
ShardFinder& ShardFinder::operator=(ShardFinder&&) noexcept = default;
ShardFinder::~ShardFinder() = default;

Result<std::shared_ptr<arrow::Int32Array>> ShardFinder::ShardsOf(
    const arrow::RecordBatchVector& batches) {
  return CatchExceptions([&] { return router_->ShardsOf(batches); });
}

Result<Sharding> BatchWriteBuilder::PlanShards(int32_t max_count) const {
  ARROW_ASSIGN_OR_RAISE(
      const Shard first,
      headrace::PlanShards(*table_, postponement_.value_or(Postponement::kAlways), max_count));
  return Sharding{first.count, first.snapshot_id};
}

Result<ShardFinder> BatchWriteBuilder::NewShardFinder(const Sharding& sharding) const {
  ARROW_ASSIGN_OR_RAISE(WriteRequest request, MakeRequest());
  request.shard = {0, sharding.count, sharding.snapshot_id};
  ARROW_ASSIGN_OR_RAISE(auto router, ShardRouter::Open(table_, request));
  return ShardFinder(std::move(router));
}

Result<BatchTableWrite> BatchWriteBuilder::NewShardWrite(const Sharding& sharding,
                                                         int32_t shard) const {
  ARROW_ASSIGN_OR_RAISE(WriteRequest request, MakeRequest());
  request.shard = {shard, sharding.count, sharding.snapshot_id};
  ARROW_ASSIGN_OR_RAISE(auto writers, OpenWriters(table_, std::move(request)));
  return BatchTableWrite(std::move(writers));
}

ShardingNeed BatchWriteBuilder::sharding_need() const {
  if (table_->has_primary_key()) return ShardingNeed::kRequired;
  return table_->options.bucket_mode == BucketMode::kFixed ? ShardingNeed::kForFewerFiles
                                                           : ShardingNeed::kNone;
}

Result<BatchTableCommit> BatchWriteBuilder::NewDriverCommit() const {
  const TableOptions& options = table_->options;
  if (options.looks_up_keys() || options.changelog_producer == ChangelogProducer::kFullCompaction)
    return NewCommit();
  BatchWriteBuilder builder = *this;
  ARROW_ASSIGN_OR_RAISE(builder.table_, WithOverrides(table_, {{"write-only", "true"}}));
  return builder.NewCommit();
}

}  // namespace headrace
