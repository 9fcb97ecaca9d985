// A format turns canonical batches into the bytes of one file, and back. It knows nothing of
// buckets, manifests or snapshots.
//
// Everything that writes files is a FileWriter: each format, and each wrapper that rolls files,
// deals columns out to sidecars, shreds maps or builds indexes. A table with a blob column is
// written by
//
//   Rolling(ColumnSplit(Parquet, Rolling(Blob)))
//
// A file has one owner, its PendingFile, from before its first byte. So no writer has cleanup code.
// Finishing and handing over are separate steps: if Finish fails, nothing has been handed over, and
// calling it again rewrites nothing.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/data_file.h"
#include "headrace/error.h"
#include "headrace/types.h"
#include "io/pending_file.h"

namespace headrace {

/// What a manifest says of the records in a file of a keyed table.
struct RecordSummary {
  std::vector<DataField> key_fields = {};
  List first_key = {};
  List last_key = {};
  std::vector<ColumnStats> key_stats = {};
  int64_t min_sequence_number = std::numeric_limits<int64_t>::max();
  int64_t max_sequence_number = -1;
  int64_t retraction_count = 0;
  bool is_changelog = false;
};

/// A finished, durable file that no snapshot names yet.
struct WrittenFile {
  PendingFile file;
  int64_t size_bytes = 0;
  int64_t row_count = 0;
  std::vector<ColumnStats> stats;  ///< For each column that the file holds.
  /// The positions of those columns in the table. Empty if the file holds all.
  std::vector<int> columns = {};
  /// Files that are committed or deleted together with this one.
  std::vector<PendingFile> extra_files = {};
  std::optional<RecordSummary> records = {};
  /// Its file indexes, if they are small enough for its manifest entry.
  std::optional<std::string> embedded_index = {};
};

struct WriterLoad {
  int64_t flushable_bytes() const { return memory_bytes - index_bytes; }

  int64_t size_bytes = 0;    ///< How large the current file would be if it ended now.
  int64_t memory_bytes = 0;  ///< What the writer holds until it is flushed or finished.
  int open_files = 0;
  bool is_full = false;       ///< The file should end soon, whatever its size.
  bool expects_more = false;  ///< Rows may come that must be in the same file as the last one.
  int64_t index_bytes = 0;    ///< The part of `memory_bytes` that file indexes hold until Finish.
};

/// While a row group or file is stored in the background, the next may grow to this
/// size. More would hide little more of the wait, and take memory.
constexpr int64_t MaxOverlapBytes(int64_t stored_bytes) { return stored_bytes / 8; }

struct BacklogLimits {
  /// How much may wait to be compressed, in all files of a format together.
  int64_t max_bytes = 0;
  /// The size of a file with a backlog is an estimate. It must be exact as it nears this target.
  int64_t target_size_bytes = 0;
};

/// Turns canonical batches into files. Writers hold other writers, and only this interface is
/// inherited. Dropping a writer that still has files is the abort: their owners delete them.
class FileWriter {
 public:
  virtual ~FileWriter() = default;

  /// `batch` has at least one row. After a failure of Write or Flush, rows may be lost, and the
  /// writer is fit only to be dropped.
  virtual Status Write(const arrow::RecordBatch& batch) = 0;

  /// How many rows from `begin`, and at least one, can be written before the size may have grown
  /// by `size_bytes`. For writers whose size does not follow that of their input.
  virtual std::optional<int64_t> RowsToGrowBy(const arrow::RecordBatch& /*batch*/,
                                              int64_t /*begin*/, int64_t /*size_bytes*/) const {
    return std::nullopt;
  }

  /// How many rows from `begin` must be in the same file as the last one written.
  virtual int64_t RowsThatMustFollow(const arrow::RecordBatch& /*batch*/, int64_t /*begin*/) const {
    return 0;
  }

  /// Lets the writer go on compressing and storing in the background after Write has returned. A
  /// wrapper that passes this on must pass on ClearBacklog too.
  virtual void AllowBacklog(const BacklogLimits& /*limits*/) {}

  /// Waits for the work in the background. That frees memory and open files, and ends nothing
  /// early.
  virtual Status ClearBacklog() { return Status::OK(); }

  /// Adds an entry to the file's footer. Call it before Finish. Not every format has such entries.
  virtual Status AddFooterEntry(const std::string& key, const std::string& /*value*/) {
    return Status::NotImplemented("this format cannot store ", key);
  }

  /// Moves what is held in memory to storage, without ending the file. It does no more than clear
  /// the backlog if that frees over half.
  virtual Status Flush() = 0;

  virtual WriterLoad load() const = 0;

  /// With a backlog: starts the work of Finish in the background, and returns whether it did. Only
  /// Finish may then be called, and its failure is final.
  virtual bool FinishInBackground() { return false; }

  /// May be called again after a failure. It then does only what is left, or, if rows were lost,
  /// returns the same error.
  virtual Status Finish() = 0;

  /// Hands over the finished files, with no I/O. Call it after Finish.
  virtual void MoveFilesTo(std::vector<WrittenFile>& out) = 0;
};

/// Makes the writer of a next file. Creating the file itself waits until there are bytes for it.
using FileWriterFactory = std::function<std::unique_ptr<FileWriter>()>;

}  // namespace headrace
