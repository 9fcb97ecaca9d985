#include "format/variant/reader.h"

#include <memory>
#include <optional>
#include <utility>

#include <arrow/array.h>
#include <arrow/type.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "columns/conform.h"
#include "format/variant/assembler.h"
#include "format/variant/layout.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

Result<ArrayPtr> WholeVariantsIn(const ArrayPtr& stored, const ArrayPtr& visible,
                                 const DataType& type);

// The fields of a ROW go by name, and the key and value of a map's entries by position.
Result<ArrayPtr> WholeVariantsInFields(const arrow::StructArray& rows,
                                       const arrow::StructArray& visible, const DataType& type) {
  std::vector<ArrayPtr> children = rows.fields();
  arrow::FieldVector fields = rows.type()->fields();
  for (int i = 0; i < rows.num_fields(); ++i) {
    const std::optional<int> position =
        type.kind() == TypeKind::kRow ? FindField(type.children(), fields[i]->name()) : i;
    if (!position) continue;
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr shown, visible.GetFlattenedField(i, DataPool()));
    ARROW_ASSIGN_OR_RAISE(children[i],
                          WholeVariantsIn(children[i], shown, type.children()[*position].type));
    fields[i] = fields[i]->WithType(children[i]->type());
  }
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityFromZero(rows));
  return arrow::StructArray::Make(children, fields, std::move(validity));
}

Result<ArrayPtr> WholeVariantsInItems(const arrow::ListArray& lists, const DataType& type) {
  const bool is_map = lists.type_id() == arrow::Type::MAP;
  ArrayPtr items = lists.values();
  if (is_map) {
    const auto& entries = static_cast<const arrow::StructArray&>(*lists.values());
    ARROW_ASSIGN_OR_RAISE(items, WholeVariantsInFields(entries, entries, type));
  } else {
    ARROW_ASSIGN_OR_RAISE(items, WholeVariantsIn(items, items, type.children()[0].type));
  }
  const auto item = lists.type()->field(0)->WithType(items->type());
  const std::shared_ptr<arrow::ArrayData> whole = lists.data()->Copy();
  whole->type = is_map ? std::make_shared<arrow::MapType>(item) : arrow::list(item);
  whole->child_data = {items->data()};
  return arrow::MakeArray(whole);
}

// `visible` is `stored` with nulls also where a ROW around it is null. What is not laid out as
// `type` is left as it is, for the caller to refuse.
Result<ArrayPtr> WholeVariantsIn(const ArrayPtr& stored, const ArrayPtr& visible,
                                 const DataType& type) {
  if (!ContainsKind(type, TypeKind::kVariant)) return stored;
  const TypeKind kind = type.kind();
  const arrow::Type::type id = stored->type_id();
  if (id == arrow::Type::STRUCT) {
    const auto& group = static_cast<const arrow::StructArray&>(*stored);
    if (kind == TypeKind::kRow)
      return WholeVariantsInFields(group, static_cast<const arrow::StructArray&>(*visible), type);
    if (kind == TypeKind::kVariant && group.GetFieldByName(kVariantTypedField))
      return AssembleVariants(group, *visible);
  }
  if ((id == arrow::Type::LIST && kind == TypeKind::kArray) ||
      (id == arrow::Type::MAP && (kind == TypeKind::kMap || kind == TypeKind::kMultiset)))
    return WholeVariantsInItems(static_cast<const arrow::ListArray&>(*stored), type);
  return stored;
}

Result<BatchPtr> WholeVariantsOf(const arrow::RecordBatch& stored,
                                 const std::vector<DataField>& columns) {
  std::vector<ArrayPtr> arrays = stored.columns();
  arrow::FieldVector fields = stored.schema()->fields();
  for (size_t i = 0; i < arrays.size(); ++i) {
    const std::optional<int> column = FindField(columns, fields[i]->name());
    if (!column) continue;
    ARROW_ASSIGN_OR_RAISE(arrays[i],
                          Annotate(WholeVariantsIn(arrays[i], arrays[i], columns[*column].type),
                                   "column " + Quote(fields[i]->name())));
    fields[i] = fields[i]->WithType(arrays[i]->type());
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), stored.num_rows(),
                                  std::move(arrays));
}

class WholeVariantRows final : public arrow::RecordBatchReader {
 public:
  WholeVariantRows(FileRows stored, std::vector<DataField> columns,
                   std::shared_ptr<arrow::Schema> schema)
      : stored_(std::move(stored)), columns_(std::move(columns)), schema_(std::move(schema)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  Status ReadNext(BatchPtr* batch) override {
    ARROW_RETURN_NOT_OK(stored_->ReadNext(batch));
    if (!*batch) return Status::OK();
    return CatchExceptions([&] { return WholeVariantsOf(**batch, columns_); }).Value(batch);
  }

 private:
  FileRows stored_;
  std::vector<DataField> columns_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

Result<FileRows> WithWholeVariants(FileRows rows, const std::vector<DataField>& columns) {
  if (!ContainsKind(columns, TypeKind::kVariant)) return rows;
  ARROW_ASSIGN_OR_RAISE(const BatchPtr no_rows, MakeEmptyBatch(rows->schema()));
  ARROW_ASSIGN_OR_RAISE(const BatchPtr whole, WholeVariantsOf(*no_rows, columns));
  if (whole->schema()->Equals(*rows->schema())) return rows;
  return std::make_shared<WholeVariantRows>(std::move(rows), columns, whole->schema());
}

}  // namespace headrace
