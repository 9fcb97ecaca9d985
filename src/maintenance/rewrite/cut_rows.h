#pragma once

#include "maintenance/rewrite/file_output.h"

namespace headrace {

/// Removes a group's `deleted` rows from its files. Each run of rows between them becomes a group
/// of its own, since a file's row ids have no gaps. Blob files without a deleted row stay.
Status CutRows(FileOutput& output, const StoredGroup& stored, const Bitmap& deleted);

}  // namespace headrace
