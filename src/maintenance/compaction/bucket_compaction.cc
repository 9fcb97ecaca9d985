#include "maintenance/compaction/bucket_compaction.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "maintenance/compaction/bucket_rewrite.h"
#include "maintenance/compaction/row_merge.h"
#include "merge/sorted_runs.h"
#include "read/evolution.h"
#include "read/file_scan.h"
#include "read/keyed_groups.h"
#include "read/keyed_scan.h"
#include "types/fields.h"

namespace headrace {
namespace {

using Pick = CompactionPolicy::Pick;

std::vector<LevelRun> RunsOlderThan(const Pick& pick, EntryViews files) {
  const std::set<const ManifestEntry*> picked(pick.files.begin(), pick.files.end());
  std::erase_if(files, [&](const ManifestEntry* entry) {
    return entry->file.level == 0 || picked.contains(entry);
  });
  return RunsOf(std::move(files));
}

RowMerge::Retractions PlaceOfRetractions(const CompactionContext& context, const Pick& pick,
                                         bool keeps_rows_alone) {
  using enum RowMerge::Retractions;
  const TableOptions& options = context.table().options;
  // Java takes any record that it meets for a row: in a table that it reads without a merge, and at
  // the top level when it works out the changelog of a full compaction.
  const bool must_show_only_rows =
      (options.has_each_key_once() && pick.output_level > 0) ||
      (options.changelog_producer == ChangelogProducer::kFullCompaction && pick.has_oldest);
  const bool are_spent = (pick.has_oldest || must_show_only_rows) &&
                         context.keyed->rules().MayForget(RowKind::kDelete);
  if (keeps_rows_alone || are_spent) return kDropped;
  if (!must_show_only_rows) return kAmongRows;
  return options.has_deletion_vectors && context.may_write_vectors ? kMasked : kSetApart;
}

// How to merge the picked runs into whole rows. Nothing if records must be merged in layers
// instead, which no read, now or after later writes, can tell from those that they replace.
std::optional<RowMerge::Plan> PlanOfRows(const CompactionContext& context,
                                         const BucketState& bucket, const Pick& pick,
                                         bool keeps_rows_alone) {
  const MergeRules& rules = context.keyed->rules();
  RowMerge::Plan plan = {
      .retractions = PlaceOfRetractions(context, pick, keeps_rows_alone),
      // With older records elsewhere, dropping a row would show its earlier state.
      .drops_expired_rows = pick.has_oldest && context.expiry};
  if (rules.looks_up_keys && pick.output_level > 0) {
    plan.older_runs = RunsOlderThan(pick, bucket.files);
    plan.first_settled_level = 1;
  } else if (context.table().options.changelog_producer == ChangelogProducer::kFullCompaction &&
             pick.has_oldest) {
    // The last full compaction has left the oldest run, at what was the top level then.
    const int32_t oldest_level = RunsOf(pick.files).back().level;
    plan.first_settled_level = oldest_level > 0 ? oldest_level : pick.output_level;
  }
  const bool makes_rows = keeps_rows_alone || plan.first_settled_level || plan.drops_expired_rows;
  return makes_rows ? std::optional(std::move(plan)) : std::nullopt;
}

// Merges the picked runs of a bucket, a section at a time.
class RunMerge {
 public:
  static Result<BucketCompaction> Run(const CompactionContext& context, const BucketState& bucket,
                                      const Pick& pick, bool keeps_rows_alone) {
    RunMerge merge(context, pick, keeps_rows_alone);
    ARROW_ASSIGN_OR_RAISE(merge.output_, BucketRewrite::Open(context, bucket, pick.output_level));
    if (auto plan = PlanOfRows(context, bucket, pick, keeps_rows_alone)) {
      ARROW_ASSIGN_OR_RAISE(merge.rows_, RowMerge::Open(*merge.output_, std::move(*plan)));
    }
    ARROW_RETURN_NOT_OK(merge.MergeSections());
    return merge.output_->Finish();
  }

 private:
  RunMerge(const CompactionContext& context, const Pick& pick, bool keeps_rows_alone)
      : context_(&context),
        rules_(&context.keyed->rules()),
        pick_(&pick),
        keeps_rows_alone_(keeps_rows_alone) {}

  Status MergeSections() {
    EntryViews files = pick_->files;
    if (rows_) ARROW_RETURN_NOT_OK(LeaveOutUntouched(files));
    ARROW_ASSIGN_OR_RAISE(const auto sections, SectionsOf(files, rules_->key.fields));
    ARROW_ASSIGN_OR_RAISE(const std::vector<bool> stays, WhichStay(sections));
    for (size_t i = 0; i < sections.size(); ++i)
      ARROW_RETURN_NOT_OK(stays[i] ? Move(sections[i]) : Rewrite(sections[i]));
    return Status::OK();
  }

  // Logged deletes can span the whole top level, and would have it rewritten by every commit.
  Status LeaveOutUntouched(EntryViews& files) {
    EntryViews others = files;
    const auto has_logged_deletes = [&](const ManifestEntry* entry) {
      return context_->HasLoggedDeletes(entry->file);
    };
    if (!pick_->has_oldest || std::erase_if(others, has_logged_deletes) == 0) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto sections, SectionsOf(others, rules_->key.fields));
    ARROW_ASSIGN_OR_RAISE(const std::vector<bool> stays, WhichStay(sections));
    for (size_t i = 0; i < sections.size(); ++i) {
      const ManifestEntry* entry = sections[i][0][0];
      if (!stays[i] || entry->file.level != pick_->output_level) continue;
      ARROW_RETURN_NOT_OK(rows_->KeepClearOf(entry->file));
      std::erase(files, entry);
    }
    return Status::OK();
  }

  // A small file is joined with its neighbours, unless those all stay.
  Result<std::vector<bool>> WhichStay(const std::vector<Section>& sections) const {
    std::vector<bool> may_stay;
    for (const Section& section : sections) {
      ARROW_ASSIGN_OR_RAISE(const bool stays, section.size() == 1 && section[0].size() == 1
                                                  ? MayStay(section[0][0]->file)
                                                  : false);
      may_stay.push_back(stays);
    }
    const auto is_large = [&](size_t i) {
      return i >= sections.size() || (may_stay[i] && sections[i][0][0]->file.file_size_bytes >=
                                                         context_->policy.small_file_bytes);
    };
    std::vector<bool> stays(sections.size());
    for (size_t i = 0; i < sections.size(); ++i)
      stays[i] = is_large(i) || (may_stay[i] && is_large(i - 1) && is_large(i + 1));
    return stays;
  }

  // Whether a file that overlaps no other in the pick need not be rewritten.
  Result<bool> MayStay(const DataFileMeta& file) const {
    if (context_->keyed->LevelsDiffer(file.level, pick_->output_level)) return false;
    if (keeps_rows_alone_ && output_->deletions().VectorOf(file.file_name) != nullptr) return false;
    if (!rows_) {
      return file.delete_row_count == 0 || !pick_->has_oldest ||
             !rules_->MayForget(RowKind::kDelete);
    }
    if (!rows_->LeavesAsItIs(file)) return false;
    if (!context_->expiry || !pick_->has_oldest) return true;
    ARROW_ASSIGN_OR_RAISE(const Schema* stored, output_->scan_context().stored_schemas->Of(
                                                    context_->table(), file.schema_id));
    const ColumnRange times =
        RangeInFile(context_->expiry->field(), stored->fields, file.ValueStats(stored->fields),
                    file.row_count, file.file_name);
    return !times.may_have_value || !context_->expiry->MayApply(times.min, times.max);
  }

  FileGroup FilesOf(const Section& section) const {
    FileGroup group = GroupOfSection(section, output_->directory());
    group.FindDeletionVectors(output_->deletions().stored(), context_->table(),
                              *output_->scan_context().partition);
    return group;
  }

  Status Move(const Section& lone_file) {
    ARROW_RETURN_NOT_OK(output_->EndFiles());
    output_->Move(lone_file[0][0]->file);
    return rows_ ? rows_->PassOver(FilesOf(lone_file)) : Status::OK();
  }

  Status Rewrite(const Section& section) {
    for (const SortedRun& run : section) {
      for (const ManifestEntry* entry : run) output_->Replace(entry->file);
    }
    if (rows_) return rows_->Rewrite(FilesOf(section));
    return MergeInLayers(output_->scan_context(), *rules_, FilesOf(section),
                         pick_->has_oldest ? MergeScope::kOldestRuns : MergeScope::kSomeRuns,
                         std::bind_front(&BucketRewrite::Write, output_.get()));
  }

  const CompactionContext* context_;
  const MergeRules* rules_;
  const Pick* pick_;
  bool keeps_rows_alone_;
  std::unique_ptr<BucketRewrite> output_;
  std::unique_ptr<RowMerge> rows_;  // Null if records are merged in layers.
};

std::optional<Pick> PickFor(CompactionGoal goal, const CompactionContext& context,
                            const EntryViews& files) {
  const CompactionPolicy& policy = context.policy;
  if (goal == CompactionGoal::kFewestRuns || goal == CompactionGoal::kRowsAlone)
    return policy.PickAll(files);
  std::optional<Pick> due = policy.PickIfDue(files, context.keyed->rules());
  return due || goal == CompactionGoal::kFewRuns ? due : policy.PickLevelZero(files);
}

// How many of the files that writers have left one merge may take.
size_t MaxMergedRuns(const CompactionContext& context, const EntryViews& files) {
  // A step of a fold rewrites all that is older, so many steps would cost too much.
  if (context.keyed->rules().folds()) return CompactionPolicy::kMaxMergedRuns;
  EntryViews written = files;
  std::erase_if(written, std::not_fn(IsUncompacted));
  if (written.empty()) return CompactionPolicy::kMaxMergedRuns;
  const int64_t run_bytes = OpenBytesOfRuns(context, written) / std::ssize(written);
  return std::clamp<size_t>(context.settings.budget.max_open_file_bytes() / run_bytes,
                            CompactionPolicy::kMinMergedRuns, CompactionPolicy::kMaxMergedRuns);
}

}  // namespace

int64_t OpenBytesOfRuns(const CompactionContext& context, const EntryViews& files) {
  int64_t total_bytes = 0;
  for (const LevelRun& run : RunsOf(files)) {
    int64_t run_bytes = 0;
    for (const ManifestEntry* entry : run.files)
      run_bytes = std::max(run_bytes, context.OpenFileBytes(entry->file));
    total_bytes += run_bytes;
  }
  return total_bytes;
}

Result<BucketCompaction> CompactRuns(const CompactionContext& context, const BucketState& bucket,
                                     CompactionGoal goal) {
  ARROW_ASSIGN_OR_RAISE(const auto oldest,
                        context.policy.PickIfCrowded(bucket.files, context.keyed->rules(),
                                                     MaxMergedRuns(context, bucket.files)));
  if (oldest) {
    ARROW_ASSIGN_OR_RAISE(BucketCompaction step,
                          RunMerge::Run(context, bucket, *oldest, /*keeps_rows_alone=*/false));
    // These deletes have not met their rows yet, so their files must still count as a writer's.
    for (DataFileMeta& file : step.change.added) {
      if (oldest->output_level == 0 && context.HasLoggedDeletes(file)) file.file_source = 0;
    }
    step.leaves_work = true;
    return step;
  }
  const std::optional<Pick> pick = PickFor(goal, context, bucket.files);
  if (!pick) return BucketCompaction();
  return RunMerge::Run(context, bucket, *pick, goal == CompactionGoal::kRowsAlone);
}

int64_t CountFilesToCompact(const CompactionContext& context, const BucketState& bucket,
                            CompactionGoal goal) {
  const std::optional<Pick> pick = PickFor(goal, context, bucket.files);
  const auto is_in_place = [&](const ManifestEntry* entry) {
    return entry->file.level == pick->output_level;
  };
  if (!pick || (bucket.deletion_vectors.empty() && std::ranges::all_of(pick->files, is_in_place)))
    return 0;
  return std::ssize(pick->files);
}

}  // namespace headrace
