#include "maintenance/compaction/evolved_compaction.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "maintenance/rewrite/blob_rewrite.h"
#include "maintenance/rewrite/column_rewrite.h"
#include "read/live_rows.h"

namespace headrace {
namespace {

// The schemas of the blob files of each column. Java wants a group's blob files to cover all of its
// rows, and Java 1 wants one schema for them, so only groups that agree in this are joined.
std::set<std::pair<std::vector<int32_t>, int64_t>> BlobSchemasOf(const FileGroup& group) {
  std::set<std::pair<std::vector<int32_t>, int64_t>> schemas;
  for (const FileGroup::File& file : group.files) {
    if (file.role == FileRole::kBlob) schemas.emplace(file.field_ids.value(), file.schema_id);
  }
  return schemas;
}

int64_t BytesBesideBlobs(const FileGroup& group) {
  int64_t size_bytes = 0;
  for (const FileGroup::File& file : group.files)
    size_bytes += file.role == FileRole::kBlob ? 0 : file.size_bytes;
  return size_bytes;
}

// How many of a group's normal and vector files lie over others.
int64_t CountUpperLayers(const FileGroup& group) {
  std::map<FileRole, int64_t> row_counts;
  for (const FileGroup::File& file : group.files)
    row_counts[file.role] += file.rows.end - file.rows.begin;
  return (row_counts[FileRole::kNormal] / group.row_count) - 1 +
         std::max<int64_t>((row_counts[FileRole::kVector] / group.row_count) - 1, 0);
}

class StretchCompaction {
 public:
  StretchCompaction(FileOutput& output, const std::vector<StoredGroup>& groups,
                    const CompactOptions& options)
      : output_(&output),
        context_(&output.context()),
        groups_(&groups),
        options_(&options),
        first_row_id_(groups[0].group.first_row_id.value()) {}

  Status Run() {
    int64_t file_count = 0;
    bool has_many_deleted = false;
    for (const StoredGroup& stored : *groups_) {
      ARROW_ASSIGN_OR_RAISE(const Bitmap of_group, DeletedRowsOf(context_->table(), stored.group));
      const PodVector<uint32_t> positions = of_group.Between(0, stored.group.row_count);
      for (const uint32_t position : positions.span()) deleted_.Add(row_count_ + position);
      row_count_ += stored.group.row_count;
      file_count += 1 + CountUpperLayers(stored.group);
      has_many_deleted |= context_->policy.HasManyDeletedRows(
          of_group.size(), stored.group.row_count, options_->only_if_due);
    }
    if (options_->only_if_due && !has_many_deleted &&
        file_count < context_->policy.min_small_file_count)
      return Status::OK();
    ARROW_RETURN_NOT_OK(CompactBlobs());
    return CompactColumns(/*must_rewrite=*/file_count > 1);
  }

 private:
  bool is_all_deleted() const { return deleted_.size() == row_count_; }

  void Remove(const EntryViews& entries) const {
    for (const ManifestEntry* entry : entries) output_->Remove(entry->file);
  }
  void Keep(const EntryViews& entries) const {
    for (const ManifestEntry* entry : entries) output_->Keep(entry->file);
  }

  Status CompactColumns(bool must_rewrite) {
    ARROW_ASSIGN_OR_RAISE(const auto rewrite, ColumnRewrite::Open(*output_, *groups_));
    ARROW_ASSIGN_OR_RAISE(const bool may_stay,
                          must_rewrite || is_all_deleted()
                              ? false
                              : rewrite->AreBlank((*groups_)[0].group, deleted_));
    if (may_stay) {
      Keep(rewrite->old_files());
      return Status::OK();
    }
    Remove(rewrite->old_files());
    if (options_->dry_run || is_all_deleted()) return Status::OK();
    rewrite->Begin();
    for (const StoredGroup& stored : *groups_) {
      const int64_t offset = stored.group.first_row_id.value() - first_row_id_;
      ARROW_RETURN_NOT_OK(
          rewrite->CursorOf(stored.group)
              .ForEachBatch({0, stored.group.row_count}, [&](const BatchPtr& rows, int64_t first) {
                return rewrite->Write(rewrite->Blanked(rows, offset + first, deleted_));
              }));
    }
    ARROW_ASSIGN_OR_RAISE(const DataFileMeta normal, rewrite->End(first_row_id_));
    output_->SetVector(normal, std::move(deleted_));
    return Status::OK();
  }

  // Each blob file by itself, with its rows counted from the start of the stretch.
  Status CompactBlobs() {
    std::map<int, std::vector<StoredGroup>> columns;
    for (const StoredGroup& stored : *groups_) {
      for (size_t i = 0; i < stored.entries.size(); ++i) {
        if (stored.group.files[i].role != FileRole::kBlob) continue;
        StoredGroup alone = stored.Only(i);
        const int64_t offset =
            std::exchange(alone.group.first_row_id, first_row_id_).value() - first_row_id_;
        headrace::Run& rows = alone.group.files[0].rows;
        rows = {rows.begin + offset, rows.end + offset};
        if (const auto column = ColumnOfBlobFile(context_->table(), alone.group.files[0]);
            column && !is_all_deleted()) {
          columns[*column].push_back(std::move(alone));
        } else {
          Remove(alone.entries);
        }
      }
    }
    for (auto& [column, files] : columns) {
      for (const StoredGroup& layers :
           context_->policy.compacts_blobs ? Joined(std::move(files)) : std::move(files))
        ARROW_RETURN_NOT_OK(CompactBlobFiles(layers, column));
    }
    return Status::OK();
  }

  // Puts files together that overlap, or that are small and follow each other.
  std::vector<StoredGroup> Joined(std::vector<StoredGroup> files) const {
    const auto file_of = [](const StoredGroup& alone) -> const FileGroup::File& {
      return alone.group.files[0];
    };
    std::ranges::sort(files, {},
                      [&](const StoredGroup& alone) { return file_of(alone).rows.begin; });
    std::vector<std::vector<const StoredGroup*>> sets;
    int64_t end = 0;
    bool ends_small = false;
    for (const StoredGroup& alone : files) {
      const FileGroup::File& file = file_of(alone);
      const bool is_small = 2 * file.size_bytes < context_->settings.options.target_blob_file_bytes;
      const bool joins =
          file.rows.begin < end || (file.rows.begin == end && ends_small && is_small);
      (joins ? sets.back() : sets.emplace_back()).push_back(&alone);
      end = std::max(end, file.rows.end);
      ends_small = is_small;
    }
    std::vector<StoredGroup> joined;
    for (std::vector<const StoredGroup*>& set : sets) {
      std::ranges::sort(set, std::greater(), [&](const StoredGroup* alone) {
        return file_of(*alone).max_sequence_number;
      });
      StoredGroup& layers = joined.emplace_back(StoredGroup{{.first_row_id = first_row_id_}, {}});
      for (const StoredGroup* alone : set) {
        layers.group.files.push_back(file_of(*alone));
        layers.entries.push_back(alone->entries[0]);
      }
    }
    return joined;
  }

  Status CompactBlobFiles(const StoredGroup& layers, int column) const {
    ARROW_ASSIGN_OR_RAISE(const auto rewrite,
                          BlobRewrite::Open(*output_, layers, column,
                                            /*is_partial=*/!context_->policy.compacts_blobs));
    ARROW_ASSIGN_OR_RAISE(const bool must_rewrite,
                          layers.entries.size() > 1 ? true : rewrite->HasBlobsOf(deleted_));
    must_rewrite ? Remove(layers.entries) : Keep(layers.entries);
    return must_rewrite && !options_->dry_run ? rewrite->Copy(rewrite->rows(), deleted_)
                                              : Status::OK();
  }

  FileOutput* output_;
  const CompactionContext* context_;
  const std::vector<StoredGroup>* groups_;
  const CompactOptions* options_;
  int64_t first_row_id_;
  int64_t row_count_ = 0;
  Bitmap deleted_;  // Counted from the start of the stretch.
};

}  // namespace

std::vector<std::vector<StoredGroup>> StretchesOfGroups(const CompactionContext& context,
                                                        const StoredBucket& bucket) {
  const RollingTargets& targets = context.settings.targets;
  const int64_t max_rows =
      std::min<int64_t>(targets.row_count, std::numeric_limits<int32_t>::max());
  std::vector<std::vector<StoredGroup>> stretches;
  const FileGroup* last_small = nullptr;
  int64_t size_bytes = 0;
  int64_t row_count = 0;
  for (const StoredGroup& stored : bucket.groups) {
    const FileGroup& group = stored.group;
    if (!group.first_row_id || group.Anchor() == nullptr) continue;
    const bool is_small = BytesBesideBlobs(group) < context.policy.small_file_bytes;
    const bool joins =
        is_small && last_small != nullptr && size_bytes < targets.size_bytes &&
        row_count + group.row_count <= max_rows &&
        last_small->first_row_id.value() + last_small->row_count == *group.first_row_id &&
        BlobSchemasOf(*last_small) == BlobSchemasOf(group);
    (joins ? stretches.back() : stretches.emplace_back()).push_back(stored);
    size_bytes = (joins ? size_bytes : 0) + BytesBesideBlobs(group);
    row_count = (joins ? row_count : 0) + group.row_count;
    last_small = is_small ? &group : nullptr;
  }
  return stretches;
}

Status CompactGroups(FileOutput& output, const std::vector<StoredGroup>& groups,
                     const CompactOptions& options) {
  return StretchCompaction(output, groups, options).Run();
}

}  // namespace headrace
