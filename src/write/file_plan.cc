#include "write/file_plan.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "encoding/blob_value.h"
#include "encoding/streamed_blob.h"
#include "format/blob/container.h"
#include "format/blob/writer.h"
#include "format/column_split_writer.h"
#include "format/plugin/registry.h"
#include "format/row/writer.h"
#include "format/shredding/settings.h"
#include "format/variant/writer.h"
#include "format/video/writer.h"
#include "metadata/stored_paths.h"
#include "schema/placement.h"
#include "write/buffered_writer.h"

namespace headrace {
namespace {

// The schema of files that hold only those columns of the table.
FileSchema SchemaOfColumns(const Schema& table, const std::vector<int>& columns,
                           DataFileOptions options) {
  FileSchema part = {{}, std::move(options)};
  for (const int column : columns) part.fields.push_back(AsStoredInline(table.fields[column]));
  return part;
}

Status CheckAreDescriptors(const arrow::ArrayData& array, const DataType& type, Runs runs,
                           const BlobSources& sources) {
  for (const Run rows : runs) {
    const PodVector<std::string_view> values = BlobsIn(array, type, rows);
    for (const std::string_view value : values.span()) {
      const Result<BlobDescriptor> descriptor = BlobDescriptor::Parse(WithoutSeal(value));
      if (!descriptor.ok() || !IsUtf8(descriptor->uri) || IsStreamUri(descriptor->uri)) {
        return Error(ErrorKind::kInvalidData,
                     "a column of 'blob-descriptor-field' takes only blob descriptors");
      }
      if (!IsAbsolute(descriptor->uri)) {
        return Error(ErrorKind::kInvalidData,
                     "a descriptor that is stored needs an absolute path, unlike {}",
                     Quote(descriptor->uri));
      }
      ARROW_RETURN_NOT_OK(sources.CheckMayBeNamed(*descriptor));
    }
  }
  return Status::OK();
}

}  // namespace

Result<FilePlan> FilePlan::Make(const TableContext& table, const Request& request) {
  const Schema& schema = table.schema;
  ARROW_RETURN_NOT_OK(CheckPlacements(table.EffectiveSchema()));
  ARROW_ASSIGN_OR_RAISE(const DataFileOptions files, table.options.data_files);
  ARROW_RETURN_NOT_OK(CheckShreddedTypes(schema.fields, files.shredding));
  ARROW_ASSIGN_OR_RAISE(const BlobOptions blob_options, table.options.blobs);
  ARROW_ASSIGN_OR_RAISE(const NullBlobOptions nulls, table.options.null_blobs);
  FilePlan plan;
  ARROW_ASSIGN_OR_RAISE(plan.write_options_, table.options.write);
  ARROW_ASSIGN_OR_RAISE(
      plan.sources_, BlobSources::ForCallersDescriptors(
                         blob_options, table.environment.storage, OwnBlobFilesOf(table),
                         table.environment.pool->ForCallersThread(request.interrupt_check), nulls));
  plan.limits_.resize(schema.fields.size());
  plan.pool_ = request.consumer ? nullptr : table.environment.pool.get();
  std::vector<int> normal;
  std::vector<int> blobs;
  std::vector<int> vectors;
  for (const int column : request.columns) {
    const Placement placement = PlacementOf(schema.fields[column], table.options.sidecars);
    if (IsInBlobSidecar(placement)) {
      blobs.push_back(column);
    } else {
      (placement == Placement::kVectorFile ? vectors : normal).push_back(column);
    }
  }
  if (normal.empty() && !request.is_update) {
    return Error(ErrorKind::kInvalidArgument,
                 "new rows need a column that is not in a sidecar file");
  }

  if (!normal.empty())
    ARROW_RETURN_NOT_OK(plan.AddNormalPart(table, normal, normal.size() == request.columns.size()));
  for (const int column : blobs) {
    ARROW_RETURN_NOT_OK(Annotate(plan.AddBlobPart(table, column, request),
                                 "column " + Quote(schema.fields[column].name)));
  }
  if (!vectors.empty())
    ARROW_RETURN_NOT_OK(
        Annotate(plan.AddVectorPart(table, vectors), "option 'vector.file.format'"));

  for (const int column : normal) {
    const DataField& field = schema.fields[column];
    const Placement placement = PlacementOf(field, table.options.sidecars);
    if (placement == Placement::kExternal || placement == Placement::kPack) {
      plan.external_columns_.push_back(column);
      plan.limits_[column] = MakeBlobFormat({field, plan.sources_}, table.environment)->limits();
    } else if (placement == Placement::kDescriptor) {
      plan.limits_[column].watched_kinds = {TypeKind::kBlob};
      plan.limits_[column].check_values = [sources = plan.sources_](const arrow::ArrayData& array,
                                                                    const DataType& type,
                                                                    Runs runs) {
        return CheckAreDescriptors(array, type, runs, *sources);
      };
    }
  }
  return plan;
}

// As in Java, a normal file has no row sidecar if it has other sidecars. Nor has one with
// descriptors, whose sidecar would have to hold the blobs themselves.
Status FilePlan::AddNormalPart(const TableContext& table, const std::vector<int>& columns,
                               bool is_alone) {
  ARROW_ASSIGN_OR_RAISE(DataFileOptions options, table.options.data_files);
  const FileSchema part = SchemaOfColumns(table.schema, columns, std::move(options));
  ARROW_ASSIGN_OR_RAISE(const VariantOptions variants, table.options.variants);
  ARROW_ASSIGN_OR_RAISE(
      auto format, MakeVariantShreddingFormat(part, variants, write_options_, table.environment));
  const auto is_blob = [&](int column) {
    return table.schema.fields[column].type.kind() == TypeKind::kBlob;
  };
  if (is_alone && std::ranges::none_of(columns, is_blob) && part.options.row_sidecar) {
    ARROW_ASSIGN_OR_RAISE(format,
                          WithRowSidecars(std::move(format), part, table.environment.storage));
  }
  ARROW_ASSIGN_OR_RAISE(indexes_,
                        FileIndexPlan::Make(part.fields, table.options, table.environment.storage));
  AddPart(Role::kNormal, columns, std::move(format), write_options_.target_file_bytes);
  return Status::OK();
}

Status FilePlan::AddBlobPart(const TableContext& table, int column, const Request& request) {
  const DataField& field = table.schema.fields[column];
  ARROW_RETURN_NOT_OK(CheckIsBlobColumn(field.type));
  const bool is_video = PlacementOf(field, table.options.sidecars) == Placement::kVideoFile;
  if (is_video && request.consumer)
    return Error(ErrorKind::kUnsupported, "video frames cannot go to a blob consumer");
  AddPart(Role::kBlobs, {column},
          is_video
              ? MakeVideoFormat(field.name, sources_, table.environment.storage)
              : MakeBlobFormat({field, sources_, request.consumer, request.consumer != nullptr},
                               table.environment),
          write_options_.target_blob_file_bytes);
  if (request.is_update)
    parts_.back().inputs.push_back(static_cast<int>(limits_.size() + blob_columns_.size()));
  blob_columns_.push_back(column);
  return Status::OK();
}

Status FilePlan::AddVectorPart(const TableContext& table, const std::vector<int>& columns) {
  ARROW_ASSIGN_OR_RAISE(DataFileOptions options, table.options.vector_files);
  const FileSchema part = SchemaOfColumns(table.schema, columns, std::move(options));
  ARROW_ASSIGN_OR_RAISE(auto format, MakeFileFormat(part, table.environment));
  // A plugin holds a whole file in memory. Twice the target leaves room for what a compaction
  // joins.
  const int64_t max_bytes =
      NeedsPlugin(part.options.format)
          ? 2 * std::min(write_options_.target_file_bytes, RollingTargets::kNever / 2)
          : RollingTargets::kNever;
  AddPart(Role::kVectors, columns, std::move(format),
          write_options_.target_vector_file_bytes.value_or(max_bytes));
  return Status::OK();
}

// pypaimon cannot read a normal file that has several vector files. So unless they were given a
// size of their own, a full vector file ends the normal file, wherever that may end.
bool FilePlan::RollsAlone(const Part& part, RollingTargets targets) const {
  if (part.role != Role::kVectors) return part.role == Role::kBlobs;
  return write_options_.target_vector_file_bytes || targets.size_bytes == RollingTargets::kNever;
}

void FilePlan::AddPart(Role role, const std::vector<int>& columns,
                       std::unique_ptr<FileFormat> format, int64_t target_size_bytes) {
  for (const int column : columns) limits_[column] = format->limits();
  parts_.push_back({role, columns, columns, std::move(format), target_size_bytes});
}

Status FilePlan::CheckAvailable() const {
  for (const Part& part : parts_) ARROW_RETURN_NOT_OK(part.format->CheckAvailable());
  return Status::OK();
}

FileWriterFactory FilePlan::FilesOf(const Part& part, const NextPath& next_path,
                                    int64_t target_size_bytes) const {
  const bool is_buffered = !blob_columns_.empty() && part.role != Role::kBlobs;
  const std::string suffix = (part.role == Role::kVectors ? ".vector" : "") + part.format->suffix();
  const FileIndexPlan* indexes = part.role == Role::kNormal ? &indexes_ : nullptr;
  return [=, series = part.format->NewSeries()]() -> std::unique_ptr<FileWriter> {
    const std::string path = next_path(suffix);
    std::unique_ptr<FileWriter> writer = series(path);
    if (indexes != nullptr) writer = indexes->Wrap(std::move(writer), path);
    if (!is_buffered) return writer;
    return std::make_unique<BufferedWriter>(std::move(writer), target_size_bytes);
  };
}

std::unique_ptr<FileWriter> FilePlan::NewWriter(const NextPath& next_path,
                                                RollingTargets targets) const {
  if (parts_[0].columns.size() == limits_.size()) {
    return std::make_unique<RollingWriter>(FilesOf(parts_[0], next_path, targets.size_bytes),
                                           targets);
  }
  std::vector<FileWriterFactory> next_files;
  next_files.reserve(parts_.size());
  for (const Part& part : parts_)
    next_files.push_back(FilesOf(
        part, next_path, RollsAlone(part, targets) ? part.target_size_bytes : targets.size_bytes));
  const auto next_group = [this, next_files, targets] {
    std::vector<ColumnSplitWriter::Part> writers;
    for (size_t i = 0; i < parts_.size(); ++i) {
      const Part& part = parts_[i];
      const RollingTargets own = {.size_bytes = part.target_size_bytes};
      const bool rolls = RollsAlone(part, targets);
      writers.push_back(
          {part.columns, part.inputs,
           rolls ? std::make_unique<RollingWriter>(next_files[i], own) : next_files[i](), rolls});
    }
    return std::make_unique<ColumnSplitWriter>(std::move(writers), pool_);
  };
  return std::make_unique<RollingWriter>(next_group, targets);
}

}  // namespace headrace
