#pragma once

#include <vector>

#include "metadata/table_context.h"

namespace headrace {

/// Every file that lies where Paimon keeps what snapshots name, or is one of its temporary files:
/// in the table's directory and in its external paths, behind no symbolic link. Sorted by path.
///
/// Maintenance deletes nothing else, so no manifest can send it elsewhere.
Result<std::vector<StoredFile>> ListOwnFiles(const TableContext& table);

}  // namespace headrace
