// The columns that a load gives to a table that lacks them.
#pragma once

#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/load.h"

namespace headrace {

/// Renames a second `a` to `a_2`, or to the next such name that is free.
std::vector<std::string> WithRepeatsRenamed(std::vector<std::string> names);
std::shared_ptr<arrow::Schema> WithRepeatsRenamed(const arrow::Schema& schema);

/// A column for each of `input` that `existing` lacks. What has only nulls is text. If the
/// options name a zone, timestamps get one.
Result<std::vector<DataField>> NewColumns(const arrow::Schema& input,
                                          const std::vector<DataField>& existing,
                                          const LoadOptions& options);

/// Refuses columns that are not what the options say of them.
Status CheckColumnOptions(const std::vector<DataField>& fields, const LoadOptions& options);

/// Refuses formats of times for a table that has no dates or times, and is to get no columns.
Status CheckTimeFormatsApply(const std::vector<DataField>& fields, const LoadOptions& options,
                             const FileOptions& files);

inline void Warn(const LoadOptions& options, const std::string& warning) {
  if (options.on_warning) options.on_warning(warning);
}

}  // namespace headrace
