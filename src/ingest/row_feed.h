#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/transaction.h"
#include "ingest/input_reader.h"
#include "ingest/rejects.h"

namespace headrace {

/// Where the rows of a load go.
class RowSink {
 public:
  virtual ~RowSink() = default;

  /// Takes all rows or none. Messages give the first the number `row_number`.
  virtual Status Write(const arrow::RecordBatch& rows, int64_t row_number) = 0;

  /// Is told the text of records in their order, once their rows are written or rejected.
  virtual Status OnDone(std::span<const std::string_view> /*records*/, bool /*are_written*/) {
    return Status::OK();
  }

  /// Whether the last error lost accepted rows, rather than only refused those of its call.
  virtual bool has_failed() const = 0;

  /// The most rows to write at once. If it is 0, the sink wants no more.
  virtual int64_t room() const { return std::numeric_limits<int64_t>::max(); }
};

class TransactionSink final : public RowSink {
 public:
  TransactionSink(Transaction transaction, bool deletes)
      : transaction_(std::move(transaction)), deletes_(deletes) {}

  Status Write(const arrow::RecordBatch& rows, int64_t row_number) override;
  bool has_failed() const override { return has_failed_; }

  /// Makes the rejects, if there are any, durable first.
  Result<CommitSummary> Commit(Rejects* rejects);

 private:
  Transaction transaction_;
  bool deletes_;
  bool has_failed_ = false;
};

/// Writes the rows of one file in order, and finds the line of each bad one. That fails the load,
/// unless there are rejects to take it.
class RowFeed {
 public:
  RowFeed(std::string file_name, RowSink& sink, Rejects* rejects)
      : file_name_(std::move(file_name)), sink_(&sink), rejects_(rejects) {}

  Status Write(const InputRows& rows);

  int64_t written_count() const { return written_count_; }

 private:
  Status WriteRange(const InputRows& rows, int64_t begin, int64_t end);
  Status WriteOrHalve(const InputRows& rows, int64_t begin, int64_t count);
  Status Reject(std::string_view record, const std::string& reason, bool fails_load);

  std::string file_name_;
  RowSink* sink_;
  Rejects* rejects_;
  int64_t row_number_ = 1;
  int64_t written_count_ = 0;
  // How far lines are counted in the current block.
  const char* counted_to_ = nullptr;
  int64_t line_ = 0;
  std::string_view line_noun_;
};

}  // namespace headrace
