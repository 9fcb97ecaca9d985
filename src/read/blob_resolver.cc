#include "read/blob_resolver.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/layouts.h"
#include "columns/nested_items.h"
#include "format/file_reader.h"
#include "metadata/stored_paths.h"
#include "schema/placement.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Beside a primary key, or in a file that another schema wrote, a cell may hold any descriptor.
bool IsSidecarOf(const FileGroup& group, const std::string& uri) {
  return std::ranges::any_of(group.files, [&](const FileGroup::File& file) {
    return file.role == FileRole::kBlob && ResolvePath(file.path).ValueOr("") == uri;
  });
}

}  // namespace

// As in pypaimon, a frame is always a descriptor: its bytes would be the whole video, in every row.
bool ShowsDescriptors(const DataField& field, const TableOptions& options) {
  return options.reads_blob_descriptors ||
         PlacementOf(field, options.sidecars) == Placement::kVideoFile;
}

Result<BlobResolver> BlobResolver::Make(const TableContext& table,
                                        const std::vector<DataField>& fields) {
  const TableOptions& options = table.options;
  BlobResolver resolver;
  resolver.table_ = &table;
  ARROW_ASSIGN_OR_RAISE(resolver.sources_, SourcesOfStoredDescriptors(table));
  resolver.schema_ = Schema{fields}.ToArrow();
  for (int i = 0; i < std::ssize(fields); ++i) {
    const DataField& field = fields[i];
    if (!ContainsKind(field.type, TypeKind::kBlob) || ShowsDescriptors(field, options)) continue;
    // In a sidecar the blobs of an array or map are one record, which the scan reads whole.
    const Placement placement = PlacementOf(field, options.sidecars);
    if (field.type.kind() == TypeKind::kBlob || placement == Placement::kPack)
      resolver.columns_.push_back({i, field.type, IsInBlobSidecar(placement)});
  }
  return resolver;
}

Result<BatchPtr> BlobResolver::ResolveSome(const arrow::RecordBatch& rows, const FileGroup& group) {
  std::vector<NestedItems> blobs(columns_.size());
  std::vector<ByteVector> contents(columns_.size());
  std::vector<PodVector<int64_t>> offsets(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(blobs[i],
                          NestedItems::Of(rows.column(columns_[i].position), columns_[i].type));
    offsets[i].Push(0);
  }
  int64_t row_count = columns_.empty() ? rows.num_rows() : 0;
  for (int64_t size_bytes = 0; row_count < rows.num_rows() && size_bytes < kReadBatchBytes;
       ++row_count) {
    size_bytes = 0;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const auto& cells = static_cast<const arrow::BinaryArray&>(*blobs[i].items());
      for (int64_t at = blobs[i].CountIn(row_count); at < blobs[i].CountIn(row_count + 1); ++at) {
        const Status status = cells.IsValid(at)
                                  ? Fetch(columns_[i], group, cells.GetView(at), contents[i])
                                  : Status::OK();
        if (!status.ok())
          return Annotate(status, "column " + Quote(rows.column_name(columns_[i].position)));
        offsets[i].Push(std::ssize(contents[i]));
      }
      size_bytes += std::ssize(contents[i]);
    }
  }

  std::vector<ArrayPtr> arrays = rows.Slice(0, row_count)->columns();
  for (size_t i = 0; i < columns_.size(); ++i) {
    const int position = columns_[i].position;
    const ArrayPtr cells = blobs[i].items()->Slice(0, blobs[i].CountIn(row_count));
    ARROW_ASSIGN_OR_RAISE(const auto validity, ValidityFromZero(*cells));
    const auto fetched = std::make_shared<arrow::LargeBinaryArray>(
        cells->length(), offsets[i].Release(), contents[i].Release(), validity,
        cells->null_count());
    arrays[position] = blobs[i].With(fetched, row_count, schema_->field(position)->type());
  }
  for (int i = 0; i < schema_->num_fields(); ++i) {
    if (arrays[i]->type()->Equals(schema_->field(i)->type())) continue;
    ARROW_ASSIGN_OR_RAISE(arrays[i], arrow::compute::Cast(*arrays[i], schema_->field(i)->type()));
  }
  return arrow::RecordBatch::Make(schema_, row_count, std::move(arrays));
}

Status BlobResolver::Fetch(Column& column, const FileGroup& group, std::string_view value,
                           ByteVector& out) const {
  const auto append = [&](std::string_view bytes) {
    out.Append(AsBytes(bytes), bytes.size());
    return Status::OK();
  };
  ARROW_ASSIGN_OR_RAISE(const BlobDescriptor blob, BlobDescriptor::Parse(value));
  if (blob.uri != column.open_uri) {
    if (!column.may_be_in_sidecar || !IsSidecarOf(group, blob.uri))
      return sources_->Read(blob, append);
    ARROW_ASSIGN_OR_RAISE(const std::string path, ResolveStoredPath(*table_, blob.uri));
    ARROW_ASSIGN_OR_RAISE(column.open_file, table_->storage().Open(path));
    column.open_uri = blob.uri;
  }
  out.Reserve(blob.length);
  return Annotate(StreamBlobPayload(*column.open_file, {blob.offset, blob.length}, append),
                  blob.uri);
}

}  // namespace headrace
