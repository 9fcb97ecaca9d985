#pragma once

#include "catalog/filesystem/snapshot_directory.h"

namespace headrace {

/// MetadataStore::Publish for a directory of snapshots. It creates the file only if its id is free,
/// and then settles whatever the storage has left open.
PublishResult PublishSnapshot(const SnapshotDirectory& snapshots, const SnapshotRef& expected,
                              const StoredSnapshot& next);

}  // namespace headrace
