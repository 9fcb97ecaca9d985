#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "format/file_writer.h"
#include "maintenance/compaction/policy.h"
#include "merge/row_expiry.h"
#include "metadata/bucket_change.h"
#include "read/table_view.h"
#include "write/file_plan.h"
#include "write/keyed_plan.h"
#include "write/write_settings.h"

namespace headrace {

/// What the buckets of one compaction share. Thread-safe.
struct CompactionContext {
  /// A context for compacting the view's table, under that table's schema.
  static Result<CompactionContext> Of(TableView view, const InterruptCheck& interrupt_check);

  const TableContext& table() const { return *view.table; }
  /// Whether the file has the deletes that a full compaction has logged and set apart. None of its
  /// keys is at the top level.
  bool HasLoggedDeletes(const DataFileMeta& file) const;

  TableView view;
  WriteSettings settings = {};
  CompactionPolicy policy = {};
  FilePlan plan = {};
  std::unique_ptr<const KeyedPlan> keyed = {};  ///< Null without a primary key.
  std::optional<RowExpiry> expiry = {};
  /// Whether the table's changelog comes from compactions, and this one is to add to it.
  bool logs_changes = false;
  /// False if the result goes into a commit message, which cannot carry deletion vectors.
  bool may_write_vectors = true;
  InterruptCheck interrupt_check = {};  ///< May be called on any thread.
};

/// What a snapshot has of one bucket.
struct BucketState {
  EntryViews files;
  std::vector<IndexEntry> deletion_vectors = {};
};

/// The files of a bucket that a compaction replaces and adds, and the owners of the new ones.
struct BucketCompaction {
  BucketChange change = {};                 ///< It removes no file if there was nothing to do.
  std::vector<DataFile> descriptions = {};  ///< The files that it wrote, as a caller sees them.
  std::vector<WrittenFile> files = {};
  bool leaves_work = false;  ///< The bucket had too many runs to merge at once.
};

}  // namespace headrace
