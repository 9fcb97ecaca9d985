#pragma once

#include <utility>

#include "base/error.h"
#include "headrace/catalog.h"
#include "headrace/table.h"
#include "metadata/table_context.h"

namespace headrace {

class TableWriter;

/// What the library and its tests may do with the public classes, but users may not.
struct TableAccess {
  static Result<Table> Wrap(Result<TablePtr> context) {
    ARROW_RETURN_NOT_OK(context);
    return Table(*std::move(context));
  }

  static const TablePtr& ContextOf(const Table& table) { return table.context_; }
  static Result<TableWriter*> WriterOf(TableWrite& write);
  static const CatalogBackend& BackendOf(const Catalog& catalog) { return *catalog.backend_; }
  static const Options& TableOverridesOf(const Catalog& catalog) {
    return catalog.table_overrides_;
  }
  static const Options& TableDefaultsOf(const Catalog& catalog) { return catalog.table_defaults_; }
};

/// Runs a call that is about the table of a handle, unless another table has taken its name.
template <typename Body>
auto OnOwnTable(const TableContext& table, const Body& body) {
  return CatchExceptions([&]() -> decltype(body()) {
    ARROW_RETURN_NOT_OK(table.CheckIsNotReplaced());
    return body();
  });
}

}  // namespace headrace
