#include "ingest/changes/change_feed.h"

#include <algorithm>

#include <arrow/record_batch.h>

#include "api/table_access.h"
#include "base/error.h"
#include "base/text.h"

namespace headrace {

std::optional<std::string> FaultOfEvent(const Status& status) {
  if (status.IsCapacityError()) {
    return Format("the event has more than {} values, or over {} MiB of them once they are decoded",
                  kMaxRecordValues, (2 * kMaxRecordBytes) >> 20);
  }
  if (status.ok() || KindOf(status) != ErrorKind::kInvalidData) return std::nullopt;
  return status.message();
}

Status ChangeFeed::Write(std::span<const ChangeEvent> events) {
  while (!events.empty()) {
    const ChangeEvent& first = events[0];
    const size_t count = SizeOfRun(events);
    if (count > 0) {
      ARROW_RETURN_NOT_OK(WriteOrHalve(events.first(count)));
    } else if (first.is_sound() && !first.statement.empty()) {
      ARROW_RETURN_NOT_OK(PassStatement(first));
    } else if (first.is_sound()) {
      ARROW_RETURN_NOT_OK(series_->DeleteAll());
      if (reading_.content != nullptr) reading_.content->NoteTruncation();
      ARROW_RETURN_NOT_OK(series_->OnDone({&first.text, 1}, /*are_written=*/true));
    } else {
      ARROW_RETURN_NOT_OK(Reject(first, first.fault.message()));
    }
    events = events.subspan(std::max<size_t>(count, 1));
  }
  return Status::OK();
}

Status ChangeFeed::PassStatement(const ChangeEvent& event) {
  bool would_drift = false;
  if (reading_.content != nullptr) {
    ARROW_ASSIGN_OR_RAISE(would_drift, reading_.content->HasRows());
  }
  if (!would_drift) return series_->OnDone({&event.text, 1}, /*are_written=*/false);
  const std::string cause = Format("the statement {} may change rows", Quote(event.statement));
  return Reject(event, WouldDrift(cause).message());
}

// A run ends before a bad event, a statement or a truncation, and with the event that fills a
// commit.
size_t ChangeFeed::SizeOfRun(std::span<const ChangeEvent> events) const {
  size_t count = 0;
  for (int64_t room = series_->room(); room > 0 && count < events.size(); ++count) {
    const ChangeEvent& event = events[count];
    if (!event.is_sound() || !event.statement.empty() ||
        event.kind == ChangeEvent::Kind::kTruncation)
      break;
    room -= event.rows.empty() ? 0 : 1;
  }
  return count;
}

Status ChangeFeed::WriteOrHalve(std::span<const ChangeEvent> run) {
  Result<ChangeBatch> batch = ChangeBatch();
  if (std::ranges::any_of(run, [](const ChangeEvent& event) { return !event.rows.empty(); }))
    batch = MakeChangeBatch(run, *TableAccess::ContextOf(*series_->table()), reading_);
  Status status = batch.status();
  if (status.ok() && batch->rows) status = series_->Write(*batch->rows, 0);
  if (!status.ok()) {
    const std::optional<std::string> fault = FaultOfEvent(status);
    if (!fault || series_->has_failed()) return status;
    if (run.size() == 1) return Reject(run[0], *fault);
    ARROW_RETURN_NOT_OK(WriteOrHalve(run.first(run.size() / 2)));
    return WriteOrHalve(run.subspan(run.size() / 2));
  }
  if (batch->rows && reading_.content != nullptr) reading_.content->NoteRows(*batch->rows);
  // The keys have been checked. If they are refused all the same, the rows cannot be taken back.
  if (batch->deleted_keys)
    ARROW_RETURN_NOT_OK(Annotate(series_->Delete(*batch->deleted_keys), input_name_));
  for (const ChangeEvent& event : run)
    ARROW_RETURN_NOT_OK(series_->OnDone({&event.text, 1}, !event.rows.empty()));
  return Status::OK();
}

Status ChangeFeed::Reject(const ChangeEvent& event, const std::string& reason) {
  if (rejects_ == nullptr)
    return Error(ErrorKind::kInvalidData, "{}, line {}: {}", input_name_, event.line, reason);
  ARROW_RETURN_NOT_OK(rejects_->Add(input_name_, event.line, reason, event.text));
  return series_->OnDone({&event.text, 1}, /*are_written=*/false);
}

}  // namespace headrace
