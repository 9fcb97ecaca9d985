#include "commit/conflicts/files_check.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "metadata/manifest_reader.h"
#include "metadata/partition_files.h"

namespace headrace {
namespace {

// What the changes of one commit rely on in one bucket.
struct ReliedFiles {
  const BucketChange* any_change = nullptr;
  std::set<std::string_view> data_files = {};
  std::set<std::string> removed_identities = {};
  std::set<std::string_view> index_files = {};
  bool replaces_every_index = false;  // Java keeps the vectors of such a bucket in one file.
};

Run RowIdsOf(const DataFileMeta& file) {
  return file.first_row_id ? Run{*file.first_row_id, *file.first_row_id + file.row_count} : Run();
}

// It goes by the live files alone, so it needs none of the snapshots in between.
class FilesCheck final : public RequirementCheck {
 public:
  FilesCheck(const TableContext& table, const TableChange& change)
      : table_(&table), change_(&change) {}

  // Each of two changes of the same file would undo the other.
  Status CheckChange() override {
    for (const FilesAreAsRead* required : change_->RequirementsOfKind<FilesAreAsRead>()) {
      if (!Add(*required->change)) return OwnConflict(*required->change);
    }
    for (const RowsAreUntouched* update : change_->RequirementsOfKind<RowsAreUntouched>()) {
      const auto removes_its_rows = [&](const DataFileMeta& file) {
        const Run ids = RowIdsOf(file);
        return ids.begin < update->row_ids.end && update->row_ids.begin < ids.end;
      };
      for (const BucketChange* other : change_->buckets) {
        if (std::ranges::any_of(other->removed, removes_its_rows)) return OwnConflict(*other);
      }
    }
    return Status::OK();
  }

  Status CheckLatest(LatestState& latest) override {
    const auto is_current = [&](const FilesAreAsRead* required) {
      return required->change->base == SnapshotRef::Of(latest.snapshot());
    };
    if (std::ranges::all_of(change_->RequirementsOfKind<FilesAreAsRead>(), is_current))
      return Status::OK();
    std::set<std::string> partitions;
    for (const auto& [key, relied] : buckets_) partitions.emplace(key.first);
    ARROW_ASSIGN_OR_RAISE(const auto live,
                          ReadLiveEntriesOf(*table_, latest.snapshot(), partitions));
    ARROW_ASSIGN_OR_RAISE(const auto indexes, ReadIndexManifest(*table_, latest.snapshot()));
    std::map<BucketKey, EntryViews> files;
    for (const ManifestEntry& entry : live)
      files[{entry.partition_row, entry.bucket}].push_back(&entry);
    std::map<BucketKey, std::vector<const IndexEntry*>> vectors;
    for (const IndexEntry& index : indexes) {
      if (index.type == kDeletionVectorIndex)
        vectors[{index.partition_row, index.bucket}].push_back(&index);
    }
    for (const auto& [key, relied] : buckets_) {
      if (AreLive(relied, files[key]) && HaveNoNewValues(relied, files[key]) &&
          HaveKnownVectors(relied, vectors[key]))
        continue;
      return BucketConflict(*relied.any_change, RivalIn(latest.snapshot()) + " or one before it",
                            "make the change again");
    }
    return Status::OK();
  }

 private:
  // Returns false if another change of the commit relies on the same.
  bool Add(const BucketChange& change) {
    ReliedFiles& relied = buckets_[change.bucket.key()];
    relied.any_change = &change;
    bool is_alone = true;
    for (const DataFileMeta& file : change.removed) {
      is_alone &= relied.data_files.insert(file.file_name).second;
      relied.removed_identities.insert(change.EntryOf(ManifestEntry::kAdd, file).Identity());
    }
    for (const std::string& name : change.read_files)
      is_alone &= relied.data_files.insert(name).second;
    for (const IndexEntry& index : change.known_deletion_vectors)
      is_alone &= relied.index_files.insert(index.file_name).second;
    if (change.deletion_vectors && table_->options.bucket_mode != BucketMode::kUnaware)
      is_alone &= !std::exchange(relied.replaces_every_index, true);
    return is_alone;
  }

  // A file that has only moved to another level cannot be removed by its old identity.
  static bool AreLive(const ReliedFiles& relied, const EntryViews& files) {
    size_t live_count = 0;
    size_t removable_count = 0;
    for (const ManifestEntry* entry : files) {
      if (!relied.data_files.contains(entry->file.file_name)) continue;
      ++live_count;
      removable_count += relied.removed_identities.count(entry->Identity());
    }
    return live_count == relied.data_files.size() &&
           removable_count == relied.removed_identities.size();
  }

  static bool HaveNoNewValues(const ReliedFiles& relied, const EntryViews& files) {
    const auto is_known = [&](const ManifestEntry* entry) {
      return relied.data_files.contains(entry->file.file_name);
    };
    std::map<int64_t, int64_t> begins_by_end;
    for (const ManifestEntry* entry : files) {
      const Run ids = RowIdsOf(entry->file);
      if (is_known(entry) && RoleOfFile(entry->file.file_name) == FileRole::kNormal)
        begins_by_end[ids.end] = ids.begin;
    }
    return std::ranges::all_of(files, [&](const ManifestEntry* entry) {
      const Run ids = RowIdsOf(entry->file);
      const auto range = begins_by_end.upper_bound(ids.begin);
      return is_known(entry) || range == begins_by_end.end() || range->second >= ids.end;
    });
  }

  static bool HaveKnownVectors(const ReliedFiles& relied,
                               const std::vector<const IndexEntry*>& indexes) {
    const auto is_of_our_file = [&](const std::optional<DeletionRange>& range) {
      return range && relied.data_files.contains(range->data_file_name);
    };
    size_t known_count = 0;
    for (const IndexEntry* index : indexes) {
      if (relied.index_files.contains(index->file_name)) {
        ++known_count;
      } else if (relied.replaces_every_index ||
                 (index->deletion_ranges &&
                  std::ranges::any_of(*index->deletion_ranges, is_of_our_file))) {
        return false;
      }
    }
    return known_count == relied.index_files.size();
  }

  const TableContext* table_;
  const TableChange* change_;
  std::map<BucketKey, ReliedFiles> buckets_;
};

}  // namespace

CheckPtr MakeFilesCheck(const TableContext& table, const TableChange& change) {
  if (change.RequirementsOfKind<FilesAreAsRead>().empty()) return nullptr;
  return std::make_unique<FilesCheck>(table, change);
}

}  // namespace headrace
