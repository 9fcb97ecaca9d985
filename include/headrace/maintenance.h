// What Table::Maintain, ExpireSnapshots, RemoveOrphanFiles and Verify take and give.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "headrace/compaction.h"
#include "headrace/error.h"

namespace headrace {

/// A member that is not set comes from the table's `snapshot.num-retained.*` and
/// `snapshot.time-retained`.
struct ExpireOptions {
  /// Keep at least this many snapshots, whatever their age.
  std::optional<int64_t> retain_min = {};
  /// Keep at most this many snapshots, whatever their age.
  std::optional<int64_t> retain_max = {};
  /// A duration such as "1 h". Within the two counts above, a snapshot expires once the next one is
  /// this old.
  std::optional<std::string> older_than = {};
  bool dry_run = false;
  InterruptCheck interrupt_check = {};
  /// The external paths in which files may be deleted. Name only those that no other table uses,
  /// nor a copy of this one.
  std::vector<std::string> external_paths = {};
};

struct RemoveOrphanFilesOptions {
  /// Only files that are at least this old are deleted. Age is all that tells an orphan from a file
  /// that is yet to be committed, so less than an hour counts as an hour, unless `writers_stopped`.
  std::string older_than = "1 d";
  bool dry_run = false;
  InterruptCheck interrupt_check = {};
  /// As in ExpireOptions.
  std::vector<std::string> external_paths = {};
  /// The caller promises that nobody is writing to the table, or holds files that are yet to be
  /// committed.
  bool writers_stopped = false;
};

/// What was deleted or, in a dry run, would be.
struct CleanupSummary {
  int64_t snapshot_count = 0;
  /// The deleted files, sorted. The snapshot files themselves are not listed.
  std::vector<std::string> paths;
  int64_t size_bytes = 0;  ///< The total size of `paths`.
  /// The files and external paths that were kept because they might belong to someone else, each
  /// with the reason.
  std::map<std::string, std::string> kept;
  /// How many changelogs expired that had outlasted their snapshots.
  int64_t changelog_count = 0;
};

struct MaintainOptions {
  /// Changes nothing. The summary then lacks the snapshots that would expire only because a
  /// compaction or an expiry of partitions adds newer ones.
  bool dry_run = false;
  InterruptCheck interrupt_check = {};
  /// As in ExpireOptions.
  std::vector<std::string> external_paths = {};
};

/// What Table::Maintain did or, in a dry run, would do.
struct MaintenanceSummary {
  std::vector<std::string> created_tags;
  std::vector<std::string> expired_partitions;  ///< As Partition::name spells them.
  /// The partitions that cannot expire, since their values do not read as a time.
  std::vector<std::string> undated_partitions;
  CompactionSummary compaction;
  std::vector<std::string> expired_consumers;
  std::vector<std::string> expired_tags;
  /// The expired snapshots and changelogs, and the files that only they and the expired tags
  /// needed.
  CleanupSummary cleanup;
};

struct VerifyReport {
  int64_t file_count = 0;
  /// What is wrong. Each entry names its file, and a sound table has none.
  std::vector<std::string> problems;
  /// The checks that were left out because they need a feature which Headrace lacks.
  std::vector<std::string> skipped;
};

}  // namespace headrace
