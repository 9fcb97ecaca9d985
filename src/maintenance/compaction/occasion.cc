#include "maintenance/compaction/occasion.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/error.h"
#include "metadata/manifest_reader.h"
#include "metadata/partition_files.h"

namespace headrace {
namespace {

bool IsAtLevelZero(const ManifestEntry* entry) { return entry->file.level == 0; }

// Whether Java's readers would bring back a value that a delete has removed.
bool HasDeletesToCompact(const MergeRules& rules, const EntryViews& files) {
  const auto has_deletes = [](const ManifestEntry* entry) {
    return entry->file.delete_row_count > 0;
  };
  return rules.NeedsDeletesCompacted() && !rules.looks_up_keys &&
         std::ranges::any_of(files, IsAtLevelZero) && std::ranges::any_of(files, has_deletes);
}

}  // namespace

bool IsFullCompactionDue(const CompactionOptions& options, int64_t identifier) {
  const std::optional<int64_t>& interval = options.commits_per_full_compaction;
  return interval && (identifier == kBatchIdentifier || identifier % *interval == 0);
}

bool CatchesUp(const CompactionOptions& options, int64_t identifier) {
  return identifier != kBatchIdentifier && options.commits_per_full_compaction > 1 &&
         IsFullCompactionDue(options, identifier);
}

std::optional<CompactionGoal> GoalFor(const CompactionContext& context, const EntryViews& files,
                                      const Occasion& occasion) {
  if (occasion.is_asked_for) return CompactionGoal::kRowsAlone;
  const MergeRules& rules = context.keyed->rules();
  const bool is_full = IsFullCompactionDue(context.policy, occasion.identifier);
  const int32_t wanted_level = is_full ? context.policy.PickAll(files).output_level : 1;
  const auto written = occasion.written.find({files[0]->partition_row, files[0]->bucket});
  const bool is_written = written != occasion.written.end() || occasion.options.only_if_due;
  // What later commits have added is for their own compactions, or one commit could go on forever.
  const int64_t last_number = occasion.is_retry && written != occasion.written.end()
                                  ? written->second
                                  : std::numeric_limits<int64_t>::max();
  const bool has_work = std::ranges::any_of(files, [&](const ManifestEntry* entry) {
    return entry->file.level < wanted_level && entry->file.min_sequence_number <= last_number &&
           !context.HasLoggedDeletes(entry->file);
  });
  if (!has_work) return std::nullopt;
  if (is_full || HasDeletesToCompact(rules, files)) return CompactionGoal::kFewestRuns;
  if (rules.looks_up_keys || (is_written && context.policy.empties_level_zero))
    return CompactionGoal::kEmptyLevelZero;
  if (is_written && context.policy.MayBeDue(files)) return CompactionGoal::kFewRuns;
  return std::nullopt;
}

Result<std::vector<ManifestEntry>> FilesInScope(const CompactionContext& context,
                                                const Occasion& occasion) {
  const bool takes_all = occasion.written.empty() || CatchesUp(context.policy, occasion.identifier);
  std::set<std::string> partitions;
  for (const auto& [place, number] : occasion.written) partitions.insert(place.first);
  const SnapshotFile& snapshot = context.view.snapshot.value();
  ARROW_ASSIGN_OR_RAISE(auto entries,
                        takes_all ? ReadLiveEntries(context.table(), snapshot)
                                  : ReadLiveEntriesOf(context.table(), snapshot, partitions));
  std::erase_if(entries, [&](const ManifestEntry& entry) {
    return entry.bucket == kPostponedBucket ||
           !(takes_all || occasion.written.contains({entry.partition_row, entry.bucket}));
  });
  return entries;
}

}  // namespace headrace
