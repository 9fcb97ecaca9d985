#include "metadata/file_inventory.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "encoding/binary_row.h"
#include "metadata/manifest_reader.h"
#include "metadata/numbered_files.h"
#include "metadata/tag_store.h"

namespace headrace {
namespace {

// Such a file keeps a changelog, and some of its snapshot's files, beyond that snapshot.
Status CheckHasNoLastingChangelog(const TableContext& branch) {
  const std::string directory = branch.metadata_path + "/changelog";
  ARROW_ASSIGN_OR_RAISE(const auto ids, NumberedFiles(branch.storage(), directory, "changelog-"));
  if (ids.empty()) return Status::OK();
  return Error(ErrorKind::kUnsupported,
               "{}: changelogs that outlast their snapshots are not supported", directory);
}

}  // namespace

FileInventory::FileInventory(Branch table, InterruptCheck interrupt_check)
    : table_(std::move(table)), interrupt_check_(std::move(interrupt_check)) {}

Status FileInventory::Note(const Status& status) {
  if (status.IsCancelled()) return status;
  if (!status.ok()) faults_.push_back(status);
  return Poll(interrupt_check_);
}

Status FileInventory::AddSnapshots(std::span<const int64_t> ids) {
  return AddSnapshotsOf(table_, ids);
}

Status FileInventory::AddEverything() {
  const Result<std::vector<int64_t>> ids = SnapshotStore(*table_).Ids();
  ARROW_RETURN_NOT_OK(ids.ok() ? AddSnapshots(*ids) : Note(ids.status()));
  return AddTagsAndBranches();
}

Status FileInventory::AddTagsAndBranches() {
  constexpr std::string_view kPrefix = "branch-";
  ARROW_RETURN_NOT_OK(Note(AddTagsOf(table_)));
  const auto names = table_->storage().List(table_->path + "/branch");
  if (!names.ok()) return Note(names.status());
  for (const std::string& name : *names) {
    if (name.starts_with(kPrefix))
      ARROW_RETURN_NOT_OK(Note(AddBranch(name.substr(kPrefix.size()))));
  }
  return Status::OK();
}

Status FileInventory::AddBranch(const std::string& name) {
  ARROW_ASSIGN_OR_RAISE(const Branch branch, table_->OpenBranch(name));
  ARROW_ASSIGN_OR_RAISE(const auto ids, SnapshotStore(*branch).Ids());
  ARROW_RETURN_NOT_OK(AddSnapshotsOf(branch, ids));
  return AddTagsOf(branch);
}

Status FileInventory::AddSnapshotsOf(const Branch& branch, std::span<const int64_t> ids) {
  for (const int64_t id : ids) {
    const Result<SnapshotFile> snapshot = SnapshotStore(*branch).Read(id);
    const Status added = snapshot.ok() ? Add(branch, *snapshot) : snapshot.status();

    ARROW_RETURN_NOT_OK(Note(Annotate(added, Format("snapshot {}", id))));
  }
  return Status::OK();
}

Status FileInventory::AddTagsOf(const Branch& branch) {
  const TagStore tags(*branch);
  ARROW_ASSIGN_OR_RAISE(const auto names, tags.Names());
  for (const std::string& name : names) {
    const Result<SnapshotFile> tag = tags.Read(name);
    ARROW_RETURN_NOT_OK(Note(Annotate(tag.ok() ? Add(branch, *tag) : tag.status(), "tag " + name)));
  }
  return CheckHasNoLastingChangelog(*branch);
}

Status FileInventory::Add(const Branch& branch, const SnapshotFile& snapshot) {
  if (whole_snapshots_.contains(snapshot.delta_manifest_list.name)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(auto manifests, AddList(snapshot.base_manifest_list));
  ARROW_ASSIGN_OR_RAISE(const auto delta, AddList(snapshot.delta_manifest_list));
  // Ids do not tell what a snapshot builds on, since Java can splice in those of a branch.
  const bool is_base_known =
      std::ranges::equal(manifests, last_manifests_, {}, &ManifestFileMeta::file_name);
  manifests.insert(manifests.end(), delta.begin(), delta.end());
  ARROW_RETURN_NOT_OK(AddDataFiles(branch, is_base_known ? delta : manifests));
  last_manifests_.resize(manifests.size());
  std::ranges::transform(manifests, last_manifests_.begin(), &ManifestFileMeta::file_name);
  ARROW_RETURN_NOT_OK(AddIndexes(branch, snapshot));
  if (snapshot.statistics) files_[Format("{}/statistics/{}", table_->path, *snapshot.statistics)];

  // Java's expiry spares no changelog for a tag, nor for the branch that was made from it.
  if (const std::optional<FileReference>& list = snapshot.changelog_manifest_list) {
    ARROW_ASSIGN_OR_RAISE(const bool is_own, SnapshotStore(*table_).Exists(snapshot.id));
    ARROW_ASSIGN_OR_RAISE(const auto size,
                          table_->storage().FileSize(table_->ManifestPath(list->name)));
    if (size || (is_own && branch == table_)) {
      ARROW_ASSIGN_OR_RAISE(const auto changelog, AddList(*list));
      ARROW_RETURN_NOT_OK(AddDataFiles(branch, changelog));
    }
  }
  whole_snapshots_.insert(snapshot.delta_manifest_list.name);
  return Status::OK();
}

Result<std::vector<ManifestFileMeta>> FileInventory::AddList(const FileReference& list) {
  ARROW_ASSIGN_OR_RAISE(auto manifests, ReadManifestList(*table_, list));
  files_[table_->ManifestPath(list.name)] = {list.size_bytes};
  for (const ManifestFileMeta& manifest : manifests) {
    files_[table_->ManifestPath(manifest.file_name)] = {manifest.file_size_bytes};
    for (const std::string& name : manifest.extra_files.value_or(std::vector<std::string>()))
      files_[table_->ManifestPath(name)];
  }
  return manifests;
}

Status FileInventory::AddDataFiles(const Branch& branch,
                                   const std::vector<ManifestFileMeta>& manifests) {
  ARROW_ASSIGN_OR_RAISE(auto entries, ReadEntries(*branch, manifests));
  for (const ManifestEntry& entry : LiveEntriesAmong(std::move(entries))) {
    const DataFileMeta& file = entry.file;
    ARROW_ASSIGN_OR_RAISE(const List partition,
                          DeserializeRow(branch->partitions.key().fields, entry.partition_row));
    const std::string path = file.external_path.value_or(
        branch->BucketDirectory(partition, entry.bucket) + "/" + file.file_name);
    files_[path] = {file.file_size_bytes,
                    Content{branch, file.schema_id, file.row_count, file.write_columns}};
    for (const std::string& name : file.extra_files) files_[ParentOf(path) + "/" + name];
  }
  return Status::OK();
}

Status FileInventory::AddIndexes(const Branch& branch, const SnapshotFile& snapshot) {
  if (!snapshot.index_manifest || files_.contains(table_->ManifestPath(*snapshot.index_manifest)))
    return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto indexes, ReadIndexManifest(*branch, snapshot));
  for (const IndexEntry& index : indexes) {
    ARROW_ASSIGN_OR_RAISE(const List partition,
                          DeserializeRow(branch->partitions.key().fields, index.partition_row));
    files_[branch->IndexPath(partition, index)] = {index.file_size_bytes};
  }
  files_[table_->ManifestPath(*snapshot.index_manifest)];
  return Status::OK();
}

std::set<std::string_view> FileInventory::Names() const {
  std::set<std::string_view> names;
  for (const auto& [path, file] : files_) names.insert(FileNameOf(path));
  return names;
}

}  // namespace headrace
