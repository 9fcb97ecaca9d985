#include "maintenance/compaction/policy.h"

#include <algorithm>
#include <span>

namespace headrace {
namespace {

double BytesOfRuns(std::span<const LevelRun> runs) {
  double size_bytes = 0;
  for (const LevelRun& run : runs) size_bytes += static_cast<double>(run.size_bytes);
  return size_bytes;
}

// How many of the first files make `run_count` sorted runs. Returns 0 if all of them together make
// fewer.
Result<size_t> CountThatCrowds(const EntryViews& files, const std::vector<DataField>& key,
                               size_t run_count) {
  EntryViews first;
  for (size_t count = run_count; first.size() < files.size(); count += run_count / 2) {
    first.assign(files.begin(), files.begin() + std::min(count, files.size()));
    ARROW_ASSIGN_OR_RAISE(const std::vector<Section> sections, SectionsOf(first, key));
    if (std::ranges::any_of(sections,
                            [&](const Section& runs) { return runs.size() >= run_count; }))
      return first.size();
  }
  return 0;
}

}  // namespace

bool IsUncompacted(const ManifestEntry* entry) {
  return entry->file.level == 0 && entry->file.file_source != kCompactedFileSource;
}

bool CompactionPolicy::MayBeDue(const EntryViews& files) const {
  return std::ssize(files) >= max_runs || files.size() >= kMaxMergedRuns;
}

std::optional<CompactionPolicy::Pick> CompactionPolicy::PickIfDue(
    const std::vector<const ManifestEntry*>& files, const MergeRules& rules) const {
  // Where rows are folded by a sequence field, a compaction can leave many runs for good. Those
  // must not make every commit start another.
  if (rules.folds() && rules.has_sequence_fields() && !rules.looks_up_keys &&
      std::ranges::count_if(files, IsUncompacted) < max_runs)
    return std::nullopt;
  const std::vector<LevelRun> all = RunsOf(files);
  const std::span runs(all);
  if (std::ssize(runs) < std::max<int64_t>(max_runs, 2)) return std::nullopt;
  if (100 * BytesOfRuns(runs.first(runs.size() - 1)) >
      static_cast<double>(max_amplification_percent) * BytesOfRuns(runs.last(1)))
    return PickAll(files);

  size_t count = ExtendBySize(runs, 1);
  if (count == 1 && std::ssize(runs) == max_runs) return std::nullopt;
  if (count == 1) count = ExtendBySize(runs, runs.size() - max_runs + 1);
  return PickNewest(files, runs, count);
}

std::optional<CompactionPolicy::Pick> CompactionPolicy::PickLevelZero(
    const EntryViews& files) const {
  const std::vector<LevelRun> runs = RunsOf(files);
  const size_t count = std::ranges::count(runs, 0, &LevelRun::level);
  if (count == 0) return std::nullopt;
  return PickNewest(files, runs, ExtendBySize(runs, count));
}

size_t CompactionPolicy::ExtendBySize(std::span<const LevelRun> runs, size_t count) const {
  while (count < runs.size() &&
         BytesOfRuns(runs.first(count)) * static_cast<double>(100 + size_ratio_percent) >=
             100 * BytesOfRuns(runs.subspan(count, 1)))
    ++count;
  return count;
}

CompactionPolicy::Pick CompactionPolicy::PickNewest(const EntryViews& files,
                                                    std::span<const LevelRun> runs,
                                                    size_t count) const {
  // The output needs a level above 0 and below every run that is left.
  int32_t level = 0;
  for (; count < runs.size() && level == 0; ++count) {
    if (runs[count].level > 1) {
      level = runs[count].level - 1;
      break;
    }
    level = runs[count].level;
  }
  if (count == runs.size()) return PickAll(files);
  Pick pick{{}, level, /*has_oldest=*/false};
  for (const LevelRun& run : runs.first(count))
    std::ranges::copy(run.files, std::back_inserter(pick.files));
  return pick;
}

Result<std::optional<CompactionPolicy::Pick>> CompactionPolicy::PickIfCrowded(
    const EntryViews& files, const MergeRules& rules, size_t run_count) const {
  EntryViews uncompacted;
  EntryViews picked;
  for (const ManifestEntry* entry : files) {
    if (IsUncompacted(entry)) {
      uncompacted.push_back(entry);
    } else if (entry->file.level == 0 || rules.folds()) {
      picked.push_back(entry);
    }
  }
  std::ranges::stable_sort(
      uncompacted, {}, [](const ManifestEntry* entry) { return entry->file.min_sequence_number; });
  if (uncompacted.empty()) return std::nullopt;
  // The newest file is left, so that the bucket still has work for the step after this one.
  ARROW_ASSIGN_OR_RAISE(size_t count, CountThatCrowds({uncompacted.begin(), uncompacted.end() - 1},
                                                      rules.key.fields, run_count));
  if (count == 0) return std::nullopt;
  // What earlier steps have merged is rewritten only once it crowds the merge itself.
  if (!rules.folds() && 2 * picked.size() < run_count) picked.clear();
  picked.insert(picked.end(), uncompacted.begin(), uncompacted.begin() + count);
  if (!rules.folds()) return Pick{std::move(picked), 0, /*has_oldest=*/false};

  // A fold must not skip a record that lies between two others of its key.
  int64_t newest = 0;
  for (const ManifestEntry* entry : picked)
    newest = std::max(newest, entry->file.max_sequence_number);
  for (; count < uncompacted.size() && uncompacted[count]->file.min_sequence_number < newest;
       ++count) {
    newest = std::max(newest, uncompacted[count]->file.max_sequence_number);
    picked.push_back(uncompacted[count]);
  }
  return PickAll(picked);
}

CompactionPolicy::Pick CompactionPolicy::PickAll(
    const std::vector<const ManifestEntry*>& files) const {
  Pick pick{files, top_level, /*has_oldest=*/true};
  for (const ManifestEntry* entry : files)
    pick.output_level = std::max(pick.output_level, entry->file.level);
  return pick;
}

}  // namespace headrace
