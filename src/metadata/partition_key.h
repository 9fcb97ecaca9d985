#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "headrace/types.h"
#include "metadata/table_context.h"
#include "types/fields.h"

namespace headrace {

/// Which of a partition's values is that of `field`. Nothing if it is no partition key. Fields are
/// matched by id, so `field` may be of any of the table's schemas.
inline std::optional<size_t> PositionInPartitionKey(const TableContext& table,
                                                    const DataField& field) {
  const std::vector<DataField>& key = table.partitions.key().fields;
  const DataField* found = FindFieldById(key, field.id);
  return found == nullptr ? std::nullopt : std::optional<size_t>(found - key.data());
}

inline bool IsPartitionKey(const TableContext& table, const DataField& field) {
  return PositionInPartitionKey(table, field).has_value();
}

}  // namespace headrace
