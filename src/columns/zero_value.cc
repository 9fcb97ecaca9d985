#include "columns/zero_value.h"

#include <string>
#include <string_view>

#include "columns/array_values.h"
#include "types/type_traits.h"

namespace headrace {

Value ZeroOf(const DataType& type) {
  const TypeKind kind = type.kind();
  if (IsText(kind) || IsBinary(kind)) return ItemValue(std::string_view(), type, 0);
  if (kind == TypeKind::kBlob) return Bytes();
  // The variant null, with a dictionary of no names. Java checks a variant even in a deleted row.
  if (kind == TypeKind::kVariant)
    return List{Bytes{std::string(1, '\0')}, Bytes{std::string({1, 0, 0})}};
  if (IsFloating(kind)) return 0.0;
  if (IsScalar(kind)) return ItemValue(int64_t{0}, type, 1);
  if (kind == TypeKind::kMap || kind == TypeKind::kMultiset) return Entries();
  if (kind == TypeKind::kVector) return List(type.length(), ZeroOf(type.children()[0].type));
  List fields;
  for (const DataField& field : type.children()) {
    if (kind != TypeKind::kArray) fields.push_back(ZeroOf(field.type));
  }
  return fields;
}

}  // namespace headrace
