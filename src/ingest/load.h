// A load takes a stream or some files to one snapshot, and creates the table if it is missing.
//
// If the table may need columns, a first pass surveys the input to find them. The table is then
// only a draft, whose schema is stored by the commit. In the second pass an InputReader gives the
// batches of each file, and a RowFeed writes them to a transaction and finds the line of each bad
// row. Long text first gets a try in one pass, which type_trial.h describes.
//
// Text goes from bytes to rows in steps: decompress, decode to UTF-8, cut into blocks of whole
// records, split into cells, and parse by the table's types. Blocks are parsed side by side, and
// written in order.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "headrace/load.h"
#include "headrace/table.h"
#include "ingest/destination.h"

namespace headrace {

/// Gives the columns of a load's input, knowing those that the table has.
using DescribeInput =
    std::function<Result<std::shared_ptr<arrow::Schema>>(const std::vector<DataField>& existing)>;

struct LoadTarget {
  /// If the table is new or gets columns, only its first commit stores that schema.
  Table table;
  bool is_new;
};

/// `describe` is called only if the table may need columns.
Result<LoadTarget> OpenForLoad(const LoadDestination& destination, const LoadOptions& options,
                               const DescribeInput& describe);

/// The same, by what the destination's Open has `found` before. A load that starts again must not
/// take up a table that has come to its destination meanwhile.
Result<LoadTarget> OpenForLoad(const LoadDestination& destination, const Result<Table>& found,
                               const LoadOptions& options, const DescribeInput& describe);

/// If a server chooses where a new table goes, it creates the table now, which replaces the draft.
/// The options' partition must be parsed.
Result<Transaction> BeginLoad(Table& table, const LoadOptions& options);

/// A handle whose overwrite replaces all of the load's given partition, and not only what gets
/// rows, unless the load's own options say otherwise.
Result<Table> WithScopeOfOverwrite(const Table& table, const LoadOptions& options);

}  // namespace headrace
