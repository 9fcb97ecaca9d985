#include "write/external_blobs.h"

#include <algorithm>
#include <set>

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/nested_items.h"
#include "columns/sparse_rows.h"
#include "encoding/blob_value.h"
#include "format/blob/writer.h"
#include "format/rolling_writer.h"
#include "metadata/stored_paths.h"
#include "options/option_keys.h"
#include "schema/placement.h"
#include "write/pack_references.h"
#include "write/write_settings.h"

namespace headrace {
namespace {

Result<BatchPtr> WithoutSeals(const BatchPtr& rows, const std::string& column) {
  const int position = rows->schema()->GetFieldIndex(column);
  if (position < 0) return rows;
  arrow::BinaryBuilder stored;
  for (const std::optional<std::string_view> value :
       arrow::BinaryArray(rows->column_data(position))) {
    ARROW_RETURN_NOT_OK(value ? stored.Append(WithoutSeal(*value)) : stored.AppendNull());
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr descriptors, stored.Finish());
  return rows->SetColumn(position, rows->schema()->field(position), descriptors);
}

}  // namespace

ExternalBlobs::ExternalBlobs(const TableContext& table)
    : table_(&table), namer_(table.environment.new_uuid()) {}

Result<std::unique_ptr<ExternalBlobs>> ExternalBlobs::Open(const TableContext& table,
                                                           const FilePlan& plan,
                                                           const WriteSettings& settings,
                                                           const BlobConsumer& consumer) {
  auto blobs = std::make_unique<ExternalBlobs>(table);
  for (const int column : plan.external_columns()) {
    ARROW_RETURN_NOT_OK(
        blobs->AddColumn(table.schema.fields[column], plan.sources(), settings, consumer));
  }
  for (const DataField& field : table.schema.fields) {
    if (PlacementOf(field, table.options.sidecars) == Placement::kDescriptor)
      blobs->uncopied_columns_.push_back(field.name);
  }
  return blobs;
}

Result<std::string> ExternalBlobs::ExternalDirectory() const {
  constexpr std::string_view kPathKey = "blob-external-storage-path";
  const std::string& location = table_->options.places.blob_storage_path;
  // The path must be absolute, so that every reader finds it from any directory.
  if (!IsAbsolute(location)) return BadOptionValue(kPathKey, location, "an absolute path or a URI");
  ARROW_ASSIGN_OR_RAISE(std::string directory,
                        Annotate(ResolvePath(location), "option " + Quote(kPathKey)));
  if (IsWithinReach(table_->path, directory)) return directory;
  return BadOptionValue(kPathKey, location, "local, in a bucket, or on the table's own host");
}

Status ExternalBlobs::AddColumn(const DataField& field, std::shared_ptr<const BlobSources> sources,
                                const WriteSettings& settings, const BlobConsumer& consumer) {
  Column& column = *columns_.emplace_back(std::make_unique<Column>(field));
  column.is_packed = PlacementOf(field, table_->options.sidecars) == Placement::kPack;
  ARROW_ASSIGN_OR_RAISE(column.directory,
                        column.is_packed ? table_->path + "/blob" : ExternalDirectory());
  const bool has_scheme = !column.is_packed && IsLocal(column.directory) &&
                          !IsLocal(table_->options.places.blob_storage_path);
  const auto note = [&column, consumer, has_scheme](const std::string& name,
                                                    std::optional<BlobDescriptor> copy) {
    if (copy && has_scheme) copy->uri.insert(0, "file://");
    ARROW_RETURN_NOT_OK(copy ? column.descriptors.Append(copy->Serialize())
                             : column.descriptors.AppendNull());
    return consumer ? consumer(name, copy) : Status::OK();
  };
  // Each blob of an array or map is a record of its own.
  const DataField blob = {field.name, *DataType::Parse("BLOB")};
  column.format =
      MakeBlobFormat({blob, std::move(sources), note, consumer != nullptr}, table_->environment);
  const std::string suffix = column.is_packed ? std::string(kPackSuffix) : column.format->suffix();
  const auto next_file = [this, &column, suffix, prefix = settings.file_prefix] {
    column.has_files = true;
    return column.format->NewWriter(column.directory + "/" + namer_.Next(prefix, suffix));
  };
  column.files = std::make_unique<RollingWriter>(
      next_file, RollingTargets{.size_bytes = settings.options.target_blob_file_bytes});
  has_consumer_ = consumer != nullptr;
  return Status::OK();
}

Result<BatchPtr> ExternalBlobs::Store(BatchPtr rows, const InterruptCheck& interrupt_check) {
  for (const std::string& column : uncopied_columns_) {
    ARROW_ASSIGN_OR_RAISE(rows, WithoutSeals(rows, column));
  }
  for (const auto& column : columns_) {
    const int position = rows->schema()->GetFieldIndex(column->field.name);
    if (position < 0) continue;
    ARROW_ASSIGN_OR_RAISE(const NestedItems nested,
                          NestedItems::Of(rows->column(position), column->field.type));
    // No row would name a pack of nulls, so no expiry would delete it.
    if (!has_consumer_ && nested.items()->null_count() == nested.items()->length()) continue;
    const BatchPtr blobs =
        arrow::RecordBatch::Make(arrow::schema({arrow::field("", nested.items()->type())}),
                                 nested.items()->length(), {nested.items()});
    for (int64_t begin = 0; begin < blobs->num_rows(); begin += kBlobRowsPerPoll) {
      ARROW_RETURN_NOT_OK(Poll(interrupt_check));
      ARROW_RETURN_NOT_OK(column->files->Write(*blobs->Slice(begin, kBlobRowsPerPoll)));
    }
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr descriptors, column->descriptors.Finish());
    const std::shared_ptr<arrow::Field> field = rows->schema()->field(position);
    ARROW_ASSIGN_OR_RAISE(
        rows, rows->SetColumn(position, field,
                              nested.With(descriptors, rows->num_rows(), field->type())));
  }
  return rows;
}

Result<std::string> ExternalBlobs::Copy(const std::string& column, const BlobDescriptor& source) {
  Column& series =
      **std::ranges::find_if(columns_, [&](const auto& one) { return one->field.name == column; });
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr cell,
                        arrow::MakeArrayFromScalar(arrow::BinaryScalar(BlobOfSource(source)), 1));
  ARROW_RETURN_NOT_OK(series.files->Write(*SparseRows({cell}, 1)));
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr descriptor, series.descriptors.Finish());
  return static_cast<const arrow::BinaryArray&>(*descriptor).GetString(0);
}

// The commit syncs the table's own directory, and with it the name of the directory of packs.
Status ExternalBlobs::Finish() {
  std::set<std::string> directories;
  for (const auto& column : columns_) {
    ARROW_RETURN_NOT_OK(column->files->Finish());
    if (column->has_files) directories.insert(column->directory);
  }
  for (const std::string& directory : directories)
    ARROW_RETURN_NOT_OK(table_->storage().SyncDirectory(directory));
  return Status::OK();
}

void ExternalBlobs::HandOverPacksTo(const NewChanges& changes) {
  if (changes.empty()) return;
  const auto packs = std::make_shared<BlobPacks>();
  for (const auto& column : columns_) {
    if (column->is_packed) column->ReleaseFinishedFiles(&packs->paths);
  }
  // Files that a consumer was told of are the user's.
  if (packs->paths.empty() || has_consumer_) return;
  packs->user_count = std::ssize(changes);
  for (const auto& change : changes) change->blob_packs = packs;
}

void ExternalBlobs::MovePacksTo(std::vector<WrittenFile>& out) {
  for (const auto& column : columns_) {
    if (column->is_packed) column->files->MoveFilesTo(out);
  }
}

void ExternalBlobs::Column::ReleaseFinishedFiles(std::vector<std::string>* paths) const {
  std::vector<WrittenFile> finished;
  if (files) files->MoveFilesTo(finished);
  for (WrittenFile& written : finished) {
    if (paths != nullptr) paths->push_back(written.file.path());
    written.file.Release();
  }
}

}  // namespace headrace
