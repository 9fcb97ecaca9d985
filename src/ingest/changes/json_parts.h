// Takes JSON apart where any fault is an error.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

#include "base/error.h"
#include "base/text.h"
#include "ingest/json/json_scanner.h"

namespace headrace {

inline bool IsNull(const Cell& cell) { return cell.kind() == Cell::Kind::kNull; }

/// Whether the cell is that of a member which its object lacks, rather than a null that it has.
inline bool IsAbsent(const Cell& cell) { return IsNull(cell) && cell.text().empty(); }

inline Status NotJsonOfKind(const Cell& cell, std::string_view kind) {
  return Error(ErrorKind::kInvalidData, "{} is not a valid JSON {}",
               Quote(IsAbsent(cell) ? "null" : cell.text()), kind);
}

/// Calls `visit(key, value)`, which returns a Status, for each member of an object.
template <typename Visit>
Status VisitMembers(const Cell& object, Unescaped& unescaped, const Visit& visit) {
  Status status;
  const auto go_on = [&](std::string_view key, const Cell& value) {
    status = visit(key, value);
    return status.ok();
  };
  const bool is_whole = object.kind() == Cell::Kind::kObject &&
                        JsonScanner(object.text(), unescaped).ForEachMember(go_on);
  return is_whole || !status.ok() ? status : NotJsonOfKind(object, "object");
}

/// The same with `visit(value)` for an array.
template <typename Visit>
Status VisitElements(const Cell& array, Unescaped& unescaped, const Visit& visit) {
  Status status;
  const auto go_on = [&](const Cell& value) {
    status = visit(value);
    return status.ok();
  };
  const bool is_whole = array.kind() == Cell::Kind::kArray &&
                        JsonScanner(array.text(), unescaped).ForEachElement(go_on);
  return is_whole || !status.ok() ? status : NotJsonOfKind(array, "array");
}

/// The values of the members of those names.
template <typename... Names>
Result<std::array<Cell, sizeof...(Names)>> MembersOf(const Cell& object, Unescaped& unescaped,
                                                     const Names&... names) {
  const std::array<std::string_view, sizeof...(Names)> wanted = {names...};
  std::array<Cell, sizeof...(Names)> values;
  ARROW_RETURN_NOT_OK(VisitMembers(object, unescaped, [&](std::string_view key, const Cell& value) {
    if (const auto found = std::ranges::find(wanted, key); found != wanted.end())
      values[found - wanted.begin()] = value;
    return Status::OK();
  }));
  return values;
}

}  // namespace headrace
