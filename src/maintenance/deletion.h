// What expiry and the removal of orphans share.
//
// Both delete a file only if two separate things say that it may go. ListOwnFiles finds it where
// Paimon keeps this table's files, without trusting any manifest. And its name is missing from a
// FileInventory of every snapshot, tag and branch, which was read without a fault. In any doubt the
// file stays, and the summary says why.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "headrace/maintenance.h"
#include "maintenance/file_inventory.h"
#include "maintenance/own_files.h"

namespace headrace {

/// Fails if the table has a feature that Headrace cannot read, or has lost a snapshot or its
/// schema. What such a table needs cannot be known.
Status CheckCanBeMaintained(const TableContext& table);

/// Fails unless the inventory is known to have every file that its snapshots and tags need.
Status CheckIsWhole(const FileInventory& needed);

/// The external paths that a caller gives, as ResolvePath spells them.
Result<std::set<std::string>> ResolveExternalPaths(const std::vector<std::string>& given);

/// Sorts the `files` that are not needed into those to delete and those that are kept for a doubt.
CleanupSummary SortOut(std::vector<OwnFile> files, const FileInventory& needed);

Status DeleteFiles(const TableContext& table, const std::vector<std::string>& paths,
                   const InterruptCheck& interrupt_check);

}  // namespace headrace
