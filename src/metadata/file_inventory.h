#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "metadata/manifest.h"
#include "metadata/snapshot_store.h"

namespace headrace {

/// The files that some snapshots and tags need. What cannot be read is noted and passed over, so
/// the inventory is whole only if it has no faults.
class FileInventory {
 public:
  using Branch = std::shared_ptr<const TableContext>;

  /// What a manifest says is in a data or changelog file.
  struct Content {
    Branch branch;
    int64_t schema_id;
    int64_t row_count;
    std::optional<std::vector<std::string>> write_columns;
  };

  struct File {
    std::optional<int64_t> size_bytes = {};
    std::optional<Content> content = {};
  };

  FileInventory(Branch table, InterruptCheck interrupt_check);

  /// These fail only if they are interrupted. Ids ascend.
  Status AddSnapshots(std::span<const int64_t> ids);
  /// Another call adds those that have come since.
  Status AddTagsAndBranches();
  Status AddEverything();

  /// By path, as the metadata spells it.
  const std::map<std::string, File>& files() const { return files_; }
  const std::vector<Status>& faults() const { return faults_; }

  /// One file has many paths, through links and moved tables, so deleting goes by name.
  std::set<std::string_view> Names() const;

 private:
  Status Note(const Status& status);
  Status AddSnapshotsOf(const Branch& branch, std::span<const int64_t> ids);
  Status AddTagsOf(const Branch& branch);
  Status AddBranch(const std::string& name);
  Status Add(const Branch& branch, const SnapshotFile& snapshot);
  Result<std::vector<ManifestFileMeta>> AddList(const FileReference& list);
  Status AddDataFiles(const Branch& branch, const std::vector<ManifestFileMeta>& manifests);
  Status AddIndexes(const Branch& branch, const SnapshotFile& snapshot);

  Branch table_;
  InterruptCheck interrupt_check_;
  std::map<std::string, File> files_;
  std::set<std::string> whole_snapshots_;    // By their delta lists, which a tag shares.
  std::vector<std::string> last_manifests_;  // Of the snapshot that was added last.
  std::vector<Status> faults_;
};

}  // namespace headrace
