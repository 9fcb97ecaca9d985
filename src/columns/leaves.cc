#include "columns/leaves.h"

#include <utility>

#include <arrow/array/data.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/error.h"
#include "base/text.h"

namespace headrace {
namespace {

Result<LeafData> ChangeEachLeaf(const LeafData& data,
                                const std::function<Result<LeafData>(const LeafData&)>& change) {
  LeafData copy = data->Copy();
  if (data->type->id() == arrow::Type::EXTENSION) {
    const ArrowTypePtr storage = static_cast<arrow::ExtensionType&>(*data->type).storage_type();
    copy->type = storage;
    ARROW_ASSIGN_OR_RAISE(copy, ChangeEachLeaf(copy, change));
    if (copy->type->Equals(*storage)) copy->type = data->type;
  } else if (data->dictionary) {
    ARROW_ASSIGN_OR_RAISE(copy->dictionary, ChangeEachLeaf(data->dictionary, change));
    const auto& type = static_cast<const arrow::DictionaryType&>(*data->type);
    copy->type = arrow::dictionary(type.index_type(), copy->dictionary->type, type.ordered());
  } else if (data->child_data.empty()) {
    return change(data);
  } else {
    arrow::FieldVector fields = data->type->fields();
    for (size_t i = 0; i < fields.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(copy->child_data[i], ChangeEachLeaf(data->child_data[i], change));
      fields[i] = fields[i]->WithType(copy->child_data[i]->type);
    }
    copy->type = WithChildFields(data->type, fields);
  }
  return copy;
}

}  // namespace

Result<std::shared_ptr<arrow::RecordBatch>> ChangeLeaves(
    const arrow::RecordBatch& batch,
    const std::function<Result<LeafData>(int, const LeafData&)>& change) {
  arrow::FieldVector fields = batch.schema()->fields();
  arrow::ArrayDataVector columns = batch.column_data();
  int number = 0;
  const auto change_next = [&](const LeafData& leaf) { return change(number++, leaf); };
  for (size_t i = 0; i < columns.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(columns[i], Annotate(ChangeEachLeaf(columns[i], change_next),
                                               "column " + Quote(fields[i]->name())));
    fields[i] = fields[i]->WithType(columns[i]->type);
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields), batch.schema()->metadata()),
                                  batch.num_rows(), std::move(columns));
}

ArrowTypePtr WithChildFields(const ArrowTypePtr& type, const arrow::FieldVector& children) {
  switch (type->id()) {
    case arrow::Type::STRUCT:
      return arrow::struct_(children);
    case arrow::Type::LIST:
      return arrow::list(children[0]);
    case arrow::Type::LARGE_LIST:
      return arrow::large_list(children[0]);
    case arrow::Type::LIST_VIEW:
      return arrow::list_view(children[0]);
    case arrow::Type::LARGE_LIST_VIEW:
      return arrow::large_list_view(children[0]);
    case arrow::Type::FIXED_SIZE_LIST:
      return arrow::fixed_size_list(children[0],
                                    static_cast<arrow::FixedSizeListType&>(*type).list_size());
    case arrow::Type::MAP:
      return std::make_shared<arrow::MapType>(children[0],
                                              static_cast<arrow::MapType&>(*type).keys_sorted());
    case arrow::Type::RUN_END_ENCODED:
      return arrow::run_end_encoded(children[0]->type(), children[1]->type());
    default:
      return type;
  }
}

}  // namespace headrace
