#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/compaction.h"
#include "headrace/edit.h"
#include "headrace/error.h"
#include "headrace/history.h"
#include "headrace/identifier.h"
#include "headrace/maintenance.h"
#include "headrace/partition.h"
#include "headrace/read.h"
#include "headrace/schema.h"
#include "headrace/schema_change.h"
#include "headrace/snapshot.h"
#include "headrace/stream.h"
#include "headrace/stream_read.h"
#include "headrace/write.h"

namespace headrace {

/// What a scheduler has granted to one task.
struct ResourceLimits {
  /// How many threads encode. With 1, the caller's own thread does all the work.
  int32_t thread_count = 1;
  /// A cap on `write-buffer-size`.
  std::optional<int64_t> buffer_bytes = {};
};

/// One branch of a table, with the schema it had when it was opened. Cheap to copy, and safe to
/// share between threads. A location is the path or URI of the table's directory. Storage options,
/// such as `s3.endpoint`, say how to reach it and are never stored.
class Table {
 public:
  /// Opens the main branch, or another if the location ends as in "orders$branch_audit".
  static Result<Table> Open(std::string_view location, const Options& storage_options = {});

  /// Fails with kTableExists if there is a table already, and refuses a schema that Headrace
  /// could not write to.
  static Result<Table> Create(std::string_view location, Schema schema,
                              const Options& storage_options = {});

  /// The absolute path or the URI of the table's directory.
  const std::string& path() const;
  /// The name, with no branch, by which the table's catalog knows it. Nothing for a table that was
  /// opened by its path or through a file system catalog.
  std::optional<Identifier> identifier() const;
  /// The name of the handle's branch, which is "main" unless another was asked for.
  std::string branch() const;
  const Schema& schema() const;

  /// A message for each option key that looks like a misspelling of a known one.
  std::vector<std::string> Warnings() const;

  /// A handle on the same table with some options overridden. Nothing is stored, and options that
  /// decide where rows go cannot be changed. With the option `branch`, it is a handle on that
  /// branch, under the branch's latest schema.
  Result<Table> Copy(const Options& overrides) const;

  /// A handle whose writers and readers stay within `limits`.
  Result<Table> WithLimits(const ResourceLimits& limits) const;

  /// The path, the identifier, the schema and the overridden options, for the same handle in
  /// another process of the same release. Catalog options, storage options and thread counts are
  /// left out.
  std::string Serialize() const;
  /// Reads no file. It refuses a table with an identifier, which needs Catalog::DeserializeTable.
  static Result<Table> Deserialize(std::string_view bytes, const Options& storage_options = {});

  /// Makes all of the changes to the table's latest schema, in order, or none of them. Returns a
  /// handle with the new schema and the overrides of this one, which goes on under the old schema.
  Result<Table> Alter(const std::vector<SchemaChange>& changes) const;

  Result<std::optional<Snapshot>> LatestSnapshot() const;
  /// The snapshots that have not expired, the oldest first.
  Result<std::vector<Snapshot>> ListSnapshots() const;
  /// Fails with kSnapshotNotFound if there is no such snapshot, or it has expired.
  Result<Snapshot> GetSnapshot(int64_t id) const;

  /// Makes an earlier snapshot the latest again, and discards the snapshots, tags and changelogs
  /// that came after it. That includes any commit that comes while it runs. The schema stays, and
  /// the discarded files become orphans. A compaction that its commit had made for readers
  /// is made again. It takes back one snapshot after another, so after a failure the table may be
  /// at one in between: call it again.
  Result<RollbackSummary> RollbackTo(const RollbackTarget& target,
                                     const RollbackOptions& options = {}) const;

  /// A tag names a snapshot, and keeps its files when the snapshot expires. Each branch has tags of
  /// its own. Fails with kTagExists if the name is taken.
  Status CreateTag(std::string_view name, const TagOptions& options = {}) const;
  /// The names of the tags, sorted.
  Result<std::vector<std::string>> ListTags() const;
  /// The tags, sorted by name.
  Result<std::vector<Tag>> DescribeTags() const;

  // These four fail with kTagNotFound if there is no tag of that name.
  Result<Tag> GetTag(std::string_view name) const;
  /// Points the tag at another snapshot, in one step.
  Status ReplaceTag(std::string_view name, const TagOptions& options = {}) const;
  Status RenameTag(std::string_view name, std::string_view new_name) const;
  /// Deletes the tag alone. The data files that only it needed become orphans.
  Status DeleteTag(std::string_view name) const;

  /// A branch has snapshots, schemas and tags of its own, and shares the table's files. It starts
  /// with the rows and the schema of a tag, or else with no rows and the latest schema. Fails with
  /// kBranchExists if the name is taken.
  Status CreateBranch(std::string_view name, const std::optional<std::string>& tag = {}) const;
  /// The names of the branches other than the main one, sorted.
  Result<std::vector<std::string>> ListBranches() const;
  /// The same branches, with their details.
  Result<std::vector<Branch>> DescribeBranches() const;

  // These four fail with kBranchNotFound if there is no branch of that name.
  /// The same as Copy with the option `branch`.
  Result<Table> OpenBranch(std::string_view name) const;
  /// Gives this handle's branch the snapshots, schemas and tags that the named one has added. Fails
  /// with kCommitConflict if it has changes that the named one lacks, unless they are to be
  /// discarded. It adds one snapshot after another, so after a failure call it again.
  Result<FastForwardSummary> FastForward(std::string_view name,
                                         const FastForwardOptions& options = {}) const;
  /// Refused on an object store.
  Status RenameBranch(std::string_view name, std::string_view new_name) const;
  /// Deletes the branch's history. The data files that only it needed become orphans.
  Status DropBranch(std::string_view name) const;

  /// The partitions that have a file in the latest snapshot, sorted by name. It reads no data file.
  Result<std::vector<Partition>> ListPartitions() const;

  /// Does all that the options of the table's latest schema ask for: makes the automatic tags that
  /// are due, expires partitions, compacts where that is due, and expires consumers, tags,
  /// snapshots and changelogs. If one step fails, the others still run, and its error is returned.
  Result<MaintenanceSummary> Maintain(const MaintainOptions& options = {}) const;

  /// Merges each bucket of a keyed table into one sorted run, or joins the small files of an append
  /// table. Rows that wait in postponed buckets get real ones first. The old files stay for older
  /// snapshots. Unlike the compaction after a commit, it forgets deletes, so a row that comes later
  /// with a lower `sequence.field` is no longer held off. It is refused beside another engine's
  /// running stream.
  Result<CompactionSummary> Compact(const InterruptCheck& interrupt_check = {}) const;
  Result<CompactionSummary> Compact(const CompactOptions& options,
                                    const InterruptCheck& interrupt_check = {}) const;
  /// How many records of the latest snapshot readers do not see until the table is compacted.
  Result<int64_t> CountHiddenRows() const;

  /// Deletes old snapshots and changelogs, and the files that only they need. It spares what tags,
  /// branches and consumers need.
  Result<CleanupSummary> ExpireSnapshots(const ExpireOptions& options = {}) const;

  /// Deletes old files that no snapshot, tag or branch needs.
  Result<CleanupSummary> RemoveOrphanFiles(const RemoveOrphanFilesOptions& options = {}) const;

  /// Reads every file that a snapshot, tag or branch needs, and reports whatever makes the table
  /// unreadable or its rows wrong. It may run beside writers and an expiry.
  Result<VerifyReport> Verify(const InterruptCheck& interrupt_check = {}) const;

  BatchWriteBuilder NewBatchWriteBuilder() const;
  /// Each builder starts with a new commit user of its own.
  Result<StreamWriteBuilder> NewStreamWriteBuilder() const;
  /// For deleting, updating and merging rows, each as one snapshot.
  RowEditor NewRowEditor() const;
  ReadBuilder NewReadBuilder() const;
  /// For following the table's changes, one snapshot after another.
  StreamReadBuilder NewStreamReadBuilder() const;

 private:
  friend struct TableAccess;
  explicit Table(std::shared_ptr<const TableContext> context);

  std::shared_ptr<const TableContext> context_;
  // The stored schema, with the overrides among its options.
  std::shared_ptr<const Schema> schema_;
};

}  // namespace headrace
