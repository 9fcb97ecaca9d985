#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "ingest/changes/change_event.h"
#include "ingest/infer/column_survey.h"

namespace headrace {

/// Finds the columns of change events that a table lacks. A schema gives their types. Without one
/// a string is text, whatever it looks like, and other values are judged as in any JSON file.
class ChangeSurvey {
 public:
  /// `options` must outlive this.
  ChangeSurvey(const std::vector<DataField>& existing, const LoadOptions& options);

  Status Add(std::span<const ChangeEvent> events);

  /// Whether an event has a type or a value for a column that the table lacks.
  bool has_new_columns() const { return has_new_columns_; }
  /// The first primary key that an event has named, if any.
  const std::vector<std::string>& primary_keys() const { return primary_keys_; }

  /// If `more_may_come`, it is as ColumnsSoFar.
  Result<std::shared_ptr<arrow::Schema>> Finish(bool more_may_come);

 private:
  Status AddRow(const Cell& row, const EventSchema& schema, Shape& shape);

  const LoadOptions* options_;
  NameIndex existing_;
  ColumnSurvey survey_;
  Notation notation_;
  bool has_new_columns_ = false;
  std::vector<std::string> primary_keys_;
  // The last type of each new column, and the changes of those that the survey has yet to get.
  std::map<std::string, DataType, std::less<>> last_types_;
  arrow::FieldVector stated_;
  std::set<std::string, std::less<>> in_doubt_;  // New columns that may be encoded.
};

}  // namespace headrace
