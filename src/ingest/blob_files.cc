#include "ingest/blob_files.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>

#include "columns/layouts.h"
#include "encoding/file_structs.h"
#include "headrace/blob_descriptor.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

Result<ArrayPtr> DescriptorsOf(const ArrayPtr& column, const std::string& directory) {
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr plain, ToPlainLayout(column, kMaxArrayBytes));
  arrow::BinaryBuilder descriptors;
  for (const std::optional<std::string_view> text :
       static_cast<const arrow::StringArray&>(*plain)) {
    if (!text || text->empty()) {
      ARROW_RETURN_NOT_OK(descriptors.AppendNull());
      continue;
    }
    ARROW_RETURN_NOT_OK(descriptors.Append(BlobOfSource({LocationOf(*text, directory)})));
  }
  return descriptors.Finish();
}

}  // namespace

std::vector<DataField> WithBlobsAsPaths(std::vector<DataField> fields,
                                        const std::vector<std::string>& columns) {
  for (DataField& field : fields) {
    if (std::ranges::count(columns, field.name) > 0 && field.type.children().empty())
      field.type = DataType::Parse("STRING")->WithNullable(field.type.nullable());
  }
  return fields;
}

Result<BatchPtr> WithPathsAsBlobs(BatchPtr rows, const std::vector<DataField>& table,
                                  const std::vector<std::string>& columns,
                                  const std::string& directory) {
  ARROW_ASSIGN_OR_RAISE(BatchPtr with_files, WithFilesAsBlobs(*rows, table, directory));
  if (with_files) rows = std::move(with_files);
  for (const std::string& name : columns) {
    const int position = rows->schema()->GetFieldIndex(name);
    if (position < 0) continue;
    const Result<Schema> column =
        Schema::FromArrow(arrow::Schema({rows->schema()->field(position)}));
    if (!column.ok() || !IsText(column->fields[0].type.kind())) continue;
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr descriptors,
                          DescriptorsOf(rows->column(position), directory));
    ARROW_ASSIGN_OR_RAISE(
        rows, rows->SetColumn(position, arrow::field(name, arrow::binary()), descriptors));
  }
  return rows;
}

}  // namespace headrace
