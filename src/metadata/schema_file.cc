#include "metadata/schema_file.h"

#include <utility>

#include <arrow/buffer.h>

#include "base/error.h"

namespace headrace {

Result<TableSchema> ParseSchemaFile(std::string_view json, const std::string& path) {
  Result<TableSchema> schema = TableSchema::FromFile(json);
  const Status status = schema.ok() ? schema->Check() : schema.status();
  if (status.ok()) return schema;
  if (KindOf(status) == ErrorKind::kUnsupported) return Annotate(status, path);
  return Error(ErrorKind::kCorruptTable, "{}: {}", path, status.message());
}

Result<TableSchema> ReadSchemaFile(Storage& storage, const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const auto json, storage.ReadAll(path));
  return ParseSchemaFile(std::string_view(*json), path);
}

}  // namespace headrace
