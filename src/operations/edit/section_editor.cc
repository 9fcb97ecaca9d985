#include <algorithm>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "columns/keep_rows.h"
#include "columns/sparse_rows.h"
#include "encoding/key_index.h"
#include "maintenance/compaction/bucket_rewrite.h"
#include "merge/changelog.h"
#include "merge/normal_keys.h"
#include "merge/sorted_records.h"
#include "merge/sorted_runs.h"
#include "operations/edit/editor.h"
#include "read/keyed_groups.h"
#include "read/keyed_scan.h"
#include "read/record_scan.h"
#include "types/fields.h"

namespace headrace {
namespace {

// A merge passes over a sequence group whose order is null, so the key's next record would undo it.
Status CheckGroupsAreOrdered(const MergeRules& rules, const arrow::RecordBatch& records) {
  for (const MergeRules::SequenceGroup& group : rules.groups) {
    for (int64_t row = 0; row < records.num_rows(); ++row) {
      const auto has_value = [&](int column) {
        return records.column_data()[column]->IsValid(row);
      };
      const auto column = std::ranges::find_if(group.columns, has_value);
      if (column == group.columns.end() || std::ranges::any_of(group.order.indices, has_value))
        continue;
      return Error(ErrorKind::kInvalidData,
                   "column {} is in the sequence group of {}, which would be null for the key {}; "
                   "set both",
                   Quote(rules.fields[*column].name), Quote(group.order.fields[0].name),
                   Value(rules.KeyAt(records, row)).ToString());
    }
  }
  return Status::OK();
}

// A compaction of the sections that have a match, in which each changed key loses all its records
// and gets one that is its new row. The other keys keep records that act as theirs did.
class SectionEditor final : public Editor {
 public:
  explicit SectionEditor(const EditorScope& scope)
      : scope_(scope),
        context_(&scope.context->files),
        options_(&scope.context->table().options),
        rules_(scope.context->rules()) {}

  Status Open() {
    const BucketState& all = scope_.bucket->all;
    if (scope_.bucket->bucket.number == kPostponedBucket) return NotCompacted();
    for (const ManifestEntry* entry : all.files) level_ = std::max(level_, entry->file.level);
    ARROW_ASSIGN_OR_RAISE(output_, BucketRewrite::Open(*context_, all, level_));
    reader_.emplace(output_->scan_context(), *rules_, PositionsOf(rules_->fields));
    std::set<const ManifestEntry*> may_match;
    for (const StoredGroup& stored : scope_.bucket->groups)
      may_match.insert(stored.entries.begin(), stored.entries.end());
    ARROW_ASSIGN_OR_RAISE(const auto sections, SectionsOf(all.files, rules_->key.fields));
    for (const Section& section : sections) {
      if (std::ranges::any_of(section | std::views::join,
                              [&](const auto* entry) { return may_match.contains(entry); }))
        waiting_.push_back(section);
    }
    return Status::OK();
  }

  Result<ScannedRows> Next() override {
    ARROW_RETURN_NOT_OK(WriteRange());
    while (scan_ || !waiting_.empty()) {
      if (!scan_) {
        ARROW_RETURN_NOT_OK(BeginNextSection());
        continue;
      }
      ARROW_ASSIGN_OR_RAISE(RecordScan::KeyRange range, scan_->Next());
      if (!range.is_end()) return MergeRange(std::move(range));
      scan_.reset();
      ARROW_RETURN_NOT_OK(output_->EndFiles());
    }
    return ScannedRows();
  }

  Status Apply(const ScannedRows& scanned, const RowFates& fates,
               arrow::RecordBatchVector& /*routed*/) override {
    const Positions touched = fates.Touched();
    if (touched.empty()) return Status::OK();
    has_changes_ = true;
    ARROW_ASSIGN_OR_RAISE(BatchPtr after,
                          ScannedRows{WithPatches(scanned.rows, 0, fates.patches)}.At(touched));
    const NormalKeys keys(*after, rules_->key);
    PodVector<RowKind> kinds;
    for (int64_t row = 0; row < after->num_rows(); ++row) {
      changed_keys_.FindOrAdd(keys[row]);
      const bool is_deleted = std::ranges::binary_search(fates.deleted, touched[row]);
      kinds.Push(is_deleted ? RowKind::kDelete : RowKind::kInsert);
    }
    const int last = rules_->kind_column();
    ARROW_ASSIGN_OR_RAISE(after, after->SetColumn(last, after->schema()->field(last),
                                                  std::make_shared<arrow::Int8Array>(
                                                      after->num_rows(), kinds.Release())));
    ARROW_ASSIGN_OR_RAISE(new_records_.emplace_back(), WithoutRetractions(after));
    ARROW_RETURN_NOT_OK(CheckGroupsAreOrdered(*rules_, *new_records_.back()));
    if (options_->changelog_producer == ChangelogProducer::kNone) return Status::OK();
    MergedRows merged = {after, scanned.rows, {}, std::vector<bool>(touched.size(), true)};
    merged.before_rows.Append(touched.data(), touched.size());
    ARROW_ASSIGN_OR_RAISE(const BatchPtr changes,
                          ChangelogOf(merged, {}, context_->policy.changelog));
    return output_->WriteChangelog(*changes);
  }

  Result<EditedFiles> Finish() override {
    if (!has_changes_) return EditedFiles();
    ARROW_ASSIGN_OR_RAISE(BucketCompaction rewrite, output_->Finish());
    return EditedFiles{std::move(rewrite)};
  }

 private:
  Status NotCompacted() const {
    const Bucket& bucket = scope_.bucket->bucket;
    return Error(ErrorKind::kInvalidState,
                 "this change must rewrite files, as the table merges its rows, but {} has records "
                 "that wait for a compaction; compact the table first",
                 context_->table().BucketDirectory(bucket.partition, bucket.number));
  }

  // Whether the table's compactions settle each key as one record, and tell readers of it.
  bool settles_keys() const { return rules_->looks_up_keys || context_->logs_changes; }

  bool IsSettled(const DataFileMeta& file) const {
    return context_->HasLoggedDeletes(file) ||
           (file.level > 0 && (rules_->looks_up_keys || file.level == level_));
  }

  Result<bool> HasMatch() {
    const ColumnSet& read = scope_.judge->read_columns();
    const std::vector<int> columns(read.begin(), read.end());
    ARROW_ASSIGN_OR_RAISE(const auto scan,
                          ScanSection(output_->scan_context(), section_, columns, nullptr));
    while (true) {
      ARROW_RETURN_NOT_OK(Poll(context_->interrupt_check));
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, scan->Next());
      if (!rows) return false;
      ARROW_ASSIGN_OR_RAISE(
          const Matches matches,
          scope_.judge->FindMatches({SparseRows(*rows, columns, rules_->fields.size())}));
      if (!matches.empty()) return true;
    }
  }

  Status BeginNextSection() {
    const Section section = std::move(waiting_.front());
    waiting_.pop_front();
    section_ = GroupOfSection(section, output_->directory());
    section_.FindDeletionVectors(output_->deletions().stored(), context_->table(),
                                 scope_.bucket->bucket.partition);
    ARROW_ASSIGN_OR_RAISE(const bool has_match, HasMatch());
    if (!has_match) return Status::OK();
    for (const ManifestEntry* entry : section | std::views::join) {
      if (settles_keys() && !IsSettled(entry->file)) return NotCompacted();
      output_->Replace(entry->file);
    }
    RecordScan::Request request;
    if (rules_->looks_up_keys) request.first_settled_level = 1;
    scan_.emplace(*reader_, section_, request);
    return Status::OK();
  }

  Result<SortedRecords> Sorted(LeveledRecords records) const {
    return SortedRecords::Of(*rules_, std::move(records), *context_->table().environment.pool);
  }

  Result<ScannedRows> MergeRange(RecordScan::KeyRange range) {
    ARROW_ASSIGN_OR_RAISE(old_records_, JoinBatches(std::move(range.records.batches)));
    BatchPtr merged = old_records_;
    if (!range.is_of_one_file) {
      arrow::RecordBatchVector parts = {old_records_->Slice(0, 0)};
      ARROW_ASSIGN_OR_RAISE(const SortedRecords sorted,
                            Sorted({{old_records_}, std::move(range.records.levels)}));
      ARROW_RETURN_NOT_OK(sorted.ForEachMerged([&](const BatchPtr& part) {
        parts.push_back(part);
        return Status::OK();
      }));
      ARROW_ASSIGN_OR_RAISE(merged, arrow::ConcatenateRecordBatches(parts, DataPool()));
    }
    if (settles_keys()) old_records_ = merged;
    ARROW_ASSIGN_OR_RAISE(BatchPtr rows, WithoutRetractions(merged));
    return ScannedRows{std::move(rows), 0, &section_};
  }

  // Writes the keys whose rows Next gave last.
  Status WriteRange() {
    if (!old_records_) return Status::OK();
    BatchPtr records = std::exchange(old_records_, nullptr);
    if (!new_records_.empty()) {
      const BytesIndex changed = std::exchange(changed_keys_, {});
      const NormalKeys keys(*records, rules_->key);
      ARROW_ASSIGN_OR_RAISE(new_records_.emplace_back(), KeepRows(records, [&](int64_t row) {
                              return !changed.Find(keys[row]);
                            }));
      ARROW_ASSIGN_OR_RAISE(
          records, arrow::ConcatenateRecordBatches(std::exchange(new_records_, {}), DataPool()));
    }
    if (records->num_rows() == 0) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const SortedRecords sorted, Sorted({{std::move(records)}}));
    if (settles_keys()) return sorted.ForEachRecord(std::bind_front(&SectionEditor::Settle, this));
    return sorted.ForEachLayer(MergeScope::kOldestRuns,
                               std::bind_front(&BucketRewrite::Write, output_.get()));
  }

  // Stored retractions stay where a compaction would have put them.
  Status Settle(const BatchPtr& records) {
    if (options_->has_deletion_vectors) return output_->WriteMasked(records);
    if (options_->changelog_producer != ChangelogProducer::kFullCompaction)
      return output_->Write(0, records);
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, WithoutRetractions(records));
    ARROW_ASSIGN_OR_RAISE(const BatchPtr retractions, RetractionsAmong(records));
    ARROW_RETURN_NOT_OK(output_->Write(0, rows));
    return output_->WriteApart(retractions);
  }

  EditorScope scope_;
  const CompactionContext* context_;
  const TableOptions* options_;
  const MergeRules* rules_;
  int32_t level_ = 0;  // The highest in the bucket, to which the new files go.
  std::unique_ptr<BucketRewrite> output_;
  std::optional<RecordReader> reader_;
  std::deque<Section> waiting_;
  FileGroup section_;
  std::optional<RecordScan> scan_;
  // These three are of the range of keys at hand.
  BatchPtr old_records_;
  BytesIndex changed_keys_;
  arrow::RecordBatchVector new_records_;
  bool has_changes_ = false;
};

}  // namespace

Result<std::unique_ptr<Editor>> OpenSectionEditor(const EditorScope& scope) {
  auto editor = std::make_unique<SectionEditor>(scope);
  ARROW_RETURN_NOT_OK(editor->Open());
  return editor;
}

}  // namespace headrace
