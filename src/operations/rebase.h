// A writer with a primary key numbers its records, and places its new keys, by the snapshot at
// which it opened. If others commit to the same buckets first, that no longer holds. A rebase mends
// it so that the commit acts as if its rows had been written after theirs. It reads and writes only
// the commit's own files, and of those as few as it can:
//
//   the numbers are too low      the bucket's records are written again, with higher ones
//   a key is elsewhere by now    the partition's records are, and so find their buckets
//   only the hash index is old   the data files stay, and the new hashes join the latest index
#pragma once

#include "commit/rebased_messages.h"

namespace headrace {

/// A Rebaser.
Result<NewChanges> RebaseMessages(const RebaseRequest& request,
                                  const InterruptCheck& interrupt_check);

}  // namespace headrace
