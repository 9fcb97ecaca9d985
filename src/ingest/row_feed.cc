#include "ingest/row_feed.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "api/table_access.h"
#include "base/error.h"
#include "write/table_writer.h"

namespace headrace {
namespace {

Result<std::string> RowText(const arrow::RecordBatch& row) {
  std::string text;
  for (int i = 0; i < row.num_columns(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const auto value, row.column(i)->GetScalar(0));
    text += Format("{}{}={}", i == 0 ? "" : ", ", row.column_name(i), value->ToString());
  }
  return text;
}

}  // namespace

Status TransactionSink::Write(const arrow::RecordBatch& rows, int64_t row_number) {
  ARROW_ASSIGN_OR_RAISE(TableWriter * writer, TableAccess::WriterOf(transaction_.writer()));
  Status status = writer->Write({&rows}, row_number,
                                deletes_ ? TableWriter::Verb::kDelete : TableWriter::Verb::kWrite);
  has_failed_ = writer->has_failed();
  return status;
}

Result<CommitSummary> TransactionSink::Commit(Rejects* rejects) {
  if (rejects != nullptr) ARROW_RETURN_NOT_OK(rejects->Sync());
  ARROW_ASSIGN_OR_RAISE(CommitSummary summary, transaction_.Commit());
  if (rejects != nullptr) summary.rejected_count = rejects->TakeCount();
  return summary;
}

Status RowFeed::Write(const InputRows& rows) {
  counted_to_ = rows.block.text.data();
  line_ = rows.block.first_line;
  line_noun_ = rows.line_noun;
  // This refuses wrong columns, which are no row's fault, also where there are no rows.
  const bool is_empty = rows.batch->num_rows() == 0 && rows.block.text.empty();
  if (is_empty) return WriteOrHalve(rows, 0, 0);
  int64_t begin = 0;
  for (const BadRecord& bad : rows.bad_records) {
    ARROW_RETURN_NOT_OK(WriteRange(rows, std::exchange(begin, bad.rows_before), bad.rows_before));
    if (sink_->room() == 0) return Status::OK();
    ARROW_RETURN_NOT_OK(Reject(bad.text, bad.reason, bad.fails_load));
  }
  return WriteRange(rows, begin, rows.batch->num_rows());
}

Status RowFeed::WriteRange(const InputRows& rows, int64_t begin, int64_t end) {
  while (begin < end && sink_->room() > 0) {
    const int64_t count = std::min(end - begin, sink_->room());
    ARROW_RETURN_NOT_OK(WriteOrHalve(rows, begin, count));
    begin += count;
  }
  return Status::OK();
}

Status RowFeed::WriteOrHalve(const InputRows& rows, int64_t begin, int64_t count) {
  const BatchPtr part = rows.batch->Slice(begin, count);
  Status status = sink_->Write(*part, row_number_);
  if (status.ok()) {
    row_number_ += count;
    written_count_ += count;
    if (rows.records.empty()) return Status::OK();
    return sink_->OnDone(std::span(rows.records).subspan(begin, count), /*are_written=*/true);
  }
  // A failure of the table's storage is not the fault of the file that was being read.
  if (KindOf(status) != ErrorKind::kInvalidData) return status;
  const bool is_text = !rows.records.empty();
  if (sink_->has_failed() || count == 0 || (!is_text && rejects_ == nullptr))
    return Annotate(status, file_name_);
  if (count > 1) {
    ARROW_RETURN_NOT_OK(WriteOrHalve(rows, begin, count / 2));
    return WriteOrHalve(rows, begin + (count / 2), count - (count / 2));
  }
  ARROW_RETURN_NOT_OK(WriteOrHalve(rows, begin, 0));
  if (is_text) return Reject(rows.records[begin], status.message(), /*fails_load=*/false);
  ARROW_ASSIGN_OR_RAISE(const std::string text, RowText(*part));
  return rejects_->Add(file_name_, row_number_++, status.message(), text);
}

Status RowFeed::Reject(std::string_view record, const std::string& reason, bool fails_load) {
  const char* start = record.data();
  line_ += CountLines({std::exchange(counted_to_, start), start});
  ++row_number_;
  if (rejects_ != nullptr && !fails_load) {
    ARROW_RETURN_NOT_OK(rejects_->Add(file_name_, line_, reason, record));
    return sink_->OnDone({&record, 1}, /*are_written=*/false);
  }
  return Error(ErrorKind::kInvalidData, "{}, {} {}: {}", file_name_, line_noun_, line_, reason);
}

}  // namespace headrace
