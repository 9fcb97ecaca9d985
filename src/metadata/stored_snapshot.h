// Tags, branches and long-lived changelogs hold copies of snapshots. A copy is made of the text,
// since another writer's snapshot may have members that SnapshotFile does not know.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "metadata/snapshot_file.h"

namespace headrace {

/// A snapshot together with its JSON.
struct StoredSnapshot : SnapshotFile {
  static StoredSnapshot Of(const SnapshotFile& snapshot) { return {snapshot, snapshot.ToJson()}; }
  static Result<StoredSnapshot> Read(Storage& storage, const std::string& path);

  /// The same snapshot, as if its commit had made no changelog.
  StoredSnapshot WithoutChangelog() const;
  /// The same snapshot, as if it had been committed at that time.
  StoredSnapshot WithTime(int64_t millis) const;

  std::string json;
};

struct TagLifetime {
  bool operator==(const TagLifetime&) const = default;

  /// When the tag was made, by the wall clock of whoever made it. Java records no time zone.
  int64_t created_wall_millis = 0;
  int64_t retained_millis = 0;
};

/// A tag. Its `json` is that of the snapshot alone.
struct TagFile : StoredSnapshot {
  /// A lifetime that is not spelt as Java spells it counts as none.
  static Result<TagFile> Read(Storage& storage, const std::string& path);
  std::string ToTagJson() const;

  std::optional<TagLifetime> lifetime = {};
};

}  // namespace headrace
