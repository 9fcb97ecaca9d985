#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "format/blob/sources.h"
#include "format/file_format.h"
#include "format/rolling_writer.h"
#include "index/file_index/indexing_writer.h"
#include "metadata/table_context.h"

namespace headrace {

/// Which files the columns of a table go to: a normal file, a series of blob or video files for
/// each such column, and with `vector.file.format` one series for all vector columns.
class FilePlan {
 public:
  /// Gives the path of a new file that ends so. Thread-safe.
  using NextPath = std::function<std::string(std::string_view suffix)>;

  struct Request {
    std::vector<int> columns;  ///< The table's columns that are stored, in ascending order.
    /// The rows exist already. They need no normal file, and behind the table's columns a batch has
    /// one of booleans for each of blob_columns(), which marks the rows that keep their blob.
    bool is_update = false;
    BlobConsumer consumer = {};
    InterruptCheck interrupt_check = {};
  };

  /// Refuses types and options that do not go together.
  static Result<FilePlan> Make(const TableContext& table, const Request& request);

  Status CheckAvailable() const;

  /// For each column of the table.
  const std::vector<RowLimits>& limits() const { return limits_; }

  /// The columns whose blobs go to external storage, or to packs, before a file writer sees them.
  const std::vector<int>& external_columns() const { return external_columns_; }

  const std::shared_ptr<const BlobSources>& sources() const { return sources_; }

  const FileIndexPlan& indexes() const { return indexes_; }

  /// The columns that go to blob or video files.
  const std::vector<int>& blob_columns() const { return blob_columns_; }

  /// As in FileFormat.
  bool takes_borrowed_rows() const {
    return parts_.size() == 1 && parts_[0].format->takes_borrowed_rows();
  }

  /// Takes batches with every column of the table. Sidecars end with their normal file, and those
  /// that have a size of their own also roll. If there are blob_columns(), it keeps nothing of a
  /// batch once Write returns. The plan must outlive it.
  std::unique_ptr<FileWriter> NewWriter(const NextPath& next_path, RollingTargets targets) const;

 private:
  enum class Role : uint8_t { kNormal, kBlobs, kVectors };

  struct Part {
    Role role;
    std::vector<int> columns;
    std::vector<int> inputs;
    std::unique_ptr<FileFormat> format;
    int64_t target_size_bytes;  // The size at which a sidecar ends.
  };

  Status AddNormalPart(const TableContext& table, const std::vector<int>& columns, bool is_alone);
  Status AddBlobPart(const TableContext& table, int column, const Request& request);
  Status AddVectorPart(const TableContext& table, const std::vector<int>& columns);
  void AddPart(Role role, const std::vector<int>& columns, std::unique_ptr<FileFormat> format,
               int64_t target_size_bytes);
  bool RollsAlone(const Part& part, RollingTargets targets) const;
  FileWriterFactory FilesOf(const Part& part, const NextPath& next_path,
                            int64_t target_size_bytes) const;

  WriteOptions write_options_;
  FileIndexPlan indexes_;    // Those of the normal files.
  std::vector<Part> parts_;  // In the order in which a commit needs their files.
  std::vector<RowLimits> limits_;
  std::vector<int> blob_columns_;
  std::vector<int> external_columns_;
  std::shared_ptr<const BlobSources> sources_;
  WorkerPool* pool_ = nullptr;  // Null if a consumer needs the caller's thread.
};

}  // namespace headrace
