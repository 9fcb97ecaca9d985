#include "operations/edit/edit.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "maintenance/compaction/compaction.h"
#include "maintenance/rewrite/file_output.h"
#include "metadata/manifest_reader.h"
#include "metadata/postponed_order.h"
#include "operations/edit/editor.h"
#include "operations/edit/editor_lanes.h"
#include "operations/edit/judge.h"
#include "operations/edit/key_claims.h"
#include "operations/edit/row_output.h"
#include "read/live_rows.h"
#include "read/scan.h"
#include "schema/schema_comparison.h"

namespace headrace {
namespace {

// An edit would miss the rows that come from a fallback branch, and would uncover more of those in
// a partition that it empties.
Status CheckShowsOnlyOwnRows(const TableContext& table) {
  const std::string name = table.options.scan.fallback_branch.value_or("");
  if (Trim(name).empty() || name == kMainBranch || name == table.branch) return Status::OK();
  return Error(ErrorKind::kInvalidArgument,
               "the table also shows rows of the branch {}; to change its own rows alone, use a "
               "handle with the option 'scan.fallback-branch' set to ''",
               Quote(name));
}

// An edit goes by the latest schema, but its caller knows the columns as the handle shows them.
Status CheckNamesKeepTheirMeaning(const TableContext& handle, const TableContext& latest) {
  const auto replaced = ReplacedColumn(handle.schema.fields, latest.schema.fields);
  if (!replaced) return Status::OK();
  return Error(ErrorKind::kInvalidState,
               "{}: column {} was replaced by another since this handle was opened; open the table "
               "again",
               handle.path, Quote(*replaced));
}

class Edit {
 public:
  static Result<std::unique_ptr<Edit>> Open(const TableContext& table, const RowEdit& row_edit,
                                            const WriteRequest& request, bool is_dry_run) {
    ARROW_ASSIGN_OR_RAISE(TableView view, LatestViewOf(table));
    ARROW_RETURN_NOT_OK(CheckShowsOnlyOwnRows(table));
    ARROW_RETURN_NOT_OK(CheckNamesKeepTheirMeaning(table, *view.table));
    ARROW_ASSIGN_OR_RAISE(std::optional<SnapshotFile> pinned, PinnedSnapshot(table));
    if (pinned) view.snapshot = std::move(pinned);
    ARROW_ASSIGN_OR_RAISE(auto context, EditContext::Open(std::move(view), request));
    auto edit = std::make_unique<Edit>(std::move(context), is_dry_run);
    ARROW_ASSIGN_OR_RAISE(edit->judge_, RowJudge::Open(*edit->context_, row_edit, is_dry_run));
    return edit;
  }

  Edit(std::unique_ptr<EditContext> context, bool is_dry_run)
      : context_(std::move(context)),
        is_dry_run_(is_dry_run),
        claims_(*context_),
        output_(*context_) {}

  Result<PreparedEdit> Run() {
    ARROW_RETURN_NOT_OK(FindBuckets());
    rewrites_.resize(buckets_.size());
    for (size_t i = 0; i < buckets_.size(); ++i) ARROW_RETURN_NOT_OK(PlanBucket(i));
    ARROW_ASSIGN_OR_RAISE(std::vector<EditedFiles> edited,
                          RunEditors(*context_, *judge_, editors_, claims_, output_));
    ARROW_RETURN_NOT_OK(judge_->ForEachNewBatch([&](const BatchPtr& rows) {
      claims_.Add(*rows);
      return output_.WriteNew(rows);
    }));
    if (is_dry_run_) return PreparedEdit{{}, judge_->Counts()};
    ARROW_RETURN_NOT_OK(output_.Finish());
    return HandOver(std::move(edited));
  }

 private:
  const TableContext& table() const { return context_->table(); }

  // Records that wait for a compaction are committed too, so the edit goes by them as well.
  Status FindBuckets() {
    const TableView& view = context_->files.view;
    if (!view.snapshot) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(entries_, ReadLiveEntriesMatching(view, judge_->filter()));
    ARROW_RETURN_NOT_OK(SortPostponedByArrival(table(), *view.snapshot, entries_));
    ARROW_ASSIGN_OR_RAISE(const auto indexes, ReadIndexManifest(table(), *view.snapshot));
    ARROW_RETURN_NOT_OK(context_->CheckAreNotIndexed(judge_->changed_columns(), indexes));
    if (rewrites_sections()) ARROW_RETURN_NOT_OK(CheckIndexesSurviveRewrite(table(), indexes));
    if (table().options.has_data_evolution && !judge_->changed_columns().empty()) {
      ARROW_ASSIGN_OR_RAISE(update_plan_, UpdatePlan::Make(*context_, judge_->changed_columns()));
    }
    return StoredBucketsOf(view, judge_->filter(), entries_, indexes).Value(&buckets_);
  }

  bool rewrites_sections() const {
    return table().has_primary_key() && !is_dry_run_ &&
           !CanEditByRecords(*context_->rules(), *judge_);
  }

  Status PlanBucket(size_t index) {
    const StoredBucket& bucket = buckets_[index];
    const auto add_editor = [&](const StoredGroup* stored) {
      editors_.emplace_back([this, scope = EditorScope{context_.get(), judge_.get(), &bucket,
                                                       stored}] { return OpenEditorFor(scope); });
      bucket_of_editor_.push_back(index);
    };
    ARROW_ASSIGN_OR_RAISE(const bool is_emptied, !table().has_primary_key()
                                                     ? judge_->DeletesAllOf(bucket.bucket.partition)
                                                     : false);
    if (is_emptied) return RemoveAllFiles(bucket).Value(&rewrites_[index].emplace_back());
    if (rewrites_sections()) {
      add_editor(nullptr);
    } else {
      for (const StoredGroup& stored : bucket.groups) add_editor(&stored);
    }
    return Status::OK();
  }

  Result<std::unique_ptr<Editor>> OpenEditorFor(const EditorScope& scope) const {
    const TableOptions& options = table().options;
    if (options.has_primary_key)
      return rewrites_sections() ? OpenSectionEditor(scope) : OpenRecordEditor(scope);
    if (options.has_data_evolution)
      return OpenEvolvingEditor(scope, update_plan_ ? &*update_plan_ : nullptr);
    return options.has_deletion_vectors ? OpenMarkingEditor(scope) : OpenCopyingEditor(scope);
  }

  Result<BucketCompaction> RemoveAllFiles(const StoredBucket& bucket) {
    FileOutput output(context_->files, bucket.bucket);
    for (const StoredGroup& stored : bucket.groups) {
      ARROW_ASSIGN_OR_RAISE(const Bitmap deleted, DeletedRowsOf(table(), stored.group));
      judge_->CountDeleted(stored.group.row_count - deleted.size());
      for (const ManifestEntry* entry : stored.entries) output.Remove(entry->file);
    }
    return output.TakeResult();
  }

  std::shared_ptr<PreparedChange> Describe(const BucketCompaction& rewrite) const {
    auto change =
        std::make_shared<PreparedChange>(PreparedChange{Operation::kEdit, rewrite.change});
    for (const DataFileMeta& file : change->files.added)
      change->descriptions.push_back(file.Describe(table().schema.fields));
    return change;
  }

  Result<PreparedEdit> HandOver(std::vector<EditedFiles> edited) {
    NewChanges changes;
    std::vector<BucketCompaction> owners;
    for (size_t i = 0; i < edited.size(); ++i) {
      BucketCompaction& rewrite = edited[i].rewrite;
      if (!rewrite.change.removed.empty() || !rewrite.vectors.empty())
        rewrites_[bucket_of_editor_[i]].push_back(std::move(rewrite));
      if (!edited[i].update) continue;
      changes.push_back(edited[i].update->Describe(*context_));
      owners.push_back(std::move(edited[i].update->written));
    }
    for (size_t i = 0; i < buckets_.size(); ++i) {
      if (rewrites_[i].empty()) continue;
      // The one editor of a keyed bucket has written its deletion vectors itself.
      ARROW_ASSIGN_OR_RAISE(owners.emplace_back(), table().has_primary_key()
                                                       ? std::move(rewrites_[i][0])
                                                       : JoinRewrites(context_->files, buckets_[i],
                                                                      std::move(rewrites_[i])));
      changes.push_back(Describe(owners.back()));
    }
    ARROW_RETURN_NOT_OK(context_->blobs->Finish());
    std::ranges::copy(output_.changes().changes(), std::back_inserter(changes));
    const EditSummary counts = judge_->Counts();
    const auto claim = claims_.Finish(counts.inserted_count > 0 ? judge_->source() : nullptr);
    for (const auto& change : changes) change->key_claim = claim;
    context_->blobs->HandOverPacksTo(changes);
    output_.changes().Release();
    for (BucketCompaction& owner : owners) ReleaseFiles(owner.files);
    return PreparedEdit{std::move(changes), counts};
  }

  std::unique_ptr<EditContext> context_;
  bool is_dry_run_;
  std::unique_ptr<RowJudge> judge_;
  std::optional<UpdatePlan> update_plan_;
  std::vector<ManifestEntry> entries_;
  std::vector<StoredBucket> buckets_;
  std::vector<OpenEditor> editors_;
  std::vector<size_t> bucket_of_editor_;
  std::vector<std::vector<BucketCompaction>> rewrites_;  // For each bucket.
  KeyClaims claims_;
  RowOutput output_;
};

Result<PreparedEdit> RunEdit(const TableContext& table, const RowEdit& row_edit,
                             const WriteRequest& request, bool is_dry_run) {
  return CatchExceptions([&]() -> Result<PreparedEdit> {
    ARROW_ASSIGN_OR_RAISE(const auto edit, Edit::Open(table, row_edit, request, is_dry_run));
    return edit->Run();
  });
}

}  // namespace

Result<PreparedEdit> PrepareEdit(const TableContext& table, const RowEdit& edit,
                                 const WriteRequest& request) {
  return RunEdit(table, edit, request, /*is_dry_run=*/false);
}

Result<EditSummary> CountEdit(const TableContext& table, const RowEdit& edit,
                              const InterruptCheck& interrupt_check) {
  ARROW_ASSIGN_OR_RAISE(
      const PreparedEdit counted,
      RunEdit(table, edit, {.interrupt_check = interrupt_check}, /*is_dry_run=*/true));
  return counted.counts;
}

}  // namespace headrace
