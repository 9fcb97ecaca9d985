// How snapshots leave their directory. An expiry takes the oldest and a rollback the latest, while
// commits add more, and storage cannot delete a file on a condition. So each of them acts first,
// then looks at what the others have done meanwhile, and undoes its own step if the two do not fit:
//
//   a commit     withdraws its snapshot if the one that it built on has been rolled back, or
//                if the next one does not build on it
//   a rollback   puts a snapshot back if a commit has built on it, or if no other is left
//   an expiry    puts a snapshot back if no other is left
//
// Of two that race, at least one sees the other. MetadataStore states the contracts.
//
// On a remote store a delete can take effect when nobody is left to undo it. So its mark holds a
// copy of the snapshot, from which whoever finds the gap puts that back.
#pragma once

#include <cstdint>

#include "catalog/filesystem/snapshot_directory.h"
#include "io/deletion_mark.h"

namespace headrace {

Status DeleteExpiredSnapshot(const SnapshotDirectory& snapshots, int64_t id);

enum class Withdrawer : uint8_t {
  kRollback,
  /// Its snapshot hides the commits that have come since its base went, so no mark may stop it.
  kOwnCommit,
};

Result<bool> WithdrawSnapshot(const SnapshotDirectory& snapshots, const SnapshotRef& latest,
                              Withdrawer withdrawer);

/// What a rollback needs of the marks, if the snapshot `id` is to go.
MarkedDeletion DeletionByRollback(const SnapshotDirectory& snapshots, int64_t id);

Result<bool> ReplaceOnlySnapshot(const SnapshotDirectory& snapshots, const SnapshotRef& only,
                                 const StoredSnapshot& other);

/// MetadataStore::CheckHistory, which first mends a gap that such a delete has left.
Status CheckAndMendHistory(const SnapshotDirectory& snapshots);

}  // namespace headrace
