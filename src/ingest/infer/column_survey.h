#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/load.h"
#include "ingest/infer/shape.h"

namespace headrace {

/// Gathers the columns of all of a load's files, in the order first seen.
class ColumnSurvey {
 public:
  /// `options` must outlive this.
  ColumnSurvey(const std::vector<DataField>& existing, const LoadOptions& options);

  /// The names of the table's columns, and of those seen so far.
  const std::vector<std::string>& names() const { return names_; }

  /// The type that a column has whatever its cells are, if there is one.
  const DataType* GivenType(const std::string& name) const;

  /// The columns whose given type is or holds a VARIANT.
  std::set<std::string, std::less<>> VariantColumns() const;

  /// Whether a new table has the column as a primary, partition or bucket key.
  bool IsKey(const std::string& name) const { return keys_.contains(name); }

  /// Adds the columns of a text file, and settles its `notation` by the shape of its rows. The keys
  /// of JSON may spell known names loosely.
  Status AddFile(Shape row, bool is_json, Notation& notation);
  /// Adds columns from a shape that is settled.
  Status AddText(Shape row);
  /// With `has_far_timestamps`, the file's timestamps have microseconds because nanoseconds do not
  /// reach their years. Another file's nanoseconds then do not win over them.
  void AddStored(const arrow::Schema& schema, bool has_far_timestamps = false);
  /// Adds the VARIANT column for whole records, after the columns that have a given type.
  void AddRecordColumn(const std::string& name);
  void NoteRows() { has_rows_ = true; }
  void EndFile() { ++file_count_; }
  /// Keeps Finish from warning.
  void Mute() { is_muted_ = true; }

  /// The columns that were found. A type that a file stores beats one that is guessed from text.
  Result<std::shared_ptr<arrow::Schema>> Finish();

 private:
  struct Column {
    std::shared_ptr<arrow::Field> stored;
    int64_t stored_count = 0;
    arrow::DataTypeVector far_types;  // Its types in the files that have far timestamps.
  };

  Column& ColumnNamed(const std::string& name);

  const LoadOptions* options_;
  std::map<std::string, DataType> given_;
  std::set<std::string> keys_;
  std::vector<std::string> names_;
  size_t existing_count_;
  std::map<std::string, Column> columns_;
  Shape text_;
  int64_t file_count_ = 0;
  bool has_rows_ = false;
  bool is_muted_ = false;
};

}  // namespace headrace
