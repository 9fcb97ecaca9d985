// Applies a database's change events to a table with a primary key.
//
//   EventReader   cuts the input into lines
//   EventParser   finds each event's kind, rows and schema, in Debezium's or Canal's format
//   ChangeSurvey  finds the columns that the table lacks
//   ChangeBatch   has the new rows and the deleted keys of a run of events, decoded and parsed
//   CommitSeries  writes those, and commits between events
//
// A run that is refused has written nothing. It is halved until the bad event stands alone, so that
// event fails the load or is set aside whole.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "headrace/load.h"

namespace headrace {

inline bool IsChangeFormat(const FileOptions& files) {
  return files.format == "debezium-json" || files.format == "canal-json";
}

/// For input of any other format: refuses the options that it has no use for.
Status CheckNoChangeOptions(const FileOptions& files, bool is_followed);

// LoadFiles, PreviewFiles and FollowPipe for change events.
Result<CommitSummary> LoadChanges(std::string_view location, const std::vector<std::string>& paths,
                                  const LoadOptions& options, const FileOptions& files);
Result<LoadPreview> PreviewChanges(std::string_view location, const std::vector<std::string>& paths,
                                   int64_t row_count, const LoadOptions& options,
                                   const FileOptions& files);
Status FollowChanges(std::string_view location, int descriptor, const FollowOptions& follow,
                     const LoadOptions& options, const FileOptions& files);

}  // namespace headrace
