#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "columns/conform.h"
#include "headrace/load.h"
#include "ingest/infer/column_survey.h"
#include "ingest/source/block_reader.h"
#include "ingest/text/faults.h"

namespace headrace {

/// Some rows of a user's file.
struct InputRows {
  BatchPtr batch;  ///< Null if a pipe is idle.
  /// These are empty unless the file is text.
  std::vector<BadRecord> bad_records = {};
  std::vector<std::string_view> records = {};  ///< The text of each row.
  TextBlock block = {};                 ///< The block in which the text of all those records lies.
  std::string_view line_noun = "line";  ///< What a message calls a line of that text.
};

/// One pass over a user's file. Its errors leave naming the file to the caller.
class InputReader {
 public:
  virtual ~InputReader() = default;

  /// Adds the file's columns, which may take all of the pass. Calls `on_step` as it goes.
  virtual Status Describe(ColumnSurvey& survey, const std::function<Status()>& on_step) = 0;

  /// Text is parsed by the types of `table`. Other formats come in their own.
  virtual Status Start(const std::vector<DataField>& table,
                       const std::vector<std::string>& primary_keys) = 0;

  /// The next rows, or nothing at the end. Call it after Start. If the format states its columns,
  /// there is at least one batch.
  virtual Result<std::optional<InputRows>> Next() = 0;

  /// From 0 to 1, if the reader knows better than the file does.
  virtual std::optional<double> fraction_read() const { return std::nullopt; }
};

}  // namespace headrace
