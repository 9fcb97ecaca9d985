#include "maintenance/file_inventory.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "encoding/binary_row.h"
#include "metadata/file_names.h"
#include "metadata/manifest_reader.h"
#include "metadata/pack_list.h"
#include "metadata/stored_paths.h"
#include "schema/placement.h"

namespace headrace {
namespace {

bool IsGone(const Result<SnapshotFile>& read) {
  return !read.ok() && (KindOf(read.status()) == ErrorKind::kSnapshotNotFound ||
                        KindOf(read.status()) == ErrorKind::kTagNotFound);
}

Result<std::string> PathOfEntry(const TableContext& branch, const ManifestEntry& entry) {
  ARROW_ASSIGN_OR_RAISE(const List partition,
                        DeserializeRow(branch.partitions.key().fields, entry.partition_row));
  return entry.file.external_path.value_or(branch.BucketDirectory(partition, entry.bucket) + "/" +
                                           entry.file.file_name);
}

}  // namespace

FileInventory::FileInventory(TablePtr table, InterruptCheck interrupt_check)
    : table_(std::move(table)), interrupt_check_(std::move(interrupt_check)) {}

Status FileInventory::Note(const Status& status) {
  if (status.IsCancelled()) return status;
  if (!status.ok()) faults_.push_back(status);
  return Poll(interrupt_check_);
}

Status FileInventory::AddSnapshots(std::span<const int64_t> ids) {
  for (const int64_t id : ids) ARROW_RETURN_NOT_OK(AddSnapshotOf(table_, id));
  return Status::OK();
}

Status FileInventory::AddChangelogs(std::span<const int64_t> ids) {
  for (const int64_t id : ids) ARROW_RETURN_NOT_OK(AddLastingChangelogOf(table_, id));
  return Status::OK();
}

Status FileInventory::AddTags(std::span<const std::string> names) {
  for (const std::string& name : names) ARROW_RETURN_NOT_OK(AddTagOf(table_, name));
  return Status::OK();
}

Status FileInventory::AddChangesOf(const SnapshotFile& snapshot) {
  const Status added = AddChanges(table_, snapshot);
  if (!added.ok() && IsGone(table_->store->ReadSnapshot(snapshot.id))) return Status::OK();
  return Note(Annotate(added, Format("snapshot {}", snapshot.id)));
}

// A snapshot can move while we look: to a tag of another name, by a rollback from a tag to the
// history, or by a fast-forward from one branch to another. It is copied before its source goes. So
// if no tag or branch has gone during a pass, the pass has missed nothing.
Status FileInventory::AddAllBut(const Omissions& omissions) {
  constexpr int kMaxPasses = 20;
  const size_t earlier_fault_count = faults_.size();
  Result<std::set<std::string>> before = NamesOfTagsAndBranches();
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    faults_.resize(earlier_fault_count);
    branches_.clear();
    ARROW_RETURN_NOT_OK(Note(AddWholeBranch(table_, omissions)));
    const auto names = table_->BranchNames();
    if (!names.ok()) return Note(names.status());
    for (const std::string& name : *names) ARROW_RETURN_NOT_OK(Note(AddOtherBranch(name)));

    Result<std::set<std::string>> after = NamesOfTagsAndBranches();
    if (!before.ok() || !after.ok()) return Note(before.status() & after.status());
    if (std::ranges::includes(*after, *before)) return Status::OK();
    before = std::move(after);
  }
  return Note(
      Error(ErrorKind::kCommitConflict, "the tags and branches of {} keep changing", table_->path));
}

Result<std::set<std::string>> FileInventory::NamesOfTagsAndBranches() const {
  ARROW_ASSIGN_OR_RAISE(std::vector<std::string> branches, table_->BranchNames());
  branches.push_back(table_->branch);
  std::set<std::string> names(branches.begin(), branches.end());
  for (const std::string& branch : branches) {
    ARROW_ASSIGN_OR_RAISE(const auto tags, table_->catalog->StoreOf(*table_, branch)->TagNames());
    for (const std::string& tag : tags) names.insert(Format("{}/{}", branch, tag));
  }
  return names;
}

Status FileInventory::AddOtherBranch(const std::string& name) {
  ARROW_ASSIGN_OR_RAISE(const TablePtr branch, table_->OpenBranch(name));
  branches_[name] = branch;
  return AddWholeBranch(branch, Omissions());
}

// Tags and changelogs are made from snapshots before those expire, so they are read last.
Status FileInventory::AddWholeBranch(const TablePtr& branch, const Omissions& omissions) {
  ARROW_RETURN_NOT_OK(Note(AddHistoryOf(branch, omissions.first_snapshot_id)));
  ARROW_ASSIGN_OR_RAISE(const auto names, branch->store->TagNames());
  for (const std::string& name : names) {
    if (std::ranges::count(omissions.tags, name) == 0) ARROW_RETURN_NOT_OK(AddTagOf(branch, name));
  }
  ARROW_ASSIGN_OR_RAISE(const auto ids, branch->store->ChangelogIds());
  for (const int64_t id : ids) {
    if (!std::ranges::binary_search(omissions.changelogs, id))
      ARROW_RETURN_NOT_OK(AddLastingChangelogOf(branch, id));
  }
  return Status::OK();
}

// Later snapshots need only new files and those of the last one that is listed. So if that one has
// expired before it could be read, the snapshots are listed again.
Status FileInventory::AddHistoryOf(const TablePtr& branch, int64_t first_id) {
  ARROW_RETURN_NOT_OK(Note(branch->store->CheckHistory()));
  for (std::vector<int64_t> tried;;) {
    ARROW_ASSIGN_OR_RAISE(std::vector<int64_t> ids, branch->store->SnapshotIds());
    if (ids == tried) {
      return ids.empty() ? Status::OK() : branch->store->ReadSnapshot(ids.back()).status();
    }
    bool has_last = true;
    for (const int64_t id : ids) {
      // After a rollback, the last may be below `first_id`.
      if (id < first_id && id != ids.back()) continue;
      ARROW_ASSIGN_OR_RAISE(has_last, AddSnapshotOf(branch, id));
    }
    if (has_last) return Status::OK();
    tried = std::move(ids);
  }
}

Result<bool> FileInventory::AddSnapshotOf(const TablePtr& branch, int64_t id) {
  const Result<SnapshotFile> snapshot = branch->store->ReadSnapshot(id);
  const Status added = snapshot.ok() ? Add(branch, *snapshot) : snapshot.status();
  if (!added.ok() && IsGone(branch->store->ReadSnapshot(id))) return false;
  ARROW_RETURN_NOT_OK(Note(Annotate(added, Format("snapshot {}", id))));
  return true;
}

Status FileInventory::AddTagOf(const TablePtr& branch, const std::string& name) {
  const Result<SnapshotFile> tag = branch->store->ReadTag(name);
  const Status added = tag.ok() ? Add(branch, *tag) : tag.status();
  if (!added.ok() && IsGone(branch->store->ReadTag(name))) {
    // A store may list a name with an odd character as another, and then the tag is still there.
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> names, branch->store->TagNames());
    if (std::ranges::count(names, name) == 0) return Status::OK();
    return Note(Error(ErrorKind::kStorage, "{}: the tag {} is listed, but cannot be read",
                      branch->branch_directory(), Quote(name)));
  }
  return Note(Annotate(added, "tag " + name));
}

Status FileInventory::AddLastingChangelogOf(const TablePtr& branch, int64_t id) {
  const Result<SnapshotFile> changelog = branch->store->ReadChangelog(id);
  const Status added = changelog.ok() ? AddChanges(branch, *changelog) : changelog.status();
  if (!added.ok() && IsGone(branch->store->ReadChangelog(id))) return Status::OK();
  return Note(Annotate(added, Format("changelog {}", id)));
}

// Without a producer of changelogs, the changes of a commit are the data files that its delta
// names. Java keeps those, but for the ones that a compaction wrote.
Status FileInventory::AddChanges(const TablePtr& branch, const SnapshotFile& snapshot) {
  const FileReference& delta = snapshot.delta_manifest_list;
  if (whole_changes_.contains(delta.name)) return Status::OK();
  if (snapshot.changelog_manifest_list) {
    ARROW_RETURN_NOT_OK(AddChangelog(branch, *snapshot.changelog_manifest_list));
  } else if (branch->options.changelog_producer == ChangelogProducer::kNone) {
    ARROW_ASSIGN_OR_RAISE(const auto size_bytes,
                          table_->storage().FileSize(table_->ManifestPath(delta.name)));
    if (!size_bytes) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto manifests, AddList(branch, delta));
    ARROW_ASSIGN_OR_RAISE(const auto entries, ReadEntries(*branch, manifests));
    for (const ManifestEntry& entry : entries) {
      if (entry.file.file_source == kCompactedFileSource) continue;
      ARROW_ASSIGN_OR_RAISE(const std::string path, PathOfEntry(*branch, entry));
      files_.try_emplace(
          path, File{.content = Unchecked(), .is_external = entry.file.external_path.has_value()});
      // What the commit removed may have expired before changelogs were kept.
      if (entry.kind == ManifestEntry::kAdd)
        ARROW_RETURN_NOT_OK(AddExtraFiles(*branch, entry.file, path));
    }
  }
  whole_changes_.insert(delta.name);
  return Status::OK();
}

Status FileInventory::Add(const TablePtr& branch, const SnapshotFile& snapshot) {
  AddProperties(snapshot);
  if (whole_snapshots_.contains(snapshot.delta_manifest_list.name)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(auto manifests, AddList(branch, snapshot.base_manifest_list));
  ARROW_ASSIGN_OR_RAISE(const auto delta, AddList(branch, snapshot.delta_manifest_list));
  // Ids do not tell what a snapshot builds on, since Java can splice in those of a branch.
  const bool is_base_known =
      std::ranges::equal(manifests, last_manifests_, {}, &ManifestFileMeta::file_name);
  manifests.insert(manifests.end(), delta.begin(), delta.end());
  ARROW_RETURN_NOT_OK(
      AddDataFiles(branch, is_base_known ? delta : manifests, /*are_changelogs=*/false));
  last_manifests_.resize(manifests.size());
  std::ranges::transform(manifests, last_manifests_.begin(), &ManifestFileMeta::file_name);
  ARROW_RETURN_NOT_OK(AddIndexes(branch, snapshot));
  if (snapshot.statistics) files_[Format("{}/statistics/{}", table_->path, *snapshot.statistics)];

  // Java's expiry spares no changelog for a tag, nor for the branch that was made from it.
  if (const std::optional<FileReference>& list = snapshot.changelog_manifest_list) {
    ARROW_ASSIGN_OR_RAISE(const bool is_own, table_->store->HasSnapshot(snapshot.id));
    ARROW_ASSIGN_OR_RAISE(const auto size,
                          table_->storage().FileSize(table_->ManifestPath(list->name)));
    if (size || (is_own && branch == table_ && branch->branch == kMainBranch))
      ARROW_RETURN_NOT_OK(AddChangelog(branch, *list));
  }
  whole_snapshots_.insert(snapshot.delta_manifest_list.name);
  return Status::OK();
}

// Any property may name a file, by itself or in a path, a list or JSON.
void FileInventory::AddProperties(const SnapshotFile& snapshot) {
  const auto is_separator = [](char c) {
    return std::string_view(",;:\"[]{} \n").find(c) != std::string_view::npos;
  };
  for (auto [key, value] : snapshot.properties) {
    if (key == "row-id-reassign.plan" && IsFileName(value))
      files_.try_emplace(table_->ManifestPath(value), File{.content = Unchecked()});
    property_words_.emplace(FileNameOf(value));
    std::ranges::replace_if(value, is_separator, '/');
    for (std::string& word : SplitText(value, '/')) property_words_.insert(std::move(word));
  }
}

Result<std::vector<ManifestFileMeta>> FileInventory::AddList(const TablePtr& branch,
                                                             const FileReference& list) {
  ARROW_ASSIGN_OR_RAISE(auto manifests, ReadManifestList(*table_, list));
  files_[table_->ManifestPath(list.name)] = {list.size_bytes};
  for (const ManifestFileMeta& manifest : manifests) {
    files_[table_->ManifestPath(manifest.file_name)] = {manifest.file_size_bytes, branch, manifest};
    for (const std::string& name : manifest.extra_files.value_or(std::vector<std::string>()))
      files_[table_->ManifestPath(name)];
  }
  return manifests;
}

Status FileInventory::AddChangelog(const TablePtr& branch, const FileReference& list) {
  ARROW_ASSIGN_OR_RAISE(const auto manifests, AddList(branch, list));
  return AddDataFiles(branch, manifests, /*are_changelogs=*/true);
}

Status FileInventory::AddDataFiles(const TablePtr& branch,
                                   const std::vector<ManifestFileMeta>& manifests,
                                   bool are_changelogs) {
  ARROW_ASSIGN_OR_RAISE(auto entries, ReadEntries(*branch, manifests));
  for (ManifestEntry& entry : LiveEntriesAmong(std::move(entries))) {
    const DataFileMeta& meta = entry.file;
    ARROW_ASSIGN_OR_RAISE(const std::string path, PathOfEntry(*branch, entry));
    const bool is_external = meta.external_path.has_value();
    ARROW_RETURN_NOT_OK(AddExtraFiles(*branch, meta, path));

    if (const auto part = are_changelogs ? CompactedChangelog::At(path) : std::nullopt) {
      File& file = files_[part->file_path];
      const auto* known = std::get_if<JoinedChangelogs>(&file.content);
      const int64_t end = std::max(known != nullptr ? known->end_offset : 0, part->end_offset);
      file = {std::nullopt, branch, JoinedChangelogs{end}, is_external};
    } else if (are_changelogs) {
      files_[path] = {meta.file_size_bytes, branch, Changelog{std::move(entry)}, is_external};
    } else {
      files_[path] = {meta.file_size_bytes, branch, std::move(entry), is_external};
    }
  }
  return Status::OK();
}

Status FileInventory::AddExtraFiles(const TableContext& branch, const DataFileMeta& file,
                                    const std::string& path) {
  bool lists_packs = false;
  for (const std::string& name : file.extra_files) {
    const std::string extra_path = ParentOf(path) + "/" + name;
    lists_packs |= name.ends_with(".blobref");
    if (name.ends_with(".blobref") && !files_.contains(extra_path)) {
      ARROW_ASSIGN_OR_RAISE(const std::string location, ResolveStoredPath(branch, extra_path));
      ARROW_ASSIGN_OR_RAISE(const auto packs, ReadPackList(branch.storage(), location));
      for (const std::string& pack : packs) files_.try_emplace(pack, File{.content = Unchecked()});
    }
    files_[extra_path].is_external = file.external_path.has_value();
  }
  if (lists_packs || !branch.has_primary_key()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const bool may_use_packs, HasPackedColumns(branch, file.schema_id));
  if (may_use_packs) file_without_pack_list_ = path;
  return Status::OK();
}

Result<bool> FileInventory::HasPackedColumns(const TableContext& branch, int64_t schema_id) {
  const std::pair key(branch.branch, schema_id);
  if (!has_packed_columns_.contains(key)) {
    ARROW_ASSIGN_OR_RAISE(const TableSchema schema, branch.store->ReadSchema(schema_id));
    const SidecarOptions sidecars = TableOptions::Parse(schema).sidecars;
    has_packed_columns_[key] = std::ranges::any_of(schema.fields, [&](const DataField& field) {
      return PlacementOf(field, sidecars) == Placement::kPack;
    });
  }
  return has_packed_columns_.at(key);
}

Status FileInventory::AddIndexes(const TablePtr& branch, const SnapshotFile& snapshot) {
  if (!snapshot.index_manifest || files_.contains(table_->ManifestPath(*snapshot.index_manifest)))
    return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto indexes, ReadIndexManifest(*branch, snapshot));
  for (const IndexEntry& index : indexes) {
    ARROW_ASSIGN_OR_RAISE(const List partition,
                          DeserializeRow(branch->partitions.key().fields, index.partition_row));
    files_[branch->IndexPath(partition, index)] = {index.file_size_bytes, branch, index,
                                                   index.external_path.has_value()};
  }
  files_[table_->ManifestPath(*snapshot.index_manifest)];
  return Status::OK();
}

std::set<std::string_view> FileInventory::Names() const {
  std::set<std::string_view> names(property_words_.begin(), property_words_.end());
  for (const auto& [path, file] : files_) names.insert(FileNameOf(path));
  return names;
}

}  // namespace headrace
