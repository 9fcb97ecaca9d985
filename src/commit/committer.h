// Publishes table changes as snapshots.
//
// A commit takes no lock itself. It checks the new files and writes their manifests. Then it
// repeats these steps until it wins the race for the next snapshot, or a requirement fails:
//
//   1. Read the latest snapshot.
//   2. Check the change's requirements against the snapshots that have come since the last attempt.
//   3. Write the manifest lists of a snapshot on top of the latest, and wait for all the syncs.
//   4. Ask the store to publish that snapshot, only if the latest is still the same.
//
// If step 2 finds that others have written to the same keyed buckets, the caller may rebase the
// change: write its files again on top of the latest snapshot. The steps then start over with
// those.
//
// Until step 4 succeeds, the committer owns its manifests and the caller owns the data files. If
// the outcome of step 4 is unknown, both keep their files: an orphan only wastes space.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>

#include "commit/conflicts/overtaking.h"
#include "commit/snapshot_builder.h"
#include "commit/stream_history.h"
#include "metadata/manifest_writer.h"
#include "metadata/table_change.h"

namespace headrace {

class ConflictDetector;
class RetryPolicy;

/// The commit identifier of every batch commit, as in Java.
inline constexpr int64_t kBatchIdentifier = std::numeric_limits<int64_t>::max();

class Committer {
 public:
  /// Is called with kPublished or kUnknown as soon as a snapshot names the files of the change, or
  /// may name them. Their owner must then never delete them. It must not throw.
  using KeepFiles = std::function<void(PublishOutcome)>;

  /// Returns a change with the same effect on top of `latest`, which must last until the next call.
  /// It is told how long the commit has been trying.
  using Rebase = std::function<Result<const TableChange*>(
      const Overtaking&, const std::optional<SnapshotFile>& latest, int64_t age_millis)>;

  /// With a `stream`, all snapshots have its commit user, and an identifier is committed only once.
  static Result<Committer> Open(TablePtr table, InterruptCheck interrupt_check,
                                std::optional<StreamHistory> stream = {});

  const TableContext& table() const { return *table_; }
  const CommitOptions& options() const { return options_; }
  bool is_of_stream() const { return stream_.has_value(); }

  /// Returns nothing if the change is empty, or is a replay of one that the stream has committed.
  /// After any error but kCommitUnknown, no row is published.
  Result<std::optional<Snapshot>> Commit(const TableChange& change, int64_t identifier,
                                         const KeepFiles& keep_files, const Rebase& rebase = {});

  /// With row tracking, the entries of the last snapshot that this published, with their row ids.
  const std::vector<ManifestEntry>& numbered_entries() const { return numbered_entries_; }

  /// What the last snapshot that this published has overwritten.
  const std::vector<ReplacedPartition>& replaced_partitions() const { return replaced_partitions_; }

 private:
  // How the attempts with one change end: with its snapshot, as a replay, or with a rebased change.
  struct Outcome {
    std::optional<Snapshot> snapshot = {};
    const TableChange* rebased = nullptr;
  };

  Committer(TablePtr table, CommitOptions options, ManifestFormat manifest_format,
            InterruptCheck interrupt_check, std::optional<StreamHistory> stream);

  bool NeedsSnapshot(const TableChange& change) const;
  Status StoreSchema() const;
  Result<bool> IsReplay(const TableChange& change, int64_t identifier,
                        const std::optional<SnapshotFile>& latest);
  Result<std::optional<Snapshot>> CheckAndPublish(const TableChange& change, int64_t identifier,
                                                  const KeepFiles& keep_files,
                                                  const Rebase& rebase);
  Status MakeDurable(const TableChange& change, PendingSyncs& syncs) const;
  Result<Outcome> PublishWithRetries(const TableChange& change, int64_t identifier,
                                     const KeepFiles& keep_files, const Rebase& rebase,
                                     RetryPolicy& retries, PendingSyncs& syncs);
  /// Nothing if the change is overtaken.
  Result<std::optional<SnapshotFile>> Propose(const TableChange& change,
                                              const std::optional<SnapshotFile>& latest,
                                              ConflictDetector& conflicts,
                                              SnapshotBuilder& builder);
  PublishResult Publish(const TableChange& change, const SnapshotRef& expected, SnapshotFile& next);
  bool HasExpired(const std::optional<SnapshotFile>& snapshot) const;

  TablePtr table_;
  CommitOptions options_;
  ManifestFormat manifest_format_;
  InterruptCheck interrupt_check_;
  std::optional<StreamHistory> stream_;
  std::vector<ManifestEntry> numbered_entries_;
  std::vector<ReplacedPartition> replaced_partitions_;
  // The id of the latest schema, from its check until the next proposal has used it.
  std::optional<int64_t> checked_schema_id_;
  bool adds_columns_;  // The table exists, and the handle's schema is yet to be stored.
};

}  // namespace headrace
