#pragma once

#include <functional>
#include <string_view>

#include "headrace/load.h"
#include "headrace/table.h"

namespace headrace {

/// The table that a load goes to. If there is none, it is a draft with the columns of
/// `infer_schema`.
Result<Table> OpenForLoad(std::string_view location, const LoadOptions& options,
                          const std::function<Result<Schema>()>& infer_schema);

Result<Transaction> BeginLoad(const Table& table, const LoadOptions& options);

}  // namespace headrace
