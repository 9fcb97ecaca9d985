#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <headrace/schema_change.h>
#include <headrace/table.h>

namespace headrace::cli {

/// A flag of `headrace alter`, and how its value becomes a change.
struct AlterFlag {
  const char* name;
  const char* value_name;
  const char* help;
  Result<SchemaChange> (*parse)(std::string_view value);
};

std::span<const AlterFlag> AlterFlags();

Status Alter(const Table& table, const std::vector<SchemaChange>& changes, bool as_json);

}  // namespace headrace::cli
