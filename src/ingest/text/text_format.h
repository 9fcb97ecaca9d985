#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ingest/infer/shape.h"
#include "ingest/text/cell.h"
#include "ingest/text/faults.h"
#include "ingest/text/name_index.h"

namespace headrace {

struct CsvLayout;

/// Records, split into cells.
struct CellTable {
  /// For a record that has no cells to give, and so takes no room in the columns.
  void AddBadRecord(std::string_view text, std::string reason, bool fails_load) {
    bad_records.push_back({std::ssize(records), text, std::move(reason), fails_load});
  }

  bool has_room(size_t max_rows) const {
    return records.size() < max_rows && bad_records.size() < Faults::kMaxCount;
  }

  std::vector<std::string_view> records;
  std::vector<Cells> columns;  ///< Empty where the records have no such column.
  /// The keys of JSON that were the first of their columns, and all that spell a column loosely.
  std::vector<std::string_view> keys;
  Faults faults;  ///< The faults of `records`.
  std::vector<BadRecord> bad_records;
  size_t size_bytes = 0;      ///< How much of the text these records take, from its start.
  int64_t skipped_count = 0;  ///< Rows of nothing but separators, and repeats of the header.
  Unescaped unescaped;
};

/// The syntax of one text file. It is safe to share between threads.
class TextFormat {
 public:
  virtual ~TextFormat() = default;

  /// The size of what comes before the first record.
  virtual size_t preamble_size() const = 0;

  /// The size of the longest start of `text` that is whole records.
  virtual size_t SizeOfRecords(std::string_view text) const = 0;

  /// Refuses a file that is cut off, given what follows its whole records.
  virtual Status CheckTail(std::string_view tail) const = 0;

  /// The columns that every record has, if the format says.
  virtual std::vector<std::string> names() const = 0;

  /// Adds the cells of whole records to the shape of their row.
  virtual Status Survey(std::string_view text, const Notation& notation, Shape& row) const = 0;

  /// Splits the first records, up to `max_rows`. Gives a column for each of `table`, which must
  /// have all of names().
  virtual CellTable Split(std::string_view text, const NameIndex& table, size_t max_rows) const = 0;

  /// Gives what Survey would, where Split has turned all of `text` into `cells` already.
  virtual Status SurveyCells(std::string_view text, const CellTable& /*cells*/,
                             const NameIndex& /*table*/, const Notation& notation,
                             Shape& row) const {
    return Survey(text, notation, row);
  }
};

std::unique_ptr<TextFormat> MakeCsvFormat(CsvLayout layout, const FileOptions& files);

/// Objects on lines of their own, in one array, or one after another. `record_column` is that of
/// FileOptions.
std::unique_ptr<TextFormat> MakeJsonFormat(std::string_view head,
                                           std::optional<std::string> record_column = {});

}  // namespace headrace
