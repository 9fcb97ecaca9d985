#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "base/worker_pool.h"
#include "ingest/input_reader.h"
#include "ingest/text/block_parser.h"

namespace headrace {

/// Reads CSV or JSON, parsing several blocks side by side.
class TextReader final : public InputReader {
 public:
  /// The options and the notation must outlive the reader.
  struct Settings {
    const LoadOptions* load;
    const FileOptions* files;
    Notation* notation;  ///< What one pass finds out is kept here for the next.
    std::optional<bool> is_json;
    std::function<void(const std::string&)> warn;
    /// Set for a pipe that is followed. It tells whether that many records are all that there is
    /// time to wait for. Describe then looks no further, and consumes none of them.
    std::function<bool(int64_t)> is_due = {};
    bool is_named_csv = false;
    std::string_view blank_rows = "of only separators";  ///< What a warning says of them.
    /// Set if the table may get columns while JSON is followed. It gives the table those that its
    /// argument adds to a survey, and returns the new schema.
    std::function<Result<Schema>(const std::function<Status(ColumnSurvey&)>&)> add_columns = {};
  };

  /// Reads the start of the text. Columns that the file spells loosely get the `known` names.
  static Result<std::unique_ptr<TextReader>> Open(std::unique_ptr<Lookahead> bytes,
                                                  Settings settings,
                                                  const std::vector<std::string>& known);

  /// The same for UTF-8 whose format is known, and names its columns.
  static Result<std::unique_ptr<TextReader>> OpenAs(std::unique_ptr<TextFormat> format,
                                                    std::unique_ptr<ByteSource> text,
                                                    Settings settings);

  TextReader(std::unique_ptr<ByteSource> text, Settings settings, std::shared_ptr<WorkerPool> pool);

  Status Describe(ColumnSurvey& survey, const std::function<Status()>& on_step) override;
  Status Start(const std::vector<DataField>& table,
               const std::vector<std::string>& primary_keys) override;
  Result<std::optional<InputRows>> Next() override;

  /// Has Describe look no further than the block in which that many bytes end.
  void SurveyOnly(int64_t size_bytes) { max_surveyed_bytes_ = size_bytes; }

  /// In place of Describe, and before Start: has Next survey the text that it parses. Next then
  /// fails on a block that is too large for one batch.
  Status SurveyWhileParsing(ColumnSurvey& survey);
  /// Adds the columns of the text that Next has surveyed so far. At the end of the text it fails
  /// unless that was parsed by the same notation as it would have been after Describe.
  Status AddParsedColumns(ColumnSurvey& survey) const;

  int64_t surveyed_bytes() const { return surveyed_bytes_; }
  bool is_at_end() const { return blocks_.is_done(); }
  bool is_json() const { return is_json_; }

  /// Ends the text after the last whole record that was read.
  void Stop() { blocks_.Stop(*format_); }

 private:
  struct Pending {
    BlockParser::Work work;
    // The rows that were last parsed from `work`, until they are handed on.
    std::optional<InputRows> rows;
  };

  Status ReadHead();
  Status DetectFormat(const NameIndex& known);
  Result<std::vector<TextBlock>> NextBlocks(int64_t max_bytes = INT64_MAX);
  Result<bool> BeginSurvey(ColumnSurvey& survey);
  Status SurveyBlocks(const std::function<Status()>& on_step);
  Status AddShapes(std::vector<Shape> shapes);
  std::vector<BlockParser::Column> ColumnsOf(const std::vector<DataField>& table,
                                             const std::vector<std::string>& primary_keys) const;
  Result<bool> LearnColumnsOf(const std::vector<BadRecord>& records);
  Status ParseWithNewColumns(Pending& pending);
  size_t block_bytes() const;
  Status SettleNotation(const std::vector<DataField>& table);
  Status ParseNextBlocks();
  Result<InputRows> TakeParsedRows();

  Settings settings_;
  std::shared_ptr<WorkerPool> pool_;
  BlockReader blocks_;
  std::unique_ptr<TextFormat> format_;
  bool is_json_ = false;
  std::unique_ptr<BlockParser> parser_;  // Null until Start.
  std::deque<Pending> pending_;
  int64_t skipped_count_ = 0;

  Shape row_;  // Of the text that was surveyed.
  int64_t surveyed_bytes_ = 0;
  int64_t max_surveyed_bytes_ = INT64_MAX;
  // Is set if Next surveys. It is the notation as Describe would have found it at its start.
  std::optional<Notation> unsettled_notation_;
};

}  // namespace headrace
