#include "columns/nested_items.h"

#include <numeric>

#include <arrow/array/array_nested.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>

#include "columns/keep_rows.h"

namespace headrace {

Result<NestedItems> NestedItems::Of(const ArrayPtr& column, const DataType& type) {
  NestedItems nested;
  nested.items_ = column;
  if (type.kind() != TypeKind::kArray && type.kind() != TypeKind::kMap) return nested;
  // A copy has no items but those of its own rows, and none beneath a null.
  PodVector<int64_t> rows;
  int64_t* first = rows.Extend(column->length());
  std::iota(first, first + column->length(), 0);
  const BatchPtr alone = arrow::RecordBatch::Make(arrow::schema({arrow::field("", column->type())}),
                                                  column->length(), {column});
  ARROW_ASSIGN_OR_RAISE(const BatchPtr copy, TakeBatchRows(*alone, std::move(rows)));
  nested.lists_ = std::static_pointer_cast<arrow::ListArray>(copy->column(0));
  nested.items_ = type.kind() == TypeKind::kMap
                      ? static_cast<const arrow::MapArray&>(*nested.lists_).items()
                      : nested.lists_->values();
  return nested;
}

int64_t NestedItems::CountIn(int64_t row_count) const {
  return lists_ ? lists_->value_offset(row_count) : row_count;
}

ArrayPtr NestedItems::With(const ArrayPtr& replacements, int64_t row_count,
                           const ArrowTypePtr& type) const {
  if (!lists_) return replacements;
  const std::shared_ptr<arrow::ArrayData> rows = lists_->data()->Slice(0, row_count);
  rows->type = type;
  std::shared_ptr<arrow::ArrayData> children = replacements->data();
  if (type->id() == arrow::Type::MAP) {
    const auto keys = rows->child_data[0]->child_data[0]->Slice(0, replacements->length());
    children = arrow::ArrayData::Make(type->field(0)->type(), replacements->length(), {nullptr},
                                      {keys, children}, /*null_count=*/0);
  }
  rows->child_data = {std::move(children)};
  return arrow::MakeArray(rows);
}

}  // namespace headrace
