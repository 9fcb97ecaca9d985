#include "ingest/commit_series.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <arrow/record_batch.h>

#include "api/table_access.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "write/table_writer.h"

namespace headrace {

CommitSeries::CommitSeries(std::string_view location, const LoadOptions& options,
                           const FileOptions& files, FollowOptions follow)
    : options_(&options),
      files_(&files),
      follow_(std::move(follow)),
      destination_(location, options) {}

Status CommitSeries::Start() {
  const std::optional<std::string>& user = files_->commit_user;
  if (user && (user->empty() || !IsUtf8(*user)))
    return Error(ErrorKind::kInvalidArgument, "`commit_user` cannot be {}", Quote(*user));
  const Result<Table> found = destination_.Open();
  is_table_missing_ = LoadDestination::IsMissing(found);
  if (is_table_missing_ && options_->may_create) return Status::OK();
  if (!user || !found.ok()) return found.status();
  ARROW_ASSIGN_OR_RAISE(const Table table, found->Copy(options_->options));
  return InputPosition::LastOf(*TableAccess::ContextOf(table), *user).Value(&committed_position_);
}

Status CommitSeries::OpenTable(const DescribeInput& describe) {
  if (transaction_) ARROW_RETURN_NOT_OK(Commit());
  LoadOptions holding = held_warnings_.Holding();
  // Change events may name a new table's key as their columns are described.
  const auto describe_with_key = [&](const std::vector<DataField>& existing) {
    auto columns = describe(existing);
    holding.primary_keys = options_->primary_keys;
    return columns;
  };
  ARROW_ASSIGN_OR_RAISE(LoadTarget target, OpenForLoad(destination_, holding, describe_with_key));
  table_ = std::move(target.table);
  return Status::OK();
}

Result<Rejects*> CommitSeries::OpenRejects() {
  const bool is_resumed = committed_position_.record_count() > 0;
  ARROW_ASSIGN_OR_RAISE(rejects_, Rejects::Create(files_->rejects_path, is_resumed));
  return rejects_.get();
}

int64_t CommitSeries::count_to_skip() const {
  return std::max<int64_t>(committed_position_.record_count() - position_.record_count(), 0);
}

Status CommitSeries::Skip(std::string_view record) {
  ARROW_RETURN_NOT_OK(position_.Pass(record));
  if (count_to_skip() > 0) return Status::OK();
  if (position_.identifier() != committed_position_.identifier())
    return OtherInput("this input starts with other records");
  first_arrival_.reset();
  Log(LogLevel::kInfo, "Skipped the {} records that are committed", position_.record_count());
  return Status::OK();
}

Status CommitSeries::OtherInput(std::string_view fault) const {
  return Error(ErrorKind::kInvalidData,
               "the commit user {} has committed {} records, but {}; give the same input from its "
               "start, or another `commit_user` for another input",
               Quote(files_->commit_user.value_or("")), committed_position_.record_count(), fault);
}

Status CommitSeries::Write(const arrow::RecordBatch& rows, int64_t row_number) {
  return Accept(rows, row_number, options_->mode == LoadMode::kDelete);
}

Status CommitSeries::Delete(const arrow::RecordBatch& keys) {
  return Accept(keys, 0, /*deletes=*/true);
}

Status CommitSeries::Accept(const arrow::RecordBatch& rows, int64_t row_number, bool deletes) {
  has_failed_ = true;
  if (!transaction_) {
    ARROW_ASSIGN_OR_RAISE(Transaction transaction, BeginLoad(table_.value(), *options_));
    transaction_ = std::make_unique<Transaction>(std::move(transaction));
  }
  ARROW_ASSIGN_OR_RAISE(TableWriter * writer, TableAccess::WriterOf(transaction_->writer()));
  Status status = writer->Write({&rows}, row_number,
                                deletes ? TableWriter::Verb::kDelete : TableWriter::Verb::kWrite);
  has_failed_ = writer->has_failed();
  if (status.ok() && rows.num_rows() > 0) held_warnings_.Release();
  return status;
}

Result<std::optional<Table>> CommitSeries::CommittedTable() const {
  if (!table_) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(const auto latest, table_->LatestSnapshot());
  if (!latest) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(const Table stored, destination_.Reopen(*table_));
  ARROW_ASSIGN_OR_RAISE(const Table branch, stored.Copy(options_->options));
  ARROW_ASSIGN_OR_RAISE(Table shown,
                        TableAccess::Wrap(TableAccess::ContextOf(branch)->ShowingLatestRows()));
  return std::optional(std::move(shown));
}

// Deletes by key go into the same commit as the rows after them, and show in a changelog.
Status CommitSeries::DeleteAll() {
  transaction_.reset();
  ARROW_ASSIGN_OR_RAISE(const std::optional<Table> shown, CommittedTable());
  if (!shown) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const int64_t hidden_count, shown->CountHiddenRows());
  if (hidden_count > 0) {
    return Error(ErrorKind::kInvalidState,
                 "the table has {} hidden rows that a truncation would miss; compact it first",
                 hidden_count);
  }
  ARROW_ASSIGN_OR_RAISE(
      const auto keys, shown->NewReadBuilder().WithProjection(shown->schema().primary_keys).Read());
  for (const auto& next : *keys) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, next);
    ARROW_RETURN_NOT_OK(Delete(*batch));
  }
  return Status::OK();
}

Status CommitSeries::OnDone(std::span<const std::string_view> records, bool are_written) {
  if (files_->commit_user) {
    for (const std::string_view record : records) ARROW_RETURN_NOT_OK(position_.Pass(record));
  }
  if (!are_written || records.empty()) return Status::OK();
  written_count_ += std::ssize(records);
  NoteArrival();
  return room() == 0 ? Commit() : Status::OK();
}

int64_t CommitSeries::room() const {
  return follow_.commit_rows.value_or(std::numeric_limits<int64_t>::max()) - written_count_;
}

void CommitSeries::NoteArrival() {
  if (!first_arrival_) first_arrival_ = std::chrono::steady_clock::now();
}

bool CommitSeries::HasWaitedEnough() const {
  return follow_.commit_millis && first_arrival_ &&
         std::chrono::steady_clock::now() - *first_arrival_ >=
             std::chrono::milliseconds(*follow_.commit_millis);
}

Status CommitSeries::CommitIfDue() {
  return written_count_ > 0 && HasWaitedEnough() ? Commit() : Status::OK();
}

Status CommitSeries::Commit() {
  const std::unique_ptr<Transaction> transaction = std::move(transaction_);
  const int64_t count = std::exchange(written_count_, 0);
  first_arrival_.reset();
  // A truncation of no rows has written nothing.
  if (!transaction) return Status::OK();
  if (rejects_) ARROW_RETURN_NOT_OK(rejects_->Sync());
  const bool has_moved = position_.record_count() > committed_position_.record_count();
  ARROW_ASSIGN_OR_RAISE(CommitSummary summary,
                        has_moved ? CommitAtPosition(*transaction) : transaction->Commit());
  if (rejects_) summary.rejected_count = rejects_->TakeCount();
  committed_count_ += count;
  has_reported_ = true;
  if (follow_.on_commit) follow_.on_commit(summary);
  // The schema is stored now, and others may have changed it since.
  ARROW_ASSIGN_OR_RAISE(const Table latest, destination_.Reopen(table_.value()));
  ARROW_ASSIGN_OR_RAISE(table_, latest.Copy(options_->options));
  return Status::OK();
}

Result<CommitSummary> CommitSeries::CommitAtPosition(Transaction& transaction) {
  const std::string& user = files_->commit_user.value();
  const Table& table = table_.value();
  const auto moved = [&] {
    return Error(ErrorKind::kCommitConflict,
                 "the position of the commit user {} was moved by another run, or by a rollback; "
                 "start again to go on from there",
                 Quote(user));
  };
  ARROW_ASSIGN_OR_RAISE(const InputPosition stored,
                        InputPosition::LastOf(*TableAccess::ContextOf(table), user));
  if (stored.identifier() != committed_position_.identifier()) return moved();
  ARROW_ASSIGN_OR_RAISE(StreamWriteBuilder builder, table.NewStreamWriteBuilder());
  ARROW_ASSIGN_OR_RAISE(
      StreamTableCommit stream,
      builder.WithCommitUser(user).WithInterruptCheck(options_->interrupt_check).NewCommit());
  ARROW_ASSIGN_OR_RAISE(CommitSummary summary, transaction.Commit(stream, position_.identifier()));
  if (!summary.snapshot_id && summary.file_count > 0) return moved();
  if (summary.snapshot_id) committed_position_ = position_;
  return summary;
}

Status CommitSeries::Finish(bool was_stopped) {
  held_warnings_.Release();
  if (count_to_skip() > 0 && !was_stopped)
    return OtherInput(Format("this input ends after {}", position_.record_count()));
  if (transaction_) return Commit();
  if (rejects_) ARROW_RETURN_NOT_OK(rejects_->Sync());
  const int64_t rejected_count = rejects_ ? rejects_->TakeCount() : 0;
  if (follow_.on_commit && (rejected_count > 0 || !has_reported_))
    follow_.on_commit({.snapshot_id = {}, .rejected_count = rejected_count});
  return Status::OK();
}

Status CommitSeries::WithProgress(const Status& status, std::string_view noun) const {
  if (status.ok() || committed_count_ == 0) return status;
  return status.WithMessage(status.message(), "; the first ", committed_count_, " ",
                            files_->commit_user ? "new " : "", noun, " are committed");
}

}  // namespace headrace
