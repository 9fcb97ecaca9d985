#include "cli/common.h"

#include <algorithm>
#include <iostream>
#include <vector>

#include "cli/safe_text.h"

namespace headrace::cli {

Result<Table> OpenTable(const Common& common) {
  ARROW_ASSIGN_OR_RAISE(const Table stored, Table::Open(common.table, common.storage_options));
  ARROW_ASSIGN_OR_RAISE(Table table, stored.Copy(common.options));
  const std::vector<std::string> known = stored.Warnings();
  for (const std::string& warning : table.Warnings()) {
    if (std::ranges::count(known, warning) == 0)
      std::cerr << "headrace: warning: " << Printable(warning) << '\n';
  }
  return table;
}

}  // namespace headrace::cli
