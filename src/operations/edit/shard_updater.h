#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "operations/edit/row_id_update.h"
#include "read/scan.h"

namespace headrace {

/// ShardUpdate states the contract.
class ShardUpdater {
 public:
  static Result<std::unique_ptr<ShardUpdater>> Open(const TablePtr& table, int32_t shard,
                                                    int32_t shard_count,
                                                    std::optional<std::vector<std::string>> columns,
                                                    const WriteRequest& request);

  Result<std::shared_ptr<arrow::RecordBatchReader>> Read(
      const std::optional<std::vector<std::string>>& columns) const;
  Status Write(const arrow::RecordBatchVector& values);
  Result<NewChanges> Finish();

 private:
  /// Returns whether the shard has a row that has got no values yet.
  Result<bool> HasNextId();
  Status WriteWithIds(BatchPtr values);

  TableView view_;
  Splits splits_;
  std::shared_ptr<arrow::RecordBatchReader> ids_;
  BatchPtr next_ids_;
  std::unique_ptr<RowIdUpdate> update_;  // Null once it has finished or failed.
};

}  // namespace headrace
