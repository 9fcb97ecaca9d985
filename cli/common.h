#pragma once

#include <string>

#include <headrace/schema.h>
#include <headrace/table.h>

namespace headrace::cli {

/// What every verb takes.
struct Common {
  std::string table;  ///< For `tables`, the warehouse.
  Options storage_options;
  /// Table options. A new table stores them; for an existing table they hold for this run alone.
  Options options;
  bool json = false;
  bool verbose = false;
};

/// Opens the table with the options of this run, and warns of those that look misspelt.
Result<Table> OpenTable(const Common& common);

}  // namespace headrace::cli
