#include "maintenance/compaction/bucket_rewrite.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <span>
#include <utility>

#include "base/error.h"
#include "encoding/binary_row.h"
#include "maintenance/stored_values.h"
#include "merge/sorted_records.h"
#include "write/hand_over.h"

namespace headrace {

Result<std::unique_ptr<BucketRewrite>> BucketRewrite::Open(const CompactionContext& context,
                                                           const BucketState& bucket,
                                                           int32_t level) {
  const TableContext& table = context.table();
  const ManifestEntry& any = *bucket.files[0];
  ARROW_ASSIGN_OR_RAISE(List partition,
                        DeserializeRow(table.partitions.key().fields, any.partition_row));
  ARROW_ASSIGN_OR_RAISE(
      BucketDeletions deletions,
      BucketDeletions::Read(table, partition, bucket.deletion_vectors, bucket.files));
  BucketChange change = {context.view.table,
                         SnapshotRef::Of(context.view.snapshot),
                         {std::move(partition), any.partition_row, any.bucket, any.total_buckets}};
  auto rewrite = std::make_unique<BucketRewrite>(context, std::move(change), level);
  rewrite->deletions_ = std::move(deletions);
  return rewrite;
}

BucketRewrite::BucketRewrite(const CompactionContext& context, BucketChange change, int32_t level)
    : context_(&context),
      level_(level),
      result_{std::move(change)},
      directory_(result_.change.Directory()),
      namer_(context.table().environment.new_uuid()),
      limits_(context.table().schema.fields.size(), context.keyed->limits()),
      writers_([this] { return NewWriter(level_); }),
      apart_writers_([this] { return NewWriter(0); }) {}

ScanContext BucketRewrite::scan_context() {
  return context_->ScanContextFor(result_.change.bucket, stored_schemas_);
}

KeyedPlan::NextPath BucketRewrite::NextPath() {
  return [this](std::string_view prefix, std::string_view suffix) {
    return context_->settings.external_paths.Place(context_->table().path, directory_,
                                                   namer_.Next(prefix, suffix));
  };
}

std::unique_ptr<FileWriter> BucketRewrite::NewWriter(int32_t level) {
  return context_->keyed->NewRunWriter(NextPath(), context_->settings.targets, level);
}

void BucketRewrite::Replace(const DataFileMeta& file) {
  result_.change.removed.push_back(file);
  deletions_.Forget(file.file_name);
}

void BucketRewrite::Move(DataFileMeta file) {
  if (file.level == level_) return;
  result_.change.removed.push_back(file);
  file.level = level_;
  result_.change.added.push_back(std::move(file));
}

Status BucketRewrite::Write(size_t layer, const BatchPtr& rows) {
  return WriteTo(writers_, layer, rows);
}

Status BucketRewrite::WriteMasked(const BatchPtr& records) {
  for (const RowKind kind : KindsOf(*records)) {
    if (IsRetraction(kind)) retraction_positions_.Push(record_count_);
    ++record_count_;
  }
  return Write(0, records);
}

Status BucketRewrite::WriteApart(const BatchPtr& records) {
  return WriteTo(apart_writers_, 0, records);
}

Status BucketRewrite::WriteTo(LayerWriters& writers, size_t layer, const BatchPtr& rows) {
  ARROW_RETURN_NOT_OK(CheckStoredValuesFit(rows, context_->table().schema.fields, limits_,
                                           &context_->keyed->rules()));
  if (rows->num_rows() > 0) ARROW_RETURN_NOT_OK(writers.Write(layer, *rows));
  return StayWithinBudget();
}

Status BucketRewrite::WriteChangelog(const arrow::RecordBatch& records) {
  if (records.num_rows() == 0) return Status::OK();
  if (!changelog_)
    changelog_ = context_->keyed->NewChangelogWriter(NextPath(), context_->settings.targets);
  ARROW_RETURN_NOT_OK(changelog_->Write(records));
  return StayWithinBudget();
}

Status BucketRewrite::StayWithinBudget() {
  ARROW_RETURN_NOT_OK(Poll(context_->interrupt_check));
  const int64_t changelog_bytes = changelog_ ? changelog_->load().memory_bytes : 0;
  const int64_t data_bytes =
      writers_.load().flushable_bytes() + apart_writers_.load().flushable_bytes();
  if (changelog_bytes + data_bytes <= context_->lane_share_bytes()) return Status::OK();
  return changelog_bytes > data_bytes ? changelog_->Flush()
                                      : writers_.Flush() & apart_writers_.Flush();
}

void BucketRewrite::AddToChange(std::vector<WrittenFile> files, int32_t level) {
  BucketChange& change = result_.change;
  const size_t first = change.added.size();
  std::ranges::move(AddFiles(files, context_->settings, {}, change),
                    std::back_inserter(result_.descriptions));
  for (DataFileMeta& meta : std::span(change.added).subspan(first)) {
    meta.level = level;
    meta.file_source = kCompactedFileSource;
  }
  for (WrittenFile& file : files) result_.files.push_back(std::move(file));
}

Status BucketRewrite::EndFiles() {
  const size_t first = result_.change.added.size();
  ARROW_RETURN_NOT_OK(EndFilesOf(writers_, level_));
  if (std::exchange(record_count_, 0) == 0) return Status::OK();
  return MaskRetractionsIn(std::span(result_.change.added).subspan(first));
}

// Lower levels hold newer records, so each further layer lies one level lower.
Status BucketRewrite::EndFilesOf(LayerWriters& writers, int32_t level) {
  ARROW_RETURN_NOT_OK(writers.Finish());
  for (size_t layer = 0; layer < writers.layer_count(); ++layer) {
    std::vector<WrittenFile> files;
    writers.MoveFilesTo(layer, files);
    AddToChange(std::move(files), std::max(level - static_cast<int32_t>(layer), 0));
  }
  return Status::OK();
}

Status BucketRewrite::MaskRetractionsIn(std::span<DataFileMeta> run) {
  int64_t* next = retraction_positions_.data();
  int64_t file_start = 0;
  for (DataFileMeta& file : run) {
    const std::span positions(next, std::exchange(file.delete_row_count, 0).value());
    for (int64_t& position : positions) position -= file_start;
    if (!positions.empty()) ARROW_RETURN_NOT_OK(deletions_.Delete(file.file_name, positions));
    next += positions.size();
    file_start += file.row_count;
  }
  retraction_positions_.Truncate(0);
  return Status::OK();
}

Result<BucketCompaction> BucketRewrite::Finish() {
  ARROW_RETURN_NOT_OK(EndFiles());
  ARROW_RETURN_NOT_OK(EndFilesOf(apart_writers_, /*level=*/0));
  if (changelog_) {
    ARROW_RETURN_NOT_OK(changelog_->Finish());
    std::vector<WrittenFile> files;
    changelog_->MoveFilesTo(files);
    AddToChange(std::move(files), /*level=*/0);
  }
  ARROW_ASSIGN_OR_RAISE(
      std::optional<WrittenFile> index,
      deletions_.Write(namer_.Next("index-"), context_->policy.has_64_bit_vectors, result_.change));
  if (index) result_.files.push_back(std::move(*index));
  return std::move(result_);
}

}  // namespace headrace
