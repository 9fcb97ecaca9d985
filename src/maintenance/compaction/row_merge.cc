#include "maintenance/compaction/row_merge.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "columns/keep_rows.h"
#include "merge/changelog.h"

namespace headrace {

Result<std::unique_ptr<RowMerge>> RowMerge::Open(BucketRewrite& output, Plan plan) {
  auto merge = std::make_unique<RowMerge>(output, std::move(plan));
  const CompactionContext& context = output.context();
  const MergeRules& rules = context.keyed->rules();
  // Of a first row it is enough to know that there is one.
  const bool needs_values = rules.engine != MergeEngine::kFirstRow &&
                            (context.logs_changes || !rules.takes_last_written());
  if (merge->plan_.older_runs.empty() ||
      !(needs_values || context.table().options.has_each_key_once()))
    return merge;
  ARROW_ASSIGN_OR_RAISE(KeyLookup lookup,
                        KeyLookup::Open(merge->reader_, merge->plan_.older_runs, output.directory(),
                                        output.deletions(), needs_values));
  merge->lookup_.emplace(std::move(lookup));
  return merge;
}

RowMerge::RowMerge(BucketRewrite& output, Plan plan)
    : output_(&output),
      context_(&output.context()),
      rules_(&context_->keyed->rules()),
      plan_(std::move(plan)),
      reader_(output.scan_context(), *rules_, PositionsOf(rules_->fields)),
      key_reader_(output.scan_context(), *rules_, {}) {}

bool RowMerge::IsSettled(const DataFileMeta& file) const {
  return !plan_.first_settled_level || file.level >= *plan_.first_settled_level;
}

bool RowMerge::LeavesAsItIs(const DataFileMeta& file) const {
  const bool has_retractions = file.delete_row_count != 0;
  if (has_retractions && plan_.retractions != Retractions::kAmongRows) return false;
  if (IsSettled(file)) return true;
  if (has_retractions && rules_->folds()) return false;
  return plan_.older_runs.empty() || rules_->takes_last_written();
}

Status RowMerge::KeepClearOf(const DataFileMeta& file) {
  return KeyOfRow(file.min_key_row, rules_->key.fields).Value(&fences_.emplace_back());
}

Status RowMerge::Rewrite(const FileGroup& section) {
  return Merge(section, reader_, /*writes_rows=*/true);
}

Status RowMerge::PassOver(const FileGroup& lone_file) {
  const bool is_new =
      plan_.first_settled_level && lone_file.files[0].level < *plan_.first_settled_level;
  if (!is_new || (!context_->logs_changes && !lookup_)) return Status::OK();
  return Merge(lone_file, context_->logs_changes ? reader_ : key_reader_, /*writes_rows=*/false);
}

Status RowMerge::Merge(const FileGroup& section, const RecordReader& reader, bool writes_rows) {
  RecordScan scan(reader, section, {.first_settled_level = plan_.first_settled_level});
  while (true) {
    ARROW_RETURN_NOT_OK(Poll(context_->interrupt_check));
    ARROW_ASSIGN_OR_RAISE(RecordScan::KeyRange keys, scan.Next());
    LeveledRecords& records = keys.records;
    if (keys.is_end()) return Status::OK();
    const bool is_untouched =
        keys.is_of_one_file && (records.levels.empty() || records.levels[0] > 0);
    if (is_untouched && !plan_.drops_expired_rows) {
      ARROW_RETURN_NOT_OK(Store(records.batches[0]));
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const SortedRecords sorted, WithOlderRows(std::move(records)));
    if (!writes_rows && !context_->logs_changes) continue;
    ARROW_RETURN_NOT_OK(
        sorted.ForEachSettled([&](const MergedRows& rows) { return Write(rows, writes_rows); }));
  }
}

// Sorts the records together with the older rows of their keys, and marks those rows as replaced.
Result<SortedRecords> RowMerge::WithOlderRows(LeveledRecords records) {
  WorkerPool& pool = *context_->table().environment.pool;
  if (!lookup_) return SortedRecords::Of(*rules_, std::move(records), pool);
  ARROW_ASSIGN_OR_RAISE(const BatchPtr given, JoinBatches(std::move(records.batches)));
  LeveledRecords all = {{given}};
  all.levels.Append(records.levels.data(), records.levels.size());
  ARROW_ASSIGN_OR_RAISE(std::optional<SortedRecords> sorted,
                        SortedRecords::Of(*rules_, {{given}, std::move(records.levels)}, pool));
  ARROW_ASSIGN_OR_RAISE(const std::vector<KeyLookup::Matches> found,
                        lookup_->Find(*given, sorted->RowsOfUnsettledKeys()));

  if (rules_->engine == MergeEngine::kFirstRow) {
    std::vector<bool> has_older_row(given->num_rows());
    for (const KeyLookup::Matches& matches : found) {
      for (const uint32_t row : matches.rows.span()) has_older_row[row] = true;
    }
    sorted->DropKeys(has_older_row);
    return *std::move(sorted);
  }

  for (const KeyLookup::Matches& matches : found) {
    if (context_->table().options.has_deletion_vectors) {
      ARROW_RETURN_NOT_OK(
          output_->deletions().Delete(matches.file->file_name, matches.positions.span()));
    }
    if (!matches.records) continue;
    all.batches.push_back(matches.records);
    all.levels.Fill(matches.records->num_rows(), matches.file->level);
  }
  if (all.batches.size() == 1) return *std::move(sorted);
  sorted.reset();
  return SortedRecords::Of(*rules_, std::move(all), pool);
}

Status RowMerge::Write(const MergedRows& merged, bool writes_rows) {
  const std::vector<bool> is_expired = plan_.drops_expired_rows && writes_rows
                                           ? context_->expiry.value().Find(*merged.after)
                                           : std::vector<bool>();
  if (context_->logs_changes) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr changes,
                          ChangelogOf(merged, is_expired, context_->policy.changelog));
    ARROW_RETURN_NOT_OK(output_->WriteChangelog(*changes));
  }
  if (!writes_rows) return Status::OK();
  if (is_expired.empty()) return Store(merged.after);
  const std::span<const RowKind> kinds = KindsOf(*merged.after);
  const auto is_kept = [&](int64_t row) { return IsRetraction(kinds[row]) || !is_expired[row]; };
  ARROW_ASSIGN_OR_RAISE(const BatchPtr kept, KeepRows(merged.after, is_kept));
  return Store(kept);
}

Status RowMerge::Store(const BatchPtr& records) {
  if (plan_.retractions == Retractions::kAmongRows) return output_->Write(0, records);
  if (plan_.retractions == Retractions::kMasked) return output_->WriteMasked(records);
  ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, WithoutRetractions(records));
  ARROW_RETURN_NOT_OK(StoreBetweenFences(rows));
  if (plan_.retractions == Retractions::kDropped) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const BatchPtr retractions, RetractionsAmong(records));
  return output_->WriteApart(retractions);
}

Status RowMerge::StoreBetweenFences(BatchPtr rows) {
  for (; !fences_.empty(); fences_.pop_front()) {
    const auto all = std::views::iota(int64_t{0}, rows->num_rows());
    const auto is_before = [&](int64_t row) {
      return KeyLess(rules_->KeyAt(*rows, row), fences_.front());
    };
    const int64_t count = std::ranges::partition_point(all, is_before) - all.begin();
    if (count == rows->num_rows()) break;
    ARROW_RETURN_NOT_OK(output_->Write(0, rows->Slice(0, count)));
    ARROW_RETURN_NOT_OK(output_->EndFiles());
    rows = rows->Slice(count);
  }
  return output_->Write(0, rows);
}

}  // namespace headrace
