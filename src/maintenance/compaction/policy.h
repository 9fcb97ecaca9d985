#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "merge/merge_rules.h"
#include "merge/sorted_runs.h"
#include "metadata/manifest.h"
#include "options/compaction_options.h"

namespace headrace {

/// Whether a writer made the file, and no compaction has had it yet.
bool IsUncompacted(const ManifestEntry* entry);

/// Java's universal compaction, which chooses the runs to merge so that a bucket has few.
struct CompactionPolicy : CompactionOptions {
  struct Pick {
    std::vector<const ManifestEntry*> files;
    int32_t output_level;
    /// No file outside the pick has a record that was written before those inside it.
    bool has_oldest;
  };

  /// The bounds of how many sorted runs a merge takes at once, whatever the memory budget.
  static constexpr size_t kMinMergedRuns = 8;
  static constexpr size_t kMaxMergedRuns = 32;

  /// False if the bucket has too few files to need a compaction.
  bool MayBeDue(const EntryViews& files) const;
  /// The newest runs of a bucket, if it has too many.
  std::optional<Pick> PickIfDue(const std::vector<const ManifestEntry*>& files,
                                const MergeRules& rules) const;
  /// The runs at level 0, if there are any, and those after them that are hardly larger.
  std::optional<Pick> PickLevelZero(const EntryViews& files) const;
  Pick PickAll(const std::vector<const ManifestEntry*>& files) const;

  /// A merge holds a file of each run open. If writers have left more than `run_count`, picks their
  /// oldest. Where rows are folded, it takes all that is older too, or they might not become fewer.
  Result<std::optional<Pick>> PickIfCrowded(const EntryViews& files, const MergeRules& rules,
                                            size_t run_count) const;

  /// Whether a file of an append table is to be rewritten for its deleted rows.
  bool HasManyDeletedRows(int64_t deleted_count, int64_t row_count, bool only_if_due) const {
    return static_cast<double>(deleted_count) >
           (only_if_due ? max_deleted_share * static_cast<double>(row_count) : 0);
  }

 private:
  size_t ExtendBySize(std::span<const LevelRun> runs, size_t count) const;
  Pick PickNewest(const EntryViews& files, std::span<const LevelRun> runs, size_t count) const;
};

}  // namespace headrace
