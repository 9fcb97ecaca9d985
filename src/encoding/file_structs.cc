#include "encoding/file_structs.h"

#include <filesystem>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/pod_vector.h"
#include "columns/layout_checks.h"
#include "columns/layouts.h"
#include "encoding/blob_value.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

bool IsFileStruct(const arrow::DataType& type) {
  using arrow::Type;
  if (type.id() != Type::STRUCT || type.num_fields() != 2) return false;
  const auto has = [&](const char* name, Type::type plain, Type::type large, Type::type view) {
    const auto field = static_cast<const arrow::StructType&>(type).GetFieldByName(name);
    if (!field) return false;
    const Type::type id = field->type()->id();
    return id == plain || id == large || id == view || id == Type::NA;
  };
  return has("bytes", Type::BINARY, Type::LARGE_BINARY, Type::BINARY_VIEW) &&
         has("path", Type::STRING, Type::LARGE_STRING, Type::STRING_VIEW);
}

bool IsListOfFileStructs(const arrow::DataType& type) {
  return arrow::is_list(type.id()) && IsFileStruct(*type.field(0)->type());
}

// A value of either field of a file struct.
std::optional<std::string_view> FilePartAt(const arrow::Array& part, int64_t row) {
  if (part.IsNull(row)) return std::nullopt;
  if (arrow::is_binary_view_like(part.type_id()))
    return static_cast<const arrow::BinaryViewArray&>(part).GetView(row);
  if (arrow::is_large_binary_like(part.type_id()))
    return static_cast<const arrow::LargeBinaryArray&>(part).GetView(row);
  return static_cast<const arrow::BinaryArray&>(part).GetView(row);
}

Result<ArrayPtr> BlobsOfFiles(const arrow::Array& array, const std::string& directory) {
  const auto& files = static_cast<const arrow::StructArray&>(array);
  ArrayPtr contents = files.GetFieldByName("bytes");
  const ArrayPtr paths = files.GetFieldByName("path");
  if (files.null_count() > 0) {
    ARROW_ASSIGN_OR_RAISE(contents, HideValues(contents, files.null_bitmap_data(), files.offset()));
  }
  const auto path_at = [&](int64_t row) {
    return files.IsNull(row) ? "" : FilePartAt(*paths, row).value_or("");
  };

  // Embedded bytes are nearly always blob values as they are, and are then not copied.
  bool needs_copy = false;
  for (int64_t row = 0; row < files.length() && !needs_copy; ++row) {
    const std::optional<std::string_view> content = FilePartAt(*contents, row);
    needs_copy = content ? BlobDescriptor::IsDescriptor(*content) : !path_at(row).empty();
  }
  if (!needs_copy) return contents;

  arrow::LargeBinaryBuilder blobs(DataPool());
  for (int64_t row = 0; row < files.length(); ++row) {
    if (const std::optional<std::string_view> content = FilePartAt(*contents, row)) {
      ARROW_RETURN_NOT_OK(blobs.Append(BlobOfContent(*content)));
    } else if (const std::string_view path = path_at(row); !path.empty()) {
      ARROW_RETURN_NOT_OK(blobs.Append(BlobOfCellPath(LocationOf(path, directory))));
    } else {
      ARROW_RETURN_NOT_OK(blobs.AppendNull());
    }
  }
  return blobs.Finish();
}

template <typename ListArray>
Result<ArrayPtr> BlobsOfFileLists(const arrow::Array& array, const std::string& directory) {
  const auto& lists = static_cast<const ListArray&>(array);
  const int64_t first = lists.length() == 0 ? 0 : lists.value_offset(0);
  PodVector<int64_t> offsets;
  offsets.Push(0);
  for (int64_t row = 0; row < lists.length(); ++row)
    offsets.Push(offsets[row] + lists.value_length(row));
  ARROW_ASSIGN_OR_RAISE(
      const ArrayPtr blobs,
      BlobsOfFiles(*lists.values()->Slice(first, offsets[lists.length()]), directory));
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityFromZero(lists));
  return std::make_shared<arrow::LargeListArray>(arrow::large_list(blobs->type()), lists.length(),
                                                 offsets.Release(), blobs, std::move(validity));
}

Result<ArrayPtr> BlobsOfFileColumn(const arrow::Array& column, const std::string& directory) {
  switch (column.type_id()) {
    case arrow::Type::LIST:
      return BlobsOfFileLists<arrow::ListArray>(column, directory);
    case arrow::Type::LARGE_LIST:
      return BlobsOfFileLists<arrow::LargeListArray>(column, directory);
    case arrow::Type::FIXED_SIZE_LIST:
      return BlobsOfFileLists<arrow::FixedSizeListArray>(column, directory);
    default:
      return BlobsOfFiles(column, directory);
  }
}

}  // namespace

ArrowTypePtr WithFilesAsBinary(const ArrowTypePtr& type) {
  if (IsFileStruct(*type)) return arrow::binary();
  return IsListOfFileStructs(*type) ? arrow::list(arrow::binary()) : type;
}

Result<std::shared_ptr<arrow::RecordBatch>> WithFilesAsBlobs(const arrow::RecordBatch& rows,
                                                             const std::vector<DataField>& table,
                                                             const std::string& directory) {
  std::shared_ptr<arrow::RecordBatch> changed;
  for (int i = 0; i < rows.num_columns(); ++i) {
    const std::shared_ptr<arrow::Field>& field = rows.schema()->field(i);
    if (!IsFileStruct(*field->type()) && !IsListOfFileStructs(*field->type())) continue;
    const std::optional<int> position = FindField(table, field->name());
    if (!position || !ContainsKind(table[*position].type, TypeKind::kBlob)) continue;
    if (!changed) ARROW_RETURN_NOT_OK(CheckLayouts(rows));
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr blobs, BlobsOfFileColumn(*rows.column(i), directory));
    ARROW_ASSIGN_OR_RAISE(
        changed, (changed ? *changed : rows).SetColumn(i, field->WithType(blobs->type()), blobs));
  }
  return changed;
}

std::string LocationOf(std::string_view cell, const std::string& directory) {
  const bool is_uri = cell.starts_with("file:/") || cell.find("://") != std::string_view::npos;
  return is_uri ? std::string(cell) : (std::filesystem::path(directory) / cell).string();
}

}  // namespace headrace
