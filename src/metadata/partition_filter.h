#pragma once

#include <string>
#include <utility>
#include <vector>

#include "headrace/partition_spec.h"
#include "metadata/table_context.h"

namespace headrace {

/// The canonical values of a spec, each with its position in the partition key.
using PartitionValues = std::vector<std::pair<int, Value>>;

/// Refuses a name that is no partition key, and a value that its key cannot have.
Result<PartitionValues> PartitionValuesOf(const TableContext& table, const PartitionSpec& spec);

/// Matches the partitions that have all the values of at least one of some specs.
class PartitionFilter {
 public:
  /// Fails as PartitionValuesOf does.
  static Result<PartitionFilter> Make(const TableContext& table,
                                      const std::vector<PartitionSpec>& specs);

  bool Matches(const List& partition) const;

  /// Refuses a partition that does not match, for the rows of a write.
  Status CheckMatches(const TableContext& table, const List& partition) const;

 private:
  std::vector<PartitionValues> specs_;
};

}  // namespace headrace
