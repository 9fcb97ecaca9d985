#pragma once

#include <memory>

#include "headrace/table.h"
#include "io/environment.h"
#include "types/table_schema.h"

namespace headrace {

class TableWriter;

/// What the library and its tests may do with the public classes, but users may not.
struct TableAccess {
  /// As in Table, in the location's own environment.
  static Result<Table> Open(Location location);
  static Result<Table> Create(Location location, Schema schema);

  /// A handle with a schema that is not stored yet, if Headrace can write and read under it.
  static Result<Table> Check(Location location, TableSchema schema, bool awaits_creation = false);

  /// A checked table that does not exist yet. Its first commit creates it.
  static Result<Table> Draft(Location location, Schema schema);

  static Result<TableWriter*> WriterOf(TableWrite& write);
};

}  // namespace headrace
