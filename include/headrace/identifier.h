#pragma once

#include <string>

namespace headrace {

/// The name of a table in a catalog.
struct Identifier {
  std::string database;
  std::string table;
  /// A branch of the table, which only Catalog::GetTable takes. `table` may name it instead, as in
  /// "orders$branch_audit".
  std::string branch = {};
};

}  // namespace headrace
