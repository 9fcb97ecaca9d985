#pragma once

#include <vector>

#include "format/orc/protobuf.h"
#include "format/orc/spec.h"
#include "headrace/types.h"

namespace headrace {

/// One node of a table's type, the root included.
struct OrcColumn {
  DataType type;
  orc::TypeKind kind;
  int top_level_column;  ///< The table's column that it is, or is inside of. -1 for the root.
  ProtoWriter message;   ///< Its entry in the footer.
};

orc::TypeKind OrcKindOf(const DataType& type);

/// A table's columns as Java Paimon lays them out in ORC, field ids included, in the order of their
/// numbers. Refuses a type that ORC cannot hold.
Result<std::vector<OrcColumn>> OrcLayoutOf(const std::vector<DataField>& fields);

}  // namespace headrace
