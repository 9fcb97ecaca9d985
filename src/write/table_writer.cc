#include "write/table_writer.h"

#include <optional>
#include <tuple>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/error.h"
#include "base/process_id.h"
#include "columns/data_size.h"
#include "encoding/file_structs.h"

namespace headrace {
namespace {

// At most how much memory `staged` holds beyond the caller's own `source`.
int64_t AddedBytes(const RoutedBatch& staged, const arrow::RecordBatch& source) {
  int64_t bytes = staged.routes.memory_bytes();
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
  int64_t first_row_number;
  std::optional<RoutedBatch> staged;  // Dropped if memory is short, and then made again.
  BatchPtr converted_source;          // Owns `source`, unless that is the caller's batch.
};

Result<std::unique_ptr<TableWriter>> TableWriter::Open(const TablePtr& table,
                                                       WriteRequest request) {
  ARROW_ASSIGN_OR_RAISE(auto files, RoutingWriter::Open(table, request));
  ARROW_RETURN_NOT_OK(files->CheckAvailable());
  ARROW_ASSIGN_OR_RAISE(auto defaults,
                        DefaultValues::Of(table->schema, table->options, files->limits()));
  ARROW_ASSIGN_OR_RAISE(const RowKinds kinds,
                        RowKinds::Of(table->schema, table->options, files->rules()));
  ARROW_ASSIGN_OR_RAISE(KeyNormalizer keys, KeyNormalizer::Of(table->schema, table->options));
  return std::make_unique<TableWriter>(*table, std::move(files), std::move(defaults), kinds,
                                       std::move(keys), std::move(request));
}

Status TableWriter::CheckTable(const TablePtr& table) {
  ARROW_ASSIGN_OR_RAISE(
      const auto files,
      RoutingWriter::Open(
          table, {.overwrites = true, .partitions = PartitionFilter(), .only_checks = true}));
  ARROW_RETURN_NOT_OK(RowKinds::Of(table->schema, table->options, files->rules()));
  return DefaultValues::Of(table->schema, table->options, files->limits()).status();
}

TableWriter::TableWriter(const TableContext& table, std::unique_ptr<RoutingWriter> files,
                         DefaultValues defaults, RowKinds kinds, KeyNormalizer keys,
                         WriteRequest request)
    : row_type_(DataType::Row(table.schema.fields)),
      defaults_(std::move(defaults)),
      limits_(files->limits()),
      kinds_(std::move(kinds)),
      keys_(std::move(keys)),
      conformer_(table.schema.fields, table.environment.pool, defaults_, limits_),
      key_conformer_(kinds_.FieldsOfDeletes(), table.environment.pool, {}, limits_),
      downloads_(table, files->plan(), files->settings().budget),
      files_(std::move(files)),
      request_(std::move(request)),
      single_rows_(table, *files_, defaults_, kinds_, keys_, request_),
      has_blobs_(ContainsKind(table.schema.fields, TypeKind::kBlob)),
      process_(ProcessId()) {}

template <typename Body>
Status TableWriter::Irrevocably(const Body& body) {
  failure_ &= CatchExceptions(body);
  return failure_;
}

Status TableWriter::CheckUsable(State latest_allowed) const {
  std::string_view fault;
  if (ProcessId() != process_) {
    fault = "belongs to the process that forked this one; open a new writer here";
  } else if (state_ == State::kAborted) {
    fault = "is closed";
  } else if (state_ == State::kPrepared) {
    fault = "has prepared its commit; a batch writer does so once";
  } else if (failure_.IsCancelled()) {
    fault = "was stopped in the middle of a write, and can only be aborted";
  } else if (failure_.ok() && state_ > latest_allowed) {
    fault = "has begun to prepare its commit, and takes no more rows";
  } else {
    return failure_;
  }
  return Error(ErrorKind::kInvalidState, "the writer {}", fault);
}

Status TableWriter::Write(const std::vector<const arrow::RecordBatch*>& batches,
                          int64_t first_row_number, Verb verb) {
  ARROW_RETURN_NOT_OK(CheckUsable(State::kOpen));
  ARROW_ASSIGN_OR_RAISE(auto steps,
                        CatchExceptions([&] { return Check(batches, first_row_number, verb); }));
  return Irrevocably([&] { return Accept(std::move(steps), verb); });
}

Result<arrow::RecordBatchVector> TableWriter::Rehearse(const arrow::RecordBatch& batch,
                                                       int64_t first_row_number) {
  ARROW_RETURN_NOT_OK(CheckUsable(State::kOpen));
  ARROW_ASSIGN_OR_RAISE(auto steps, Check({&batch}, first_row_number, Verb::kWrite));
  arrow::RecordBatchVector records;
  for (Step& step : steps) {
    ARROW_ASSIGN_OR_RAISE(RoutedBatch staged, TakeStaged(step, Verb::kWrite));
    records.push_back(std::move(staged.rows));
  }
  return records;
}

Status TableWriter::Write(arrow::RecordBatchReader& stream, Verb verb) {
  // A stream of the wrong columns is refused even if it has no batches.
  ARROW_ASSIGN_OR_RAISE(BatchPtr batch, MakeEmptyBatch(stream.schema()));
  int64_t row_count = 0;
  Status status;
  while (status.ok() && batch) {
    status = Write({batch.get()}, row_count, verb);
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

Status TableWriter::WriteRow(Value row, RowKind kind) {
  ARROW_RETURN_NOT_OK(CheckUsable(State::kOpen));
  ARROW_ASSIGN_OR_RAISE(const bool is_taken, single_rows_.Check(row, kind));
  if (!is_taken) return Status::OK();
  return Irrevocably([&] {
    ARROW_RETURN_NOT_OK(single_rows_.Add(row));
    return single_rows_.is_due() ? AcceptSingleRows() : Status::OK();
  });
}

Result<std::vector<TableWriter::Step>> TableWriter::Check(
    const std::vector<const arrow::RecordBatch*>& batches, int64_t first_row_number, Verb verb) {
  std::vector<Step> steps;
  int64_t spare_bytes = files_->settings().budget.max_staged_bytes();
  for (const arrow::RecordBatch* batch : batches) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr converted,
                          has_blobs_ ? WithFilesAsBlobs(*batch, row_type_.children()) : BatchPtr());
    if (converted) batch = converted.get();
    for (const auto& field : batch->schema()->fields())
      ARROW_RETURN_NOT_OK(CheckInWriteType(request_, field->name()));
    if (verb == Verb::kDelete) ARROW_RETURN_NOT_OK(kinds_.CheckCanDelete(*batch->schema()));
    int64_t begin = 0;
    do {
      ARROW_RETURN_NOT_OK(Poll(request_.interrupt_check));
      ARROW_ASSIGN_OR_RAISE(RoutedBatch staged, Stage(*batch, begin, first_row_number, verb));
      const int64_t row_count = staged.rows->num_rows();
      if (row_count == 0) break;
      spare_bytes -= AddedBytes(staged, *batch);
      steps.push_back({batch, begin, first_row_number + begin, std::move(staged), converted});
      begin += row_count;
      if (spare_bytes < 0 && steps.size() > 1) steps.back().staged.reset();
    } while (begin < batch->num_rows());
    first_row_number += batch->num_rows();
  }
  return steps;
}

Result<RoutedBatch> TableWriter::Stage(const arrow::RecordBatch& batch, int64_t begin,
                                       int64_t first_row_number, Verb verb) {
  const bool deletes = verb == Verb::kDelete;
  ARROW_ASSIGN_OR_RAISE(
      BatchPtr rows,
      (deletes ? key_conformer_ : conformer_).ConformSome(batch, begin, first_row_number));
  ARROW_ASSIGN_OR_RAISE(rows, keys_.Normalize(rows, first_row_number + begin));
  ARROW_RETURN_NOT_OK(CheckRowSizes(*rows, limits_, first_row_number + begin));
  ARROW_ASSIGN_OR_RAISE(
      rows, deletes ? kinds_.AsDeletes(*rows) : kinds_.AddKinds(rows, first_row_number + begin));
  ARROW_ASSIGN_OR_RAISE(Routes routes, files_->router().Route(*rows, first_row_number + begin));
  return RoutedBatch{std::move(rows), std::move(routes)};
}

Result<RoutedBatch> TableWriter::TakeStaged(Step& step, Verb verb) {
  if (!step.staged) return Stage(*step.source, step.begin, 0, verb);
  return *std::exchange(step.staged, std::nullopt);
}

Status TableWriter::Accept(std::vector<Step> steps, Verb verb) {
  ARROW_RETURN_NOT_OK(AcceptSingleRows());
  for (Step& step : steps) {
    if (&step != steps.data()) ARROW_RETURN_NOT_OK(Poll(request_.interrupt_check));
    ARROW_ASSIGN_OR_RAISE(RoutedBatch staged, TakeStaged(step, verb));
    ARROW_RETURN_NOT_OK(PassOn(std::move(staged), step.first_row_number));
  }
  return Status::OK();
}

Status TableWriter::AcceptSingleRows() {
  if (single_rows_.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(RoutedBatch batch, single_rows_.Take());
  const int64_t first_row_number = single_rows_.total_count() - batch.rows->num_rows();
  return PassOn(std::move(batch), first_row_number);
}

Status TableWriter::PassOn(RoutedBatch batch, int64_t first_row_number) {
  const BatchPtr whole = std::move(batch.rows);
  const auto write = [&](BatchPtr rows) -> Status {
    if (rows != whole) {
      ARROW_ASSIGN_OR_RAISE(batch.routes, files_->router().Route(*rows, 0));
    }
    return files_->Write({std::move(rows), std::move(batch.routes)});
  };
  return downloads_.PassOn(whole, first_row_number, request_.interrupt_check, write);
}

Result<NewChanges> TableWriter::Prepare() {
  ARROW_RETURN_NOT_OK(CheckUsable(State::kPreparing));
  state_ = State::kPreparing;
  ARROW_RETURN_NOT_OK(Irrevocably([&] { return AcceptSingleRows(); }));
  ARROW_RETURN_NOT_OK(CatchExceptions([&] { return files_->Finish(); }));
  ARROW_RETURN_NOT_OK(Poll(request_.interrupt_check));

  NewChanges changes;
  ARROW_RETURN_NOT_OK(Irrevocably([&] {
    changes = files_->HandOver();
    return Status::OK();
  }));
  state_ = State::kPrepared;
  files_.reset();
  return changes;
}

void TableWriter::Abort() {
  // In a forked child the files are still the parent's, and the threads to wait for are gone.
  if (ProcessId() != process_) std::ignore = files_.release();
  files_.reset();
  if (state_ != State::kPrepared) state_ = State::kAborted;
}

}  // namespace headrace
