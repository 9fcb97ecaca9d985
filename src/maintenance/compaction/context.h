#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "encoding/bitmap.h"
#include "format/file_writer.h"
#include "maintenance/compaction/policy.h"
#include "merge/row_expiry.h"
#include "metadata/bucket_change.h"
#include "read/column_source.h"
#include "read/table_view.h"
#include "write/file_plan.h"
#include "write/keyed_plan.h"
#include "write/write_settings.h"

namespace headrace {

/// What the buckets of one compaction, or of one edit, share. Its const methods are
/// thread-safe.
struct CompactionContext {
  /// A context for compacting the view's table, under that table's schema.
  static Result<CompactionContext> Of(TableView view, const InterruptCheck& interrupt_check);

  const TableContext& table() const { return *view.table; }

  /// Whether a rewritten row keeps its id by storing it. With data evolution its place gives it.
  bool rows_store_ids() const {
    return table().options.tracks_rows && !table().options.has_data_evolution;
  }
  /// What each lane may hold of rows that it has encoded or sorted.
  int64_t lane_share_bytes() const { return settings.budget.CompactionShareBytes(share_count); }
  /// About what a reader of the file holds beside the rows that it gives.
  int64_t OpenFileBytes(const DataFileMeta& file) const;

  /// Runs a task for each of `open_bytes`, which is what the files that it has open at once take.
  /// There are as many lanes as the budget has room for, and it sets `share_count` to suit them.
  /// Threads that have no lane help with the runs, columns and pages of the others.
  Status RunInLanes(std::vector<int64_t> open_bytes, const std::function<Status(size_t)>& task);

  /// For reading a bucket's files in batches that suit the budget. The arguments must outlive it.
  ScanContext ScanContextFor(const Bucket& bucket, StoredSchemas& stored_schemas) const;

  /// Whether the file has the deletes that a full compaction has logged and set apart. None of its
  /// keys is at the top level.
  bool HasLoggedDeletes(const DataFileMeta& file) const;

  /// With row tracking, its fields end with the row id. If rows_store_ids(), a sequence number
  /// follows.
  TableView view;
  /// The table as its rewritten files have it. If rows_store_ids(), it has those two columns too.
  TablePtr file_table = {};
  WriteSettings settings = {};
  int share_count = 1;  ///< Each rewrite gets one of this many shares of the budget.
  CompactionPolicy policy = {};
  FilePlan plan = {};                           ///< For all columns of `file_table`.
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
  /// Without a primary key: new deletion vectors that are not written yet, by data file.
  std::map<std::string, Bitmap> vectors = {};
  bool leaves_work = false;  ///< The bucket had too many runs to merge at once.
};

}  // namespace headrace
