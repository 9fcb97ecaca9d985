#include "write/table_writer.h"

#include <unistd.h>

#include <optional>
#include <tuple>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/error.h"
#include "base/text.h"
#include "types/coerce.h"
#include "types/data_size.h"

namespace headrace {
namespace {

constexpr int64_t kSingleRowsPerBatch = 4096;

Status RowTooLarge(int64_t row_number, int64_t max_bytes) {
  return Error(ErrorKind::kInvalidData,
               "row {} is larger than {} MiB, the limit for this file format", row_number,
               max_bytes >> 20);
}

Status CheckRowSizes(const arrow::RecordBatch& rows, int64_t first_row_number, int64_t max_bytes) {
  if (DataBytes(rows, 0, rows.num_rows()) <= max_bytes) return Status::OK();
  for (int64_t row = 0; row < rows.num_rows(); ++row) {
    if (DataBytes(rows, row, row + 1) > max_bytes)
      return RowTooLarge(first_row_number + row, max_bytes);
  }
  return Status::OK();
}

// At most how much memory `staged` holds beyond the caller's own `source`.
int64_t AddedBytes(const RoutedBatch& staged, const arrow::RecordBatch& source) {
  int64_t bytes = staged.destinations.memory_bytes();
  for (int i = 0; i < staged.rows->num_columns(); ++i) {
    const arrow::ArrayData& column = *staged.rows->column_data()[i];
    const auto given = source.schema()->GetFieldByName(staged.rows->column_name(i));
    const bool is_callers =
        given && column.child_data.empty() && given->type()->Equals(column.type);
    if (!is_callers) bytes += DataBytes(column, 0, column.length);
  }
  return bytes;
}

}  // namespace

struct TableWriter::Step {
  const arrow::RecordBatch* source;
  int64_t begin;
  std::optional<RoutedBatch> staged;  // Dropped if memory is short, and then made again.
};

Result<std::unique_ptr<TableWriter>> TableWriter::Open(
    const std::shared_ptr<const TableContext>& table, bool for_overwrite,
    InterruptCheck interrupt_check) {
  ARROW_ASSIGN_OR_RAISE(auto files, AppendWriter::Open(table, for_overwrite));
  ARROW_RETURN_NOT_OK(files->format().CheckAvailable());
  ARROW_ASSIGN_OR_RAISE(auto defaults, DefaultValues::Of(table->schema, files->format().limits()));
  return std::make_unique<TableWriter>(*table, std::move(files), std::move(defaults),
                                       std::move(interrupt_check));
}

Status TableWriter::CheckTable(const std::shared_ptr<const TableContext>& table) {
  ARROW_ASSIGN_OR_RAISE(const auto files, AppendWriter::Open(table, /*for_overwrite=*/true));
  return DefaultValues::Of(table->schema, files->format().limits()).status();
}

TableWriter::TableWriter(const TableContext& table, std::unique_ptr<AppendWriter> files,
                         DefaultValues defaults, InterruptCheck interrupt_check)
    : row_type_(DataType::Row(table.schema.fields)),
      defaults_(std::move(defaults)),
      limits_(files->format().limits()),
      conformer_(table.schema.fields, table.environment.pool, defaults_, limits_),
      single_rows_(table.schema.fields),
      files_(std::move(files)),
      interrupt_check_(std::move(interrupt_check)),
      process_(::getpid()) {}

template <typename Body>
Status TableWriter::Irrevocably(const Body& body) {
  failure_ &= CatchExceptions(body);
  return failure_;
}

Status TableWriter::CheckUsable(State latest_allowed) const {
  std::string_view fault;
  if (::getpid() != process_) {
    fault = "belongs to the process that forked this one; open a new writer here";
  } else if (state_ == State::kAborted) {
    fault = "is closed";
  } else if (state_ == State::kPrepared) {
    fault = "has prepared its commit; a batch writer does so once";
  } else if (failure_.IsCancelled()) {
    fault = "was interrupted in the middle of a write, and can only be aborted";
  } else if (failure_.ok() && state_ > latest_allowed) {
    fault = "has begun to prepare its commit, and takes no more rows";
  } else {
    return failure_;
  }
  return Error(ErrorKind::kInvalidState, "the writer {}", fault);
}

Status TableWriter::Write(const std::vector<const arrow::RecordBatch*>& batches,
                          int64_t first_row_number) {
  ARROW_RETURN_NOT_OK(CheckUsable(State::kOpen));
  ARROW_ASSIGN_OR_RAISE(auto steps,
                        CatchExceptions([&] { return Check(batches, first_row_number); }));
  return Irrevocably([&] { return Accept(std::move(steps)); });
}

Status TableWriter::Write(arrow::RecordBatchReader& stream) {
  // A stream of the wrong columns is refused even if it has no batches.
  ARROW_ASSIGN_OR_RAISE(BatchPtr batch, MakeEmptyBatch(stream.schema()));
  int64_t row_count = 0;
  Status status;
  while (status.ok() && batch) {
    status = Write({batch.get()}, row_count);
    if (!status.ok()) break;
    row_count += batch->num_rows();
    batch.reset();
    status = CatchExceptions([&] { return stream.ReadNext(&batch); });
    if (!status.ok() && !status.detail()) {
      status = Blame(status, ErrorKind::kInvalidData, "the input stream failed");
    }
  }
  if (row_count > 0) failure_ &= status;
  return status;
}

Status TableWriter::WriteRow(Value row) {
  ARROW_RETURN_NOT_OK(CheckUsable(State::kOpen));
  const Status refusal = CatchExceptions([&] { return CheckSingleRow(row); });
  if (!refusal.ok()) return Annotate(refusal, Format("row {}", single_row_count_));
  const int64_t row_bytes = DataBytes(row);
  if (row_bytes > limits_.max_row_bytes) {
    return RowTooLarge(single_row_count_, limits_.max_row_bytes);
  }

  return Irrevocably([&] {
    ++single_row_count_;
    single_row_bytes_ += row_bytes;
    ARROW_RETURN_NOT_OK(single_rows_.Append(std::get<List>(row)));
    const bool is_full = single_rows_.row_count() >= kSingleRowsPerBatch ||
                         single_row_bytes_ >= files_->settings().chunk_bytes();
    return is_full ? AcceptSingleRows() : Status::OK();
  });
}

Status TableWriter::CheckSingleRow(Value& row) {
  defaults_.CompleteRow(row);
  ARROW_RETURN_NOT_OK(CoerceRow(row, row_type_));
  List& values = std::get<List>(row);
  defaults_.FillRow(values);
  for (size_t i = 0; !limits_.watched_kinds.empty() && i < values.size(); ++i) {
    const DataField& field = row_type_.children()[i];
    if (!limits_.Watches(field.type)) continue;
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr cell, ArrayOfValues(List(1, values[i]), field.type));
    ARROW_RETURN_NOT_OK(
        Annotate(limits_.CheckColumn(*cell, field.type), "column " + Quote(field.name)));
  }
  return files_->router().CheckRow(values);
}

Result<std::vector<TableWriter::Step>> TableWriter::Check(
    const std::vector<const arrow::RecordBatch*>& batches, int64_t first_row_number) {
  std::vector<Step> steps;
  int64_t spare_bytes = files_->settings().budget_bytes / 8;
  for (const arrow::RecordBatch* batch : batches) {
    int64_t begin = 0;
    do {
      ARROW_RETURN_NOT_OK(Poll(interrupt_check_));
      ARROW_ASSIGN_OR_RAISE(RoutedBatch staged, Stage(*batch, begin, first_row_number));
      const int64_t row_count = staged.rows->num_rows();
      if (row_count == 0) break;
      spare_bytes -= AddedBytes(staged, *batch);
      steps.push_back({batch, std::exchange(begin, begin + row_count), std::move(staged)});
      if (spare_bytes < 0 && steps.size() > 1) steps.back().staged.reset();
    } while (begin < batch->num_rows());
    first_row_number += batch->num_rows();
  }
  return steps;
}

Result<RoutedBatch> TableWriter::Stage(const arrow::RecordBatch& batch, int64_t begin,
                                       int64_t first_row_number) {
  ARROW_ASSIGN_OR_RAISE(BatchPtr rows, conformer_.ConformSome(batch, begin, first_row_number));
  ARROW_RETURN_NOT_OK(CheckRowSizes(*rows, first_row_number + begin, limits_.max_row_bytes));
  ARROW_ASSIGN_OR_RAISE(auto destinations, files_->router().Route(*rows, first_row_number + begin));
  return RoutedBatch{std::move(rows), std::move(destinations)};
}

Status TableWriter::Accept(std::vector<Step> steps) {
  ARROW_RETURN_NOT_OK(AcceptSingleRows());
  for (Step& step : steps) {
    if (&step != steps.data()) ARROW_RETURN_NOT_OK(Poll(interrupt_check_));
    if (!step.staged) {
      ARROW_ASSIGN_OR_RAISE(step.staged, Stage(*step.source, step.begin, 0));
    }
    ARROW_RETURN_NOT_OK(files_->Write(*step.staged));
    step.staged.reset();
  }
  return Status::OK();
}

Status TableWriter::AcceptSingleRows() {
  if (single_rows_.row_count() == 0) return Status::OK();
  single_row_bytes_ = 0;
  ARROW_ASSIGN_OR_RAISE(BatchPtr rows, single_rows_.Finish());
  ARROW_ASSIGN_OR_RAISE(auto destinations, files_->router().Route(*rows, 0));
  return files_->Write({std::move(rows), std::move(destinations)});
}

Result<Increments> TableWriter::Prepare() {
  ARROW_RETURN_NOT_OK(CheckUsable(State::kPreparing));
  state_ = State::kPreparing;
  ARROW_RETURN_NOT_OK(Irrevocably([&] { return AcceptSingleRows(); }));
  ARROW_RETURN_NOT_OK(CatchExceptions([&] { return files_->Finish(interrupt_check_); }));
  ARROW_RETURN_NOT_OK(Poll(interrupt_check_));

  Increments increments;
  ARROW_RETURN_NOT_OK(Irrevocably([&] {
    increments = files_->HandOver();
    return Status::OK();
  }));
  state_ = State::kPrepared;
  files_.reset();
  return increments;
}

void TableWriter::Abort() {
  // In a forked child the files are still the parent's, and the threads to wait for are gone.
  if (::getpid() != process_) std::ignore = files_.release();
  files_.reset();
  if (state_ != State::kPrepared) state_ = State::kAborted;
}

}  // namespace headrace
