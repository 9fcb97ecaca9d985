// A handle on its way to another process.
//
// Where a catalog has a part in each commit, a handle that was made from the path alone would skip
// the catalog's server or lock, and could lose rows. So such a table travels by its name, and only
// a catalog can make it a handle again.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "metadata/table_context.h"

namespace headrace {

class SentTable {
 public:
  /// Table::Serialize states the contract.
  static std::string Serialize(const TableContext& table);
  static Result<SentTable> Parse(std::string_view bytes);

  /// Fails if the table has a name in a catalog. It reads no file.
  Result<TablePtr> OpenByPath(
      const std::function<Result<TableHome>(const std::string&)>& home_at) const;
  /// Fails unless the name still leads to the table that was sent.
  Result<TablePtr> OpenByName(
      const std::function<Result<TableHome>(const Identifier&)>& find_table) const;

 private:
  Result<Identifier> NameToFind() const;
  Result<bool> IsAt(const TableHome& home) const;

  std::string path_;
  std::optional<Identifier> name_;
  std::string id_;
  std::optional<int64_t> created_millis_;
  std::string branch_;
  SchemaInUse use_;
};

}  // namespace headrace
