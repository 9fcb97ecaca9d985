#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/storage.h"
#include "metadata/stored_snapshot.h"

namespace headrace {

/// The `changelog/` directory of one branch: a file `changelog-<id>` for each long-lived changelog,
/// and the hints `EARLIEST` and `LATEST`, which only Java reads. MetadataStore states the
/// contracts.
class ChangelogDirectory {
 public:
  /// `storage` must outlive this.
  ChangelogDirectory(Storage& storage, const std::string& branch_path)
      : storage_(&storage), path_(branch_path + "/changelog") {}

  Result<std::vector<int64_t>> Ids() const;
  Result<SnapshotFile> Read(int64_t id) const;
  Status Keep(std::span<const StoredSnapshot> snapshots) const;
  Status Delete(std::span<const int64_t> ids) const;

 private:
  std::string PathOf(int64_t id) const;
  Status WriteHints() const;

  Storage* storage_;
  std::string path_;
};

}  // namespace headrace
