#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/history.h"
#include "metadata/table_context.h"

namespace headrace {

/// The Table methods of the same names state the contracts.
Status CreateBranch(const TableContext& table, std::string_view name,
                    const std::optional<std::string>& tag);
Result<std::vector<Branch>> DescribeBranches(const TableContext& table);
Status RenameBranch(const TableContext& table, std::string_view name, std::string_view new_name);
Status DropBranch(const TableContext& table, std::string_view name);

}  // namespace headrace
