#pragma once

#include <cstdint>
#include <memory>

#include <arrow/type_fwd.h>

#include "columns/conform.h"
#include "columns/key_normalizer.h"
#include "write/routing_writer.h"

namespace headrace {

/// The first of the shards that a write gets if it may have `max_count`, on the latest snapshot.
Result<Shard> PlanShards(const TableContext& table, Postponement postponement, int32_t max_count);

/// Tells which shard must write each row. It asks the router of a writer that is never given a row,
/// so the two cannot disagree.
class ShardRouter {
 public:
  /// `request` is that of any of the shards.
  static Result<std::unique_ptr<ShardRouter>> Open(const TablePtr& table,
                                                   const WriteRequest& request);

  ShardRouter(std::unique_ptr<RoutingWriter> writer, BatchConformer conformer, KeyNormalizer keys);

  Result<std::shared_ptr<arrow::Int32Array>> ShardsOf(const arrow::RecordBatchVector& batches);

 private:
  std::unique_ptr<RoutingWriter> writer_;
  BatchConformer conformer_;
  KeyNormalizer keys_;
};

}  // namespace headrace
