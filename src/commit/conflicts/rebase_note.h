// A rebase commits the rows of some messages in files of other names. So that a copy of those
// messages is not committed a second time, the snapshot has the property "headrace.rebased": a hash
// of the name of one file of each, as 16 hexadecimal digits, with commas between them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "metadata/snapshot_file.h"

namespace headrace {

/// Sets the property of a new snapshot, or removes the one that it has inherited.
void NoteRebasedFiles(const std::vector<std::string>& file_names, SnapshotFile& snapshot);

/// The hashes in a snapshot's property. There are none unless its commit was rebased.
std::vector<std::string> RebaseMarksIn(const SnapshotFile& snapshot);
std::string RebaseMarkOf(std::string_view file_name);

}  // namespace headrace
