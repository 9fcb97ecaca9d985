#include "maintenance/rewrite/file_output.h"

#include <utility>

#include "base/error.h"
#include "types/fields.h"
#include "types/system_fields.h"

namespace headrace {

FileOutput::FileOutput(const CompactionContext& context, const Bucket& bucket)
    : context_(&context),
      result_{{context.file_table, SnapshotRef::Of(context.view.snapshot), bucket}},
      directory_(result_.change.Directory()),
      namer_(context.table().environment.new_uuid()) {}

ScanContext FileOutput::scan_context() {
  return context_->ScanContextFor(result_.change.bucket, stored_schemas_);
}

void FileOutput::Begin(const FilePlan& plan, RollingTargets targets) {
  const auto next_path = [this](std::string_view suffix) {
    const WriteSettings& settings = context_->settings;
    return settings.external_paths.Place(context_->table().path, directory_,
                                         namer_.Next(settings.file_prefix, suffix));
  };
  writer_ = plan.NewWriter(next_path, targets);
}

Status FileOutput::Write(const arrow::RecordBatch& rows) {
  ARROW_RETURN_NOT_OK(Poll(context_->interrupt_check));
  if (rows.num_rows() == 0) return Status::OK();
  ARROW_RETURN_NOT_OK(writer_->Write(rows));
  return writer_->load().flushable_bytes() > context_->lane_share_bytes() ? writer_->Flush()
                                                                          : Status::OK();
}

Result<std::span<DataFileMeta>> FileOutput::End(const FileNumbering& numbering) {
  ARROW_RETURN_NOT_OK(writer_->Finish());
  std::vector<WrittenFile> files;
  std::exchange(writer_, nullptr)->MoveFilesTo(files);
  const size_t first = result_.change.added.size();
  AddFiles(files, context_->settings, numbering, result_.change);
  for (WrittenFile& file : files) result_.files.push_back(std::move(file));
  const auto added = std::span(result_.change.added).subspan(first);
  for (DataFileMeta& file : added) DescribeForTable(*context_, file);
  return added;
}

void FileOutput::SetVector(const DataFileMeta& file, Bitmap rows) {
  if (!rows.empty()) result_.vectors.emplace(file.file_name, std::move(rows));
}

BucketCompaction FileOutput::TakeResult() {
  result_.change.table = context_->view.table;
  return std::move(result_);
}

// Readers know by the write columns that a file has its own row ids. Not all of them expect
// statistics of those.
void DescribeForTable(const CompactionContext& context, DataFileMeta& file) {
  if (!context.rows_store_ids()) return;
  const std::vector<DataField>& fields = context.file_table->schema.fields;
  const std::vector<ColumnStats> all_stats = file.ValueStats(fields);
  std::vector<DataField> kept_fields;
  std::vector<ColumnStats> kept_stats;
  for (const std::string& name : file.value_stats_columns.value_or(NamesOf(fields))) {
    const int column = FindField(fields, name).value();
    if (IsSystemField(fields[column])) continue;
    kept_fields.push_back(fields[column]);
    kept_stats.push_back(all_stats[column]);
  }
  file.value_stats = SimpleStats::Of(kept_fields, kept_stats);
  file.value_stats_columns = NamesOf(kept_fields);
  file.write_columns = NamesOf(fields);
}

}  // namespace headrace
