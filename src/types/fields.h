// Finding and numbering the fields of a table or ROW.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/error.h"
#include "headrace/schema.h"
#include "headrace/types.h"

namespace headrace {

/// The position of the field with that name, if there is one.
std::optional<int> FindField(const std::vector<DataField>& fields, std::string_view name);

/// The position of the field with that name. Fails with kColumnNotFound if there is none.
Result<int> PositionOfField(const std::vector<DataField>& fields, std::string_view name);

/// The field with that id, or null.
const DataField* FindFieldById(const std::vector<DataField>& fields, int32_t id);

std::vector<std::string> NamesOf(const std::vector<DataField>& fields);
/// 0, 1, 2 and so on, for each of the fields.
std::vector<int> PositionsOf(const std::vector<DataField>& fields);

/// The primary key less the partition keys, as files and buckets know it.
std::vector<std::string> StoredKeyNames(const Schema& schema);

/// Gives the fields, and those inside them, ids from `next_id` on.
std::vector<DataField> Numbered(std::vector<DataField> fields, int32_t& next_id);

/// A ROW, ARRAY, MAP or MULTISET with other children. Any other type stays as it is.
DataType WithChildren(const DataType& type, std::vector<DataField> children);

/// The columns that make up a partition or bucket key.
struct KeyColumns {
  std::vector<int> indices;
  std::vector<DataField> fields;

  /// `role` is what messages call them. They must be distinct columns of scalar type.
  static Result<KeyColumns> Find(const std::vector<DataField>& columns,
                                 const std::vector<std::string>& names, std::string_view role);
};

}  // namespace headrace
