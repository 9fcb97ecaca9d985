#pragma once

#include "metadata/prepared_change.h"

namespace headrace {

/// Readers of a table with deletion vectors or first rows skip level 0, where an overwrite leaves
/// the files of a bucket that overlap. This merges such files into one run at the top level, so
/// that the snapshot which removes the old rows shows the new ones. It needs no lookup, since they
/// are all that their bucket will have. A table whose compactions write its changelog gets the
/// same merge, or the next compaction would report some of the overwrite's rows as new.
///
/// The changes are a writer's, which nobody else has seen. After a failure they name the files
/// that are left to delete.
Status MergeHiddenOverwrites(const NewChanges& changes);

}  // namespace headrace
