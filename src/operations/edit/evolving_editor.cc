#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "maintenance/rewrite/cut_rows.h"
#include "operations/edit/editor.h"
#include "operations/edit/position_scan.h"

namespace headrace {
namespace {

// Each run of rows between two deleted ones becomes a file of its own.
constexpr int64_t kMaxCutsOfGroup = 1000;

class EvolvingEditor final : public Editor {
 public:
  EvolvingEditor(const EditorScope& scope, const UpdatePlan* plan)
      : scope_(scope), plan_(plan), output_(scope.context->files, scope.bucket->bucket) {}

  Status Open() { return PositionScan::Open(scope_, output_.scan_context()).Value(&scan_); }

  Result<ScannedRows> Next() override { return scan_.Next(); }

  Status Apply(const ScannedRows& /*scanned*/, const RowFates& fates,
               arrow::RecordBatchVector& /*routed*/) override {
    scan_.Delete(fates.deleted);
    ARROW_RETURN_NOT_OK(CountCuts(fates.deleted));
    if (fates.patches.empty()) return Status::OK();
    if (!update_)
      update_.emplace(*scope_.context, *plan_, scope_.bucket->bucket, group(), scan_.deleted());
    return update_->Write(fates.patches);
  }

  Result<EditedFiles> Finish() override {
    EditedFiles edited;
    if (update_) {
      ARROW_ASSIGN_OR_RAISE(edited.update, update_->Finish());
    }
    if (!scan_.has_new_deletes()) return edited;
    const EntryViews& entries = scope_.stored->entries;
    if (scan_.is_all_deleted()) {
      for (const ManifestEntry* entry : entries) output_.Remove(entry->file);
    } else if (has_vectors()) {
      const FileGroup::File* anchor = group().Anchor();
      if (anchor == nullptr)
        return Error(ErrorKind::kCorruptTable, "{} has no normal file", group().files[0].path);
      for (const ManifestEntry* entry : entries) output_.Keep(entry->file);
      output_.SetVector(entries[anchor - group().files.data()]->file, scan_.TakeDeleted());
    } else if (edited.update) {
      return CutWithUpdate(std::move(edited.update->written));
    } else {
      ARROW_RETURN_NOT_OK(CutRows(output_, *scope_.stored, scan_.deleted()));
    }
    edited.rewrite = output_.TakeResult();
    return edited;
  }

 private:
  const FileGroup& group() const { return scope_.stored->group; }
  bool has_vectors() const { return scope_.context->table().options.has_deletion_vectors; }

  Status CountCuts(const Positions& deleted) {
    if (has_vectors()) return Status::OK();
    for (const int64_t position : deleted)
      cut_count_ += position != std::exchange(end_of_cut_, position + 1) ? 1 : 0;
    if (cut_count_ <= kMaxCutsOfGroup) return Status::OK();
    return Error(ErrorKind::kUnsupported,
                 "deleting these rows would cut {} into more than {} files, since its row ids must "
                 "stay; turn on 'deletion-vectors.enabled' first",
                 group().files[0].path, kMaxCutsOfGroup);
  }

  // Cuts the group as it would be with the update. Of the update's own files only those are kept
  // that the cut leaves whole.
  Result<EditedFiles> CutWithUpdate(BucketCompaction update) {
    const std::vector<DataField>& fields = scope_.context->table().schema.fields;
    std::deque<ManifestEntry> entries;
    StoredGroup updated = *scope_.stored;
    for (const DataFileMeta& meta : update.change.added) {
      FileGroup::File file = FileGroup::File::Of(meta, update.change.Directory());
      const int64_t begin = meta.first_row_id.value() - group().first_row_id.value();
      file.rows = {begin, begin + meta.row_count};
      file.role = RoleOfFile(meta.file_name);
      file.field_ids.emplace();
      for (const DataField& field : fields) {
        if (meta.Lists(field.name)) file.field_ids->push_back(field.id);
      }
      updated.group.files.insert(updated.group.files.begin(), std::move(file));
      updated.entries.insert(updated.entries.begin(), &entries.emplace_back(update.change.EntryOf(
                                                          ManifestEntry::kAdd, meta)));
    }
    ARROW_RETURN_NOT_OK(CutRows(output_, updated, scan_.deleted()));
    BucketCompaction cut = output_.TakeResult();
    // The commit then gives the updated rows its snapshot's id. Blob files keep their layers.
    for (DataFileMeta& file : cut.change.added) {
      if (RoleOfFile(file.file_name) == FileRole::kBlob) continue;
      file.file_source = 0;
      file.min_sequence_number = file.max_sequence_number;
    }
    for (size_t i = 0; i < update.files.size(); ++i) {
      const DataFileMeta& meta = update.change.added[i];
      std::erase_if(cut.change.removed,
                    [&](const DataFileMeta& file) { return file.file_name == meta.file_name; });
      if (std::erase(cut.change.read_files, meta.file_name) == 0) continue;
      cut.change.added.push_back(meta);
      cut.files.push_back(std::move(update.files[i]));
    }
    return EditedFiles{std::move(cut)};
  }

  EditorScope scope_;
  const UpdatePlan* plan_;
  FileOutput output_;
  PositionScan scan_;
  std::optional<GroupUpdate> update_;
  int64_t cut_count_ = 0;
  int64_t end_of_cut_ = 0;
};

}  // namespace

Result<std::unique_ptr<Editor>> OpenEvolvingEditor(const EditorScope& scope,
                                                   const UpdatePlan* plan) {
  auto editor = std::make_unique<EvolvingEditor>(scope, plan);
  ARROW_RETURN_NOT_OK(editor->Open());
  return editor;
}

}  // namespace headrace
