// Copying the rows of a table that has neither a primary key nor data evolution. With row tracking,
// each copy stores the row's id and sequence number, which its place in a file no longer gives.
#pragma once

#include <memory>
#include <span>

#include "maintenance/rewrite/file_output.h"

namespace headrace {

/// Scans every row of a file, deleted or not, with the columns of the context's `file_table`. The
/// group must outlive the scan.
Result<std::unique_ptr<ColumnSource>> ScanWholeRows(FileOutput& output, const FileGroup& group);

/// Writes rows that came from ScanWholeRows to the output's present series.
Status WriteWholeRows(FileOutput& output, const BatchPtr& rows);

/// Ends a series that holds what is left of the `replaced` files, and removes those. Returns the
/// new entries, as FileOutput::End does.
Result<std::span<DataFileMeta>> EndInPlaceOf(FileOutput& output, const EntryViews& replaced);

}  // namespace headrace
