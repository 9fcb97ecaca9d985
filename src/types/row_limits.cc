#include "types/row_limits.h"

#include <arrow/array/array_base.h>

#include "base/error.h"
#include "base/text.h"

namespace headrace {
namespace {

const DataType* FindType(const DataType& type, const std::function<bool(const DataType&)>& test) {
  if (test(type)) return &type;
  for (const DataField& child : type.children()) {
    if (const DataType* found = FindType(child.type, test)) return found;
  }
  return nullptr;
}

}  // namespace

bool RowLimits::Watches(const DataType& type) const {
  return std::ranges::any_of(watched_kinds,
                             [&](TypeKind kind) { return ContainsKind(type, kind); });
}

Status RowLimits::CheckColumn(const arrow::Array& column, const DataType& type) const {
  if (!Watches(type)) return Status::OK();
  const Run all = {0, column.length()};
  return VisitNested(*column.data(), type, {&all, 1},
                     [&](const arrow::ArrayData& array, const DataType& part, Runs runs) {
                       return std::ranges::count(watched_kinds, part.kind()) > 0
                                  ? check_values(array, part, runs)
                                  : Status::OK();
                     });
}

Status RefuseTypes(const std::vector<DataField>& fields, std::string_view format,
                   const std::function<bool(const DataType&)>& is_refused) {
  for (const DataField& field : fields) {
    if (const DataType* type = FindType(field.type, is_refused)) {
      return Error(ErrorKind::kUnsupported, "column {}: the format {} cannot hold {}",
                   Quote(field.name), format, type->WithNullable(true).ToString());
    }
  }
  return Status::OK();
}

}  // namespace headrace
