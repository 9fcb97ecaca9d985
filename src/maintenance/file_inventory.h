#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "metadata/index_manifest.h"
#include "metadata/manifest.h"
#include "metadata/table_context.h"

namespace headrace {

/// The files that some snapshots and tags need. What cannot be read is noted and passed over, so
/// the inventory is whole only if it has no faults. A snapshot or tag that is deleted while it is
/// being read is no fault.
class FileInventory {
 public:
  struct Changelog {
    ManifestEntry entry;
  };

  /// A part of the file is a changelog that Flink has compacted, and ends at this offset.
  struct JoinedChangelogs {
    int64_t end_offset = 0;
  };

  /// The file must not be deleted, but it may be missing, or not be where the metadata says.
  struct Unchecked {};

  struct File {
    std::optional<int64_t> size_bytes = {};
    TablePtr branch = {};
    /// What the metadata says that the file holds.
    std::variant<std::monostate, ManifestFileMeta, ManifestEntry, Changelog, JoinedChangelogs,
                 IndexEntry, Unchecked>
        content = {};
    bool is_external = false;
  };

  /// The parts of the table's own branch that are about to expire.
  struct Omissions {
    int64_t first_snapshot_id = 0;  ///< Earlier snapshots are left out.
    std::vector<int64_t> changelogs = {};
    std::vector<std::string> tags = {};
  };

  FileInventory(TablePtr table, InterruptCheck interrupt_check);

  /// These fail only if they are interrupted. Ids ascend. Another call adds what has come since.
  Status AddSnapshots(std::span<const int64_t> ids);
  Status AddChangelogs(std::span<const int64_t> ids);
  Status AddTags(std::span<const std::string> names);
  /// Adds what the snapshot will need as a long-lived changelog.
  Status AddChangesOf(const SnapshotFile& snapshot);
  /// The snapshots, changelogs and tags of every branch.
  Status AddAllBut(const Omissions& omissions);
  Status AddEverything() { return AddAllBut(Omissions()); }

  /// By path, as the metadata spells it.
  const std::map<std::string, File>& files() const { return files_; }
  const std::vector<Status>& faults() const { return faults_; }

  /// The branches other than the main one, by name.
  const std::map<std::string, TablePtr>& branches() const { return branches_; }

  /// A data file that may point into packs of blobs and does not list them, if one was met.
  const std::optional<std::string>& file_without_pack_list() const {
    return file_without_pack_list_;
  }

  /// The names of the files, and every word of a snapshot's properties, which may name more. One
  /// file has many paths, through links and moved tables, so deleting goes by name.
  std::set<std::string_view> Names() const;

 private:
  Status Note(const Status& status);
  Status AddHistoryOf(const TablePtr& branch, int64_t first_id);
  /// Returns whether the snapshot was still there.
  Result<bool> AddSnapshotOf(const TablePtr& branch, int64_t id);
  Status AddTagOf(const TablePtr& branch, const std::string& name);
  Status AddLastingChangelogOf(const TablePtr& branch, int64_t id);
  Status AddChanges(const TablePtr& branch, const SnapshotFile& snapshot);
  Status AddWholeBranch(const TablePtr& branch, const Omissions& omissions);
  Status AddOtherBranch(const std::string& name);
  Result<std::set<std::string>> NamesOfTagsAndBranches() const;
  Status Add(const TablePtr& branch, const SnapshotFile& snapshot);
  void AddProperties(const SnapshotFile& snapshot);
  Result<std::vector<ManifestFileMeta>> AddList(const TablePtr& branch, const FileReference& list);
  Status AddChangelog(const TablePtr& branch, const FileReference& list);
  Status AddDataFiles(const TablePtr& branch, const std::vector<ManifestFileMeta>& manifests,
                      bool are_changelogs);
  Status AddExtraFiles(const TableContext& branch, const DataFileMeta& file,
                       const std::string& path);
  Result<bool> HasPackedColumns(const TableContext& branch, int64_t schema_id);
  Status AddIndexes(const TablePtr& branch, const SnapshotFile& snapshot);

  TablePtr table_;
  InterruptCheck interrupt_check_;
  std::map<std::string, File> files_;
  std::set<std::string> property_words_;
  std::map<std::string, TablePtr> branches_;
  std::optional<std::string> file_without_pack_list_;
  std::map<std::pair<std::string, int64_t>, bool> has_packed_columns_;  // By branch and schema.
  // The snapshots that were added whole, by their delta lists, which a tag shares.
  std::set<std::string> whole_snapshots_;
  std::set<std::string> whole_changes_;      // The same for long-lived changelogs.
  std::vector<std::string> last_manifests_;  // The manifests of the snapshot that was added last.
  std::vector<Status> faults_;
};

}  // namespace headrace
