#pragma once

#include <string>
#include <string_view>

#include "io/storage.h"
#include "schema/table_schema.h"

namespace headrace {

/// Parses and checks the content of the schema file at `path`. What is wrong with it is a
/// kCorruptTable, unless it is only too new for Headrace.
Result<TableSchema> ParseSchemaFile(std::string_view json, const std::string& path);

Result<TableSchema> ReadSchemaFile(Storage& storage, const std::string& path);

}  // namespace headrace
