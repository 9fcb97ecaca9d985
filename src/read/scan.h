#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "metadata/table_context.h"

namespace headrace {

/// The content of a split: the live files of one bucket, in reading order.
struct BucketFiles {
  struct File {
    std::string path;
    int64_t size_bytes = 0;
    int64_t row_count = 0;
    int64_t schema_id = 0;
  };

  std::string table_path;
  List partition;
  int32_t bucket = 0;
  std::vector<File> files;
};

using Splits = std::vector<std::shared_ptr<const BucketFiles>>;

/// The buckets of that snapshot, or of the latest, in the order in which they were first written.
Result<Splits> PlanSplits(const TableContext& table, std::optional<int64_t> snapshot_id);

}  // namespace headrace
