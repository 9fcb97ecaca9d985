// LoadPipe.

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>

#include "base/error.h"
#include "base/text.h"
#include "ingest/csv_inference.h"
#include "ingest/csv_rows.h"
#include "ingest/line_buffer.h"
#include "io/system_error.h"
#include "table/load.h"
#include "table/table_access.h"
#include "write/table_writer.h"

namespace headrace {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr int64_t kPieceBytes = int64_t{2} << 20;
constexpr int64_t kInferenceBytes = int64_t{64} << 20;
constexpr int64_t kMaxRecordBytes = int64_t{256} << 20;

// Gives the header and each run of records to the reader of files, as a file.
class PipeLoad {
 public:
  PipeLoad(std::string_view location, int descriptor, LoadOptions options, const PipeOptions& pipe)
      : location_(location),
        descriptor_(descriptor),
        options_(std::move(options)),
        pipe_(&pipe),
        follows_(pipe.commit_rows || pipe.commit_millis),
        interrupt_check_(options_.interrupt_check) {
    if (follows_) options_.interrupt_check = nullptr;
  }

  Status Run() {
    Status status = CatchExceptions([&] { return Follow(); });
    if (status.ok() || committed_count_ == 0) return status;
    return status.WithMessage(status.message(), "; rows 1 to ", committed_count_, " are committed");
  }

 private:
  Status Follow() {
    while (!has_ended_ || lines_.record_count() > 0 || transaction_) {
      const bool has_records = lines_.record_count() > 0;
      if (RowsLeft() <= 0 || (transaction_ && !has_records && IsDue())) {
        ARROW_RETURN_NOT_OK(Commit());
      } else if (has_records &&
                 (IsDue() || lines_.size_bytes() >= (table_ ? kPieceBytes : kInferenceBytes))) {
        ARROW_RETURN_NOT_OK(WriteSome());
      } else {
        ARROW_RETURN_NOT_OK(Read());
      }
    }
    if (table_) return Status::OK();
    // A header alone is still checked, creates its table, and empties one under an overwrite.
    ARROW_RETURN_NOT_OK(WriteSome());
    return Commit();
  }

  int64_t RowsLeft() const {
    return pipe_->commit_rows.value_or(std::numeric_limits<int64_t>::max()) - written_count_;
  }

  bool IsDue() const {
    if (has_ended_ || lines_.record_count() >= RowsLeft()) return true;
    return pipe_->commit_millis && first_arrival_ &&
           SteadyClock::now() - *first_arrival_ >= std::chrono::milliseconds(*pipe_->commit_millis);
  }

  Status Read() {
    constexpr int kPollMillis = 20;
    if (const Status stop = Poll(interrupt_check_); !stop.ok()) {
      has_ended_ = true;
      return follows_ && !header_.empty() ? Status::OK() : stop;
    }
    pollfd input = {descriptor_, POLLIN, 0};
    const int ready = ::poll(&input, 1, kPollMillis);
    const ssize_t size = ready > 0 ? ::read(descriptor_, piece_.data(), piece_.size()) : -1;
    if (size < 0) {
      return ready == 0 || errno == EINTR || errno == EAGAIN ? Status::OK()
                                                             : SystemError("read", "the input");
    }
    lines_.Append(std::string_view(piece_).substr(0, size));
    has_ended_ = size == 0;
    if (has_ended_) lines_.End();
    while (Trim(header_).empty() && lines_.record_count() > 0) header_ = lines_.Take(1);
    if (lines_.record_count() > 0 && !first_arrival_) first_arrival_ = SteadyClock::now();
    if (lines_.record_count() > 0 || lines_.size_bytes() <= kMaxRecordBytes) return Status::OK();
    return Error(ErrorKind::kInvalidData,
                 "row {} is longer than 256 MiB, or opens a quote that is never closed",
                 NextRowNumber());
  }

  Status WriteSome() {
    const auto text = arrow::Buffer::FromString(header_ + lines_.Take(RowsLeft()));
    const auto infer = [&]() -> Result<Schema> {
      CsvInference inference;
      ARROW_RETURN_NOT_OK(inference.AddFile(std::make_shared<arrow::io::BufferReader>(text),
                                            [](double) { return Status::OK(); }));
      return inference.Finish();
    };
    if (!transaction_) {
      ARROW_ASSIGN_OR_RAISE(table_, OpenForLoad(location_, options_, infer));
      ARROW_ASSIGN_OR_RAISE(transaction_, BeginLoad(*table_, options_));
      options_.on_warning = nullptr;
    }
    ARROW_ASSIGN_OR_RAISE(const auto rows,
                          OpenCsvRows(std::make_shared<arrow::io::BufferReader>(text),
                                      table_->schema().fields, NextRowNumber()));
    ARROW_ASSIGN_OR_RAISE(TableWriter * writer, TableAccess::WriterOf(transaction_->writer()));
    ARROW_ASSIGN_OR_RAISE(BatchPtr batch, MakeEmptyBatch(rows->schema()));
    while (batch) {
      ARROW_RETURN_NOT_OK(
          writer->Write({batch.get()}, NextRowNumber(),
                        options_.deletes ? TableWriter::Verb::kDelete : TableWriter::Verb::kWrite));
      written_count_ += batch->num_rows();
      ARROW_RETURN_NOT_OK(rows->ReadNext(&batch));
    }
    return Status::OK();
  }

  int64_t NextRowNumber() const { return committed_count_ + written_count_ + 1; }

  Status Commit() {
    ARROW_ASSIGN_OR_RAISE(const CommitSummary summary,
                          std::exchange(transaction_, std::nullopt).value().Commit());
    committed_count_ += std::exchange(written_count_, 0);
    first_arrival_ = lines_.record_count() > 0 ? std::optional(SteadyClock::now()) : std::nullopt;
    if (pipe_->on_commit && (summary.snapshot_id || (has_ended_ && committed_count_ == 0)))
      pipe_->on_commit(summary);
    return Status::OK();
  }

  std::string_view location_;
  int descriptor_;
  LoadOptions options_;
  const PipeOptions* pipe_;
  bool follows_;
  InterruptCheck interrupt_check_;

  std::string piece_ = std::string(size_t{256} << 10, '\0');
  std::string header_;
  LineBuffer lines_;
  bool has_ended_ = false;
  std::optional<SteadyClock::time_point> first_arrival_;  // Of a row that is not committed.
  std::optional<Table> table_;
  std::optional<Transaction> transaction_;
  int64_t written_count_ = 0;  // In the transaction.
  int64_t committed_count_ = 0;
};

}  // namespace

Status LoadPipe(std::string_view location, int descriptor, const LoadOptions& options,
                const PipeOptions& pipe) {
  std::string_view fault;
  if (pipe.commit_rows.value_or(1) < 1 || pipe.commit_millis.value_or(1) < 1) {
    fault = "the rows and the time between commits must be positive";
  } else if (options.overwrite && (pipe.commit_rows || pipe.commit_millis)) {
    fault = "an overwrite is one commit, and cannot be made in several";
  } else if (!options.blob_columns.empty()) {
    fault = "blob columns are loaded from files, not from a pipe";
  } else {
    return PipeLoad(location, descriptor, options, pipe).Run();
  }
  return Error(ErrorKind::kInvalidArgument, "{}", fault);
}

}  // namespace headrace
