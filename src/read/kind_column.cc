#include "read/kind_column.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>

#include "base/memory.h"

namespace headrace {

const DataField& KindTextField() {
  static const DataField kField = {"_row_kind", *DataType::Parse("STRING")};
  return kField;
}

Result<ChosenChanges> ChooseChanges(std::span<const RowKind> kinds, const ArrayPtr& pass,
                                    RowKindSet wanted) {
  using enum RowKind;
  const auto* flags = static_cast<const arrow::BooleanArray*>(pass.get());
  const auto passes = [&](int64_t row) {
    return flags == nullptr || (flags->IsValid(row) && flags->Value(row));
  };
  const auto is_left_out = [&](int64_t row, RowKind kind) {
    return row >= 0 && row < std::ssize(kinds) && kinds[row] == kind && !passes(row);
  };
  ChosenChanges chosen;
  arrow::BooleanBuilder is_chosen(DataPool());
  ARROW_RETURN_NOT_OK(is_chosen.Reserve(std::ssize(kinds)));
  for (int64_t row = 0; row < std::ssize(kinds); ++row) {
    RowKind kind = kinds[row];
    if (kind == kUpdateBefore && is_left_out(row + 1, kUpdateAfter)) kind = kDelete;
    if (kind == kUpdateAfter && is_left_out(row - 1, kUpdateBefore)) kind = kInsert;
    const bool is_given = passes(row) && wanted.Has(kind);
    is_chosen.UnsafeAppend(is_given);
    if (is_given) chosen.kinds.push_back(kind);
  }
  ARROW_ASSIGN_OR_RAISE(chosen.passes, is_chosen.Finish());
  return chosen;
}

Result<ArrayPtr> KindTextsOf(std::span<const RowKind> kinds) {
  arrow::StringBuilder texts(DataPool());
  for (const RowKind kind : kinds)
    ARROW_RETURN_NOT_OK(texts.Append(kKindTexts[static_cast<size_t>(kind)]));
  return texts.Finish();
}

}  // namespace headrace
