// The files that writers handed over, on their way into a snapshot or out of the table.
#pragma once

#include <optional>
#include <string>

#include "io/pending_syncs.h"
#include "metadata/prepared_change.h"

namespace headrace {

/// Checks that each file which the changes wrote is there, and adds to `syncs` what a writer leaves
/// to the commit: the directories that name the files.
Status MakeFilesDurable(const TableContext& table, const BucketChanges& changes,
                        PendingSyncs& syncs);

/// The path of a file that the changes wrote in the table's own directory, if there is one.
Result<std::optional<std::string>> AnyFileInside(const TableContext& table,
                                                 const BucketChanges& changes);

/// Marks the messages as aborted and deletes their files, except those that a blob consumer owns.
Status DeletePreparedFiles(const TableContext& table, const PreparedChanges& messages);

/// Deletes the files of `changes` that none of the `kept` changes has too.
Status DeleteFilesBut(const TableContext& table, const BucketChanges& changes,
                      const BucketChanges& kept);

}  // namespace headrace
