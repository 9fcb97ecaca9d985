#include "write/sorting_writer.h"

#include <cassert>
#include <numeric>

#include <arrow/array.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/memory.h"
#include "columns/data_size.h"
#include "columns/keep_rows.h"
#include "types/system_fields.h"

namespace headrace {
namespace {

// With a row of up to 1 GiB, this keeps every column within 32-bit offsets, whatever the budget.
constexpr int64_t kMaxRunBytes = int64_t{768} << 20;
constexpr int64_t kLargeFlushBytes = int64_t{32} << 20;

Result<BatchPtr> WithNumbersRaised(const BatchPtr& records, int column, int64_t shift) {
  if (shift == 0) return records;
  const auto* numbers = records->column_data(column)->GetValues<int64_t>(1);
  PodVector<int64_t> raised;
  for (int64_t row = 0; row < records->num_rows(); ++row) raised.Push(numbers[row] + shift);
  return records->SetColumn(
      column, records->schema()->field(column),
      std::make_shared<arrow::Int64Array>(records->num_rows(), raised.Release()));
}

}  // namespace

SortingWriter::SortingWriter(const MergeRules& rules, WorkerPool& pool, MergeScope scope,
                             std::optional<int64_t> first_sequence_number,
                             FileWriterFactory new_run, std::unique_ptr<FileWriter> changelog)
    : rules_(&rules),
      pool_(&pool),
      scope_(scope),
      next_sequence_number_(first_sequence_number),
      runs_(std::move(new_run)),
      changelog_(std::move(changelog)) {}

Status SortingWriter::Write(const arrow::RecordBatch& batch) {
  assert(batch.num_columns() == std::ssize(rules_->fields) + 1);
  BatchPtr rows = batch.Slice(0);
  if (rules_->Ignores(RowKind::kUpdateBefore)) {
    const auto* kinds = batch.column_data().back()->GetValues<RowKind>(1);
    ARROW_ASSIGN_OR_RAISE(
        rows, KeepRows(rows, [&](int64_t row) { return !rules_->Ignores(kinds[row]); }));
  }
  if (rows->num_rows() == 0) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(BatchPtr records, Numbered(rows));
  if (!next_sequence_number_) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr stored, WithEmptyDeletes(*rules_, records));
    return runs_.Write(0, *stored);
  }

  row_count_ += records->num_rows();
  data_bytes_ += DataBytes(*records, 0, records->num_rows());
  chunks_.push_back(std::move(records));
  return data_bytes_ < kMaxRunBytes ? Status::OK() : Flush();
}

Result<BatchPtr> SortingWriter::Numbered(const BatchPtr& rows) {
  PodVector<int64_t> numbers;
  if (next_sequence_number_) {
    int64_t* first = numbers.Extend(rows->num_rows());
    std::iota(first, first + rows->num_rows(), *next_sequence_number_);
    *next_sequence_number_ += rows->num_rows();
  } else {
    numbers.Fill(rows->num_rows(), -1);
  }
  return rows->AddColumn(rules_->sequence_column(), SequenceNumberField().name,
                         std::make_shared<arrow::Int64Array>(rows->num_rows(), numbers.Release()));
}

Status SortingWriter::WriteRuns() {
  if (row_count_ == 0) return Status::OK();
  data_bytes_ = 0;
  const int64_t row_count = std::exchange(row_count_, 0);
  ARROW_ASSIGN_OR_RAISE(const SortedRecords records,
                        SortedRecords::Of(*rules_, {std::exchange(chunks_, {})}, *pool_));
  if (changelog_)
    ARROW_RETURN_NOT_OK(
        records.ForEachRecord([&](const BatchPtr& batch) { return changelog_->Write(*batch); }));

  // Each layer gets a range of numbers above that of the one before, so that the oldest files of a
  // bucket always hold the oldest records of each key.
  const int64_t end_of_numbers = next_sequence_number_.value();
  return records.ForEachLayer(scope_, [&](size_t layer, const BatchPtr& batch) -> Status {
    const int64_t shift = static_cast<int64_t>(layer) * row_count;
    next_sequence_number_ = std::max(next_sequence_number_.value(), end_of_numbers + shift);
    ARROW_ASSIGN_OR_RAISE(const BatchPtr shifted,
                          WithNumbersRaised(batch, rules_->sequence_column(), shift));
    return runs_.Write(layer, *shifted);
  });
}

// A file holds one run, so it ends with the buffer.
Status SortingWriter::Flush() { return next_sequence_number_ ? Finish() : runs_.Flush(); }

WriterLoad SortingWriter::load() const {
  // What each array of a chunk costs beyond its data.
  constexpr int64_t kChunkOverheadBytes = 512;
  WriterLoad load = runs_.load();
  // An allowance for what the arrays hold beyond their data, such as room to grow.
  constexpr int64_t kDataBytesPerSpareByte = 8;
  // A flush takes about this for the sort keys and the order of its rows.
  constexpr int64_t kSortBytesPerRow = 40;
  load.memory_bytes += (kSortBytesPerRow * row_count_) + data_bytes_ +
                       (data_bytes_ / kDataBytesPerSpareByte) +
                       (kChunkOverheadBytes * std::ssize(chunks_) * (rules_->kind_column() + 1));
  return load;
}

Status SortingWriter::Finish() {
  const bool is_large = load().memory_bytes > kLargeFlushBytes;
  if (lost_rows_.ok()) lost_rows_ = CatchExceptions([&] { return WriteRuns(); });
  ARROW_RETURN_NOT_OK(lost_rows_);
  ARROW_RETURN_NOT_OK(runs_.Finish());
  if (is_large) DataPool()->ReleaseUnused();
  for (size_t layer = 0; layer < runs_.layer_count(); ++layer) runs_.MoveFilesTo(layer, finished_);
  return changelog_ ? changelog_->Finish() : Status::OK();
}

void SortingWriter::MoveFilesTo(std::vector<WrittenFile>& out) {
  assert(row_count_ == 0 && lost_rows_.ok());
  for (WrittenFile& file : std::exchange(finished_, {})) out.push_back(std::move(file));
  if (changelog_) changelog_->MoveFilesTo(out);
}

}  // namespace headrace
