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
#include "headrace/maintenance.h"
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

/// A table, with the schema it had when it was opened. Cheap to copy, and safe to share between
/// threads. A location is the path or URI of the table's directory. Storage options, such as
/// `s3.endpoint`, say how to reach it and are never stored.
class Table {
 public:
  static Result<Table> Open(std::string_view location, const Options& storage_options = {});

  /// Fails with kTableExists if there is a table already, and refuses a schema that Headrace
  /// could not write to.
  static Result<Table> Create(std::string_view location, Schema schema,
                              const Options& storage_options = {});

  /// The absolute path or the URI of the table's directory.
  const std::string& path() const;
  const Schema& schema() const;

  /// A message for each option key that looks like a misspelling of a known one.
  std::vector<std::string> Warnings() const;

  /// A handle on the same table with some options overridden. Nothing is stored, and options that
  /// decide where rows go cannot be changed.
  Result<Table> Copy(const Options& overrides) const;

  /// A handle whose writers and readers stay within `limits`.
  Result<Table> WithLimits(const ResourceLimits& limits) const;

  /// The path, the schema and the overridden options, for the same handle in another process of
  /// the same release. Making that reads no file. Storage options and thread counts are left out.
  std::string Serialize() const;
  static Result<Table> Deserialize(std::string_view bytes, const Options& storage_options = {});

  /// Makes all of the changes to the table's latest schema, in order, or none of them. Returns a
  /// handle with the new schema and the overrides of this one, which goes on under the old schema.
  Result<Table> Alter(const std::vector<SchemaChange>& changes) const;

  Result<std::optional<Snapshot>> LatestSnapshot() const;
  /// The snapshots that have not expired, the oldest first.
  Result<std::vector<Snapshot>> ListSnapshots() const;

  /// A tag names a snapshot, and keeps its files when the snapshot expires.
  Status CreateTag(std::string_view name, const TagOptions& options = {}) const;

  /// The names of the tags, sorted.
  Result<std::vector<std::string>> ListTags() const;

  /// Deletes the tag alone. The data files that only it needed become orphans.
  Status DeleteTag(std::string_view name) const;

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

  /// Deletes old snapshots, and the files that only they need. It spares what tags, branches and
  /// consumers need.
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
