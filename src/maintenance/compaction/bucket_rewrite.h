#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/pod_vector.h"
#include "index/bucket_deletions.h"
#include "maintenance/compaction/context.h"
#include "read/column_source.h"
#include "write/layer_writers.h"

namespace headrace {

/// The output of a compaction of one bucket with a primary key: it writes the new files, and lists
/// what they replace.
class BucketRewrite {
 public:
  /// New files go to `level`. `context` must outlive the rewrite.
  static Result<std::unique_ptr<BucketRewrite>> Open(const CompactionContext& context,
                                                     const BucketState& bucket, int32_t level);
  BucketRewrite(const CompactionContext& context, BucketChange change, int32_t level);

  const CompactionContext& context() const { return *context_; }
  const std::string& directory() const { return directory_; }
  ScanContext scan_context();
  BucketDeletions& deletions() { return deletions_; }

  /// Removes a file whose rows are written again, with its deletion vector.
  void Replace(const DataFileMeta& file);
  /// Moves a file to the level of the new ones as it is.
  void Move(DataFileMeta file);
  /// Takes records, of which each layer is a sorted run.
  Status Write(size_t layer, const BatchPtr& rows);
  /// Takes records of layer 0, and marks their retractions in the deletion vectors of the new
  /// files. The manifest counts none of those, so that other engines still read the files without a
  /// merge.
  Status WriteMasked(const BatchPtr& records);
  /// Takes records for a sorted run of their own at level 0, which only Finish ends.
  Status WriteApart(const BatchPtr& records);
  Status WriteChangelog(const arrow::RecordBatch& records);
  /// Ends the files that are open, so that later rows go to other files.
  Status EndFiles();
  Result<BucketCompaction> Finish();

 private:
  KeyedPlan::NextPath NextPath();
  std::unique_ptr<FileWriter> NewWriter(int32_t level);
  Status WriteTo(LayerWriters& writers, size_t layer, const BatchPtr& rows);
  Status EndFilesOf(LayerWriters& writers, int32_t level);
  Status MaskRetractionsIn(std::span<DataFileMeta> run);
  Status StayWithinBudget();
  void AddToChange(std::vector<WrittenFile> files, int32_t level);

  const CompactionContext* context_;
  int32_t level_;
  BucketCompaction result_;
  std::string directory_;
  FileNamer namer_;
  std::vector<RowLimits> limits_;  // For each column.
  StoredSchemas stored_schemas_;
  BucketDeletions deletions_;
  LayerWriters writers_;
  LayerWriters apart_writers_;
  // What WriteMasked has had since files were last ended, and where the retractions are in that.
  int64_t record_count_ = 0;
  PodVector<int64_t> retraction_positions_;
  std::unique_ptr<FileWriter> changelog_;  // Null until there are changes.
};

}  // namespace headrace
