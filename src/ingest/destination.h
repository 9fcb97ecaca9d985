// Where a load goes: a directory, or a name in a catalog.
#pragma once

#include <string>
#include <string_view>

#include "headrace/load.h"
#include "headrace/table.h"
#include "metadata/metadata_store.h"

namespace headrace {

class LoadDestination {
 public:
  /// `options` must outlive it. For a preview, nothing is ever created.
  LoadDestination(std::string_view location, const LoadOptions& options, bool is_preview = false)
      : location_(location), options_(&options), is_preview_(is_preview) {}

  Result<Table> Open() const;
  /// Whether `Open` failed for the lack of the table or of its database.
  static bool IsMissing(const Result<Table>& found);

  /// As `Open`, but fails if the name now leads to another table than `before`.
  Result<Table> Reopen(const Table& before) const;

  /// A handle on the missing table, whose first commit creates it. A missing database is created
  /// now, if the schema is sound, as a load by path would create its directory.
  Result<Table> Draft(Schema schema) const;

  /// Whether a load that fails after Draft is sure to leave neither a table nor a database.
  bool CanDraftWithoutTrace() const;

 private:
  Result<TableHome> PlaceInCatalog(const Catalog& catalog, const Schema& schema) const;

  std::string location_;
  const LoadOptions* options_;
  bool is_preview_;
};

}  // namespace headrace
