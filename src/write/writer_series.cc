#include "write/writer_series.h"

#include <utility>

#include "base/error.h"

namespace headrace {

Result<std::unique_ptr<WriterSeries>> WriterSeries::Open(TablePtr table, WriteRequest request) {
  auto series = std::make_unique<WriterSeries>();
  series->table_ = std::move(table);
  series->request_ = std::move(request);
  if (series->request_.is_stream)
    series->request_.kept_places = std::make_shared<std::shared_ptr<KeyPlaces>>();
  ARROW_RETURN_NOT_OK(series->Current());
  return series;
}

Result<TableWriter*> WriterSeries::Current() {
  if (writer_) return writer_.get();
  if (is_closed_) return Error(ErrorKind::kInvalidState, "the writer is closed");
  WriteRequest request = request_;
  for (const auto& weak : handed_over_) {
    const auto change = weak.lock();
    if (change && !change->fate->may_be_published && !change->fate->is_aborted)
      request.preceding.push_back(change);
  }
  handed_over_.assign(request.preceding.begin(), request.preceding.end());
  ARROW_ASSIGN_OR_RAISE(writer_, TableWriter::Open(table_, std::move(request)));
  return writer_.get();
}

Result<NewChanges> WriterSeries::Prepare() {
  if (!writer_ && !is_closed_) return NewChanges();
  ARROW_ASSIGN_OR_RAISE(TableWriter * writer, Current());
  ARROW_ASSIGN_OR_RAISE(NewChanges changes, writer->Prepare());
  if (request_.is_stream) {
    handed_over_.insert(handed_over_.end(), changes.begin(), changes.end());
    writer_.reset();
  }
  return changes;
}

void WriterSeries::Abort() {
  is_closed_ = true;
  request_.kept_places = nullptr;
  if (writer_) writer_->Abort();
}

}  // namespace headrace
