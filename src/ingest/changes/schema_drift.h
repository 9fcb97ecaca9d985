// DDL changes the source's rows without an event for each. These find the traces that it leaves: a
// statement, a column that events no longer have, or a new one that the older rows have too.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "ingest/commit_series.h"

namespace headrace {

/// Whether a statement of SQL may change or remove rows, or columns that they have.
bool MayChangeStoredRows(std::string_view statement);

/// The error for an event after which the table would differ from its source.
Status WouldDrift(std::string_view cause);

/// What the rows of a mirror have, committed or not. It reads the table only when it is asked.
class MirrorContent {
 public:
  explicit MirrorContent(const CommitSeries& series) : series_(&series) {}

  void NoteRows(const arrow::RecordBatch& rows);
  void NoteTruncation();

  Result<bool> HasRows();
  /// Whether a row of this load has had the column, or an older one has a value in it.
  Result<bool> HasColumn(const std::string& name);

 private:
  Status SampleStoredRows();

  const CommitSeries* series_;
  bool is_sampled_ = false;
  std::optional<Table> stored_;  // Absent unless it has rows that count.
  bool has_rows_ = false;
  std::map<std::string, bool, std::less<>> columns_;
};

}  // namespace headrace
