#include "commit/conflicts/new_files_check.h"

#include <cassert>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "commit/conflicts/later_snapshots.h"
#include "commit/conflicts/rebase_note.h"
#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

// To commit a file again would repeat its rows, and to abort it would destroy them. The deltas
// since the base show most commits of a file. All manifests are searched only if those deltas
// cannot be trusted, and the files have been out of this process's sight.
class NewFilesCheck final : public RequirementCheck {
 public:
  NewFilesCheck(const TableContext& table, const BucketChanges& changes, const FilesAreNew& known,
                const std::vector<std::string>& rebased_files = {})
      : table_(&table),
        may_be_committed_(known.may_be_committed),
        claimed_base_id_(known.claimed_base_id) {
    for (const BucketChange* change : changes) {
      for (const DataFileMeta* file : change->WrittenFiles()) {
        names_.insert(file->file_name);
        if (file->external_path) external_name_ = file->file_name;
      }
      if (change->deletion_vectors && may_be_committed_)
        index_names_.insert(change->deletion_vectors->file_name);
    }
    for (const std::string& name : rebased_files) names_.insert(name);
    if (known.committed_file) Found(*known.committed_file);
  }

  Status CheckChange() override { return verdict_; }

  Status CheckDelta(const SnapshotFile& snapshot,
                    const std::vector<ManifestEntry>& delta) override {
    LookAmongRebased(snapshot);
    LookAmong(delta);
    ARROW_RETURN_NOT_OK(LookAmongIndexes(snapshot));
    return verdict_;
  }

  // That a file exists and is in no snapshot proves it new only if an expiry would have deleted it,
  // and an expiry leaves the files on external paths.
  Status CheckGap(std::string_view reason, LatestState& latest) override {
    ARROW_RETURN_NOT_OK(CheckLatest(latest));
    ARROW_RETURN_NOT_OK(LookEverywhere(latest));
    ARROW_RETURN_NOT_OK(verdict_);
    if (!may_be_committed_ || external_name_.empty()) return Status::OK();
    return Error(
        ErrorKind::kCommitConflict,
        "the file {} on an external path may be committed already, since {}; keep snapshots "
        "for longer than a write takes",
        external_name_, reason);
  }

  Status CheckLatest(LatestState& latest) override {
    ARROW_RETURN_NOT_OK(LookBehindClaimedBase(latest.snapshot()));
    return verdict_;
  }

  Status CheckUnused(const BucketChanges& changes) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotFile> latest, table_->LatestSnapshot());
    if (latest) {
      ARROW_RETURN_NOT_OK(LookBehindClaimedBase(*latest));
      const auto look = [&](const SnapshotFile& snapshot, const auto& delta) {
        LookAmongRebased(snapshot);
        LookAmong(delta);
        return LookAmongIndexes(snapshot);
      };
      ARROW_ASSIGN_OR_RAISE(const auto gap,
                            LaterSnapshots(*table_, BasesOf(changes)).CatchUpTo(*latest, look));
      LatestState state(*table_, *latest);
      if (gap) ARROW_RETURN_NOT_OK(LookEverywhere(state));
    }
    // A branch keeps files through a rollback that leaves no other trace of their commit.
    ARROW_RETURN_NOT_OK(LookInTagsAndBranches());
    return verdict_;
  }

 private:
  void Found(std::string_view file_name) {
    verdict_ &= Error(ErrorKind::kInvalidState, "the file {} is committed already", file_name);
  }

  void LookAmong(const std::vector<ManifestEntry>& entries) {
    for (const ManifestEntry& entry : entries) {
      if (names_.contains(entry.file.file_name)) Found(entry.file.file_name);
    }
  }

  // A message that only marks rows as deleted has no data file to be known by.
  Status LookAmongIndexes(const SnapshotFile& snapshot) {
    if (index_names_.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto indexes, ReadIndexManifest(*table_, snapshot));
    for (const IndexEntry& index : indexes) {
      if (index_names_.contains(index.file_name)) Found(index.file_name);
    }
    return Status::OK();
  }

  void LookAmongRebased(const SnapshotFile& snapshot) {
    const std::vector<std::string> marks = RebaseMarksIn(snapshot);
    if (marks.empty()) return;
    if (names_by_mark_.empty()) {
      for (const std::string_view name : names_) names_by_mark_[RebaseMarkOf(name)] = name;
    }
    for (const std::string& mark : marks) {
      if (const auto found = names_by_mark_.find(mark); found != names_by_mark_.end())
        Found(found->second);
    }
  }

  // A caller who names too late a base must not get committed files added again, or deleted.
  Status LookBehindClaimedBase(const SnapshotFile& latest) {
    if (!claimed_base_id_) return Status::OK();
    if (*claimed_base_id_ > latest.id) {
      return Error(ErrorKind::kInvalidArgument,
                   "a commit message has the base snapshot {}, but the latest is {}",
                   *claimed_base_id_, latest.id);
    }
    ARROW_RETURN_NOT_OK(LookInSnapshotsOf(*table_));
    ARROW_RETURN_NOT_OK(LookInTagsAndBranches());
    claimed_base_id_.reset();
    return Status::OK();
  }

  Status LookEverywhere(LatestState& latest) {
    if (may_be_committed_) ARROW_RETURN_NOT_OK(LookInSnapshotsOf(*table_));
    ARROW_RETURN_NOT_OK(LookInTagsAndBranches());
    ARROW_ASSIGN_OR_RAISE(const auto* live, latest.LiveFiles());
    LookAmong(*live);
    return Status::OK();
  }

  Status LookInTagsAndBranches() {
    if (!may_be_committed_) return Status::OK();
    ARROW_RETURN_NOT_OK(LookInTagsOf(*table_));
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> names, table_->BranchNames());
    for (const std::string& name : names) {
      ARROW_ASSIGN_OR_RAISE(const auto branch, table_->OpenBranch(name));
      ARROW_RETURN_NOT_OK(LookInSnapshotsOf(*branch));
      ARROW_RETURN_NOT_OK(LookInTagsOf(*branch));
    }
    return Status::OK();
  }

  // A snapshot or tag that goes while it is read holds no file any more.
  Status LookInSnapshotsOf(const TableContext& branch) {
    ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, branch.store->SnapshotIds());
    for (size_t i = 0; i < ids.size() && verdict_.ok(); ++i) {
      const Status status = LookIn(branch.store->ReadSnapshot(ids[i]));
      if (!status.ok() && branch.store->HasSnapshot(ids[i]).ValueOr(true)) return status;
    }
    return Status::OK();
  }

  Status LookInTagsOf(const TableContext& branch) {
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> names, branch.store->TagNames());
    for (size_t i = 0; i < names.size() && verdict_.ok(); ++i) {
      const Status status = LookIn(branch.store->ReadTag(names[i]));
      if (status.ok()) continue;
      const Status again = branch.store->ReadTag(names[i]).status();
      if (again.ok() || KindOf(again) != ErrorKind::kTagNotFound) return status;
    }
    return Status::OK();
  }

  Status LookIn(const Result<SnapshotFile>& snapshot) {
    ARROW_RETURN_NOT_OK(snapshot);
    LookAmongRebased(*snapshot);
    ARROW_RETURN_NOT_OK(LookAmongIndexes(*snapshot));
    ARROW_ASSIGN_OR_RAISE(auto manifests, ReadManifestsOf(*table_, *snapshot));
    std::erase_if(manifests, [&](const ManifestFileMeta& manifest) {
      return manifests_read_.contains(manifest.file_name);
    });
    ARROW_ASSIGN_OR_RAISE(const auto entries, ReadEntries(*table_, manifests));
    for (const ManifestFileMeta& manifest : manifests) manifests_read_.insert(manifest.file_name);
    LookAmong(entries);
    return Status::OK();
  }

  const TableContext* table_;
  bool may_be_committed_;
  // Is reset once the history before it has been searched.
  std::optional<int64_t> claimed_base_id_;
  std::unordered_set<std::string_view> names_;
  std::unordered_set<std::string_view> index_names_;
  std::unordered_map<std::string, std::string_view> names_by_mark_;  // Empty until it is needed.
  // The name of one added file that is on an external path, if there is any.
  std::string_view external_name_;
  std::unordered_set<std::string> manifests_read_;
  Status verdict_;  // Becomes an error once a file has been found.
};

}  // namespace

CheckPtr MakeNewFilesCheck(const TableContext& table, const TableChange& change) {
  const auto required = change.RequirementsOfKind<FilesAreNew>();
  if (required.empty()) return nullptr;
  assert(required.size() == 1);
  return std::make_unique<NewFilesCheck>(table, change.buckets, *required[0], change.rebased_files);
}

Status CheckFilesAreUnused(const TableContext& table, const BucketChanges& changes,
                           const FilesAreNew& known) {
  return NewFilesCheck(table, changes, known).CheckUnused(changes);
}

}  // namespace headrace
