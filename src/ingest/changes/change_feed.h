#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "ingest/changes/change_batch.h"
#include "ingest/commit_series.h"

namespace headrace {

/// Writes the events of one input in order. A bad one fails the load, unless there are rejects to
/// take it. The table must be open before an event has rows.
class ChangeFeed {
 public:
  ChangeFeed(std::string input_name, CommitSeries& series, Rejects* rejects, ChangeReading reading)
      : input_name_(std::move(input_name)),
        series_(&series),
        rejects_(rejects),
        reading_(reading) {}

  Status Write(std::span<const ChangeEvent> events);

 private:
  Status PassStatement(const ChangeEvent& event);
  size_t SizeOfRun(std::span<const ChangeEvent> events) const;
  Status WriteOrHalve(std::span<const ChangeEvent> run);
  Status Reject(const ChangeEvent& event, const std::string& reason);

  std::string input_name_;
  CommitSeries* series_;
  Rejects* rejects_;
  ChangeReading reading_;
};

/// What is wrong with one event, if `status` says that it is refused.
std::optional<std::string> FaultOfEvent(const Status& status);

}  // namespace headrace
