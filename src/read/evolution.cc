#include "read/evolution.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/array/util.h>

#include "base/error.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

using DataPtr = std::shared_ptr<arrow::ArrayData>;

Result<DataPtr> Evolve(const DataPtr& array, const DataType& stored, const DataType& wanted,
                       const ArrowTypePtr& target);

// `array` is a struct, a list, or the entries of a map.
Result<DataPtr> EvolveChildren(const arrow::ArrayData& array, const DataType& stored,
                               const DataType& wanted, const ArrowTypePtr& target) {
  DataPtr evolved = array.Copy();
  evolved->type = target;
  evolved->child_data.resize(wanted.children().size());
  for (int i = 0; i < target->num_fields(); ++i) {
    const DataField& field = wanted.children()[i];
    const ArrowTypePtr& child_type = target->field(i)->type();
    const DataField* source = wanted.kind() == TypeKind::kRow
                                  ? FindFieldById(stored.children(), field.id)
                                  : &stored.children()[i];
    if (source == nullptr) {
      ARROW_ASSIGN_OR_RAISE(const ArrayPtr nulls,
                            arrow::MakeArrayOfNull(child_type, array.offset + array.length));
      evolved->child_data[i] = nulls->data();
    } else {
      const DataPtr& child = array.child_data[source - stored.children().data()];
      ARROW_ASSIGN_OR_RAISE(evolved->child_data[i],
                            Evolve(child, source->type, field.type, child_type));
    }
  }
  return evolved;
}

Result<DataPtr> Evolve(const DataPtr& array, const DataType& stored, const DataType& wanted,
                       const ArrowTypePtr& target) {
  if (stored.WithNullable(true) == wanted.WithNullable(true)) return array;
  // A longer VARCHAR holds the same values. Any other change takes a cast.
  const bool only_longer =
      (wanted.kind() == TypeKind::kVarChar || wanted.kind() == TypeKind::kVarBinary) &&
      stored.kind() == wanted.kind() && stored.length() <= wanted.length();
  if (only_longer) return array;
  if (stored.kind() != wanted.kind() || IsScalar(wanted.kind()) ||
      stored.length() != wanted.length()) {
    return Error(ErrorKind::kUnsupported, "reading {} as {} is not supported", stored.ToString(),
                 wanted.ToString());
  }
  if (target->id() != arrow::Type::MAP) return EvolveChildren(*array, stored, wanted, target);

  DataPtr map = array->Copy();
  map->type = target;
  ARROW_ASSIGN_OR_RAISE(map->child_data[0], EvolveChildren(*array->child_data[0], stored, wanted,
                                                           target->field(0)->type()));
  return map;
}

}  // namespace

const DataField* FindFieldById(const std::vector<DataField>& fields, int32_t id) {
  const auto found = std::ranges::find(fields, id, &DataField::id);
  return found == fields.end() ? nullptr : &*found;
}

Result<ArrayPtr> EvolveArray(const ArrayPtr& array, const DataType& stored, const DataType& wanted,
                             const ArrowTypePtr& target) {
  ARROW_ASSIGN_OR_RAISE(const DataPtr evolved, Evolve(array->data(), stored, wanted, target));
  return arrow::MakeArray(evolved);
}

}  // namespace headrace
