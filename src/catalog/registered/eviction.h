// Java sends no sign of life while it holds a lock, so one that has expired may be that of a writer
// which has only stalled. That writer has seen that its snapshot's id is free, and will rename its
// draft over whatever has the id by then. Without the draft, its rename fails instead.
#pragma once

#include <functional>
#include <string_view>

#include "metadata/table_directory.h"

namespace headrace {

/// Whether the lock that has expired is still there.
using IsStillHeld = std::function<Result<bool>()>;
/// Is called before such a lock is taken from its holder. An error stops that.
using BeforeEviction = std::function<Status(const IsStillHeld&)>;

/// Deletes the drafts of snapshots and schemas that the holder of that branch's lock can have
/// written. The lock of the main branch also serves for the others.
Status DeleteDraftsOfHolder(const TableDirectory& table, std::string_view branch,
                            const IsStillHeld& is_still_held);

}  // namespace headrace
