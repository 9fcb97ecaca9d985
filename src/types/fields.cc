#include "types/fields.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

DataType Numbered(const DataType& type, int32_t& next_id) {
  std::vector<DataField> children = type.children();
  for (DataField& child : children) {
    if (type.kind() == TypeKind::kRow) child.id = next_id++;
    child.type = Numbered(child.type, next_id);
  }
  return WithChildren(type, std::move(children));
}

}  // namespace

std::vector<DataField> Numbered(std::vector<DataField> fields, int32_t& next_id) {
  return Numbered(DataType::Row(std::move(fields)), next_id).children();
}

DataType WithChildren(const DataType& type, std::vector<DataField> children) {
  switch (type.kind()) {
    case TypeKind::kRow:
      return DataType::Row(std::move(children)).WithNullable(type.nullable());
    case TypeKind::kArray:
      return DataType::Array(children[0].type).WithNullable(type.nullable());
    case TypeKind::kMultiset:
      return DataType::Multiset(children[0].type).WithNullable(type.nullable());
    case TypeKind::kMap:
      return DataType::Map(children[0].type, children[1].type).WithNullable(type.nullable());
    default:
      return type;
  }
}

const DataField* FindFieldById(const std::vector<DataField>& fields, int32_t id) {
  const auto found = std::ranges::find(fields, id, &DataField::id);
  return found == fields.end() ? nullptr : &*found;
}

std::optional<int> FindField(const std::vector<DataField>& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &DataField::name);
  if (found == fields.end()) return std::nullopt;
  return static_cast<int>(found - fields.begin());
}

Result<int> PositionOfField(const std::vector<DataField>& fields, std::string_view name) {
  if (const std::optional<int> position = FindField(fields, name)) return *position;
  return Error(ErrorKind::kColumnNotFound, "there is no column {}", Quote(name));
}

std::vector<std::string> NamesOf(const std::vector<DataField>& fields) {
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const DataField& field : fields) names.push_back(field.name);
  return names;
}

Result<KeyColumns> KeyColumns::Find(const std::vector<DataField>& columns,
                                    const std::vector<std::string>& names, std::string_view role) {
  KeyColumns key;
  for (const std::string& name : names) {
    const std::optional<int> index = FindField(columns, name);
    if (!index) return Error(ErrorKind::kInvalidArgument, "{} {} is no column", role, Quote(name));
    if (FindField(key.fields, name)) {
      return Error(ErrorKind::kInvalidArgument, "{} {} is given twice", role, Quote(name));
    }
    const DataField& field = columns[*index];
    if (!IsScalar(field.type.kind())) {
      return Error(ErrorKind::kInvalidArgument, "{} {} has the type {}, which cannot be a key",
                   role, Quote(name), field.type.ToString());
    }
    key.indices.push_back(*index);
    key.fields.push_back(field);
  }
  return key;
}

std::vector<int> PositionsOf(const std::vector<DataField>& fields) {
  std::vector<int> positions(fields.size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

std::vector<std::string> StoredKeyNames(const Schema& schema) {
  std::vector<std::string> names = schema.primary_keys;
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::count(schema.partition_keys, name) > 0;
  });
  return names;
}

}  // namespace headrace
