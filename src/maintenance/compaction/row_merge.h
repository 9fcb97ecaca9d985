#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "maintenance/compaction/bucket_rewrite.h"
#include "maintenance/compaction/key_lookup.h"
#include "merge/sorted_runs.h"
#include "read/record_scan.h"

namespace headrace {

/// Merges all records of each key into one, which is the key's whole row. That is right only if no
/// older record is left out, so it is for the oldest runs of a bucket, or else looks each key up in
/// the older ones. On the way it marks the rows that it replaces in deletion vectors, writes the
/// changelog, and drops expired rows.
class RowMerge {
 public:
  /// What becomes of a key whose merge gives a retraction. Unless it is dropped, that goes on to
  /// act on the key's later records, such as a row that is older by `sequence.field`.
  enum class Retractions : uint8_t {
    kDropped,
    kAmongRows,
    kMasked,    ///< Among the rows, but marked in the deletion vector of its own file.
    kSetApart,  ///< In files of their own at level 0.
  };

  struct Plan {
    /// The runs that are older than those being merged. Only a table that looks keys up has any.
    std::vector<LevelRun> older_runs = {};
    /// The records from this level on are the rows that streaming readers have been told of.
    std::optional<int32_t> first_settled_level = {};
    Retractions retractions = Retractions::kAmongRows;
    bool drops_expired_rows = false;
  };

  /// `output` must outlive the merge.
  static Result<std::unique_ptr<RowMerge>> Open(BucketRewrite& output, Plan plan);
  RowMerge(BucketRewrite& output, Plan plan);

  /// Whether the merge of a file that overlaps no other in it gives that file's own records.
  bool LeavesAsItIs(const DataFileMeta& file) const;
  /// Has no new file span that one, which stays at their level and has none of the keys that are
  /// merged. Such files must come in the order of their keys, and before any section.
  Status KeepClearOf(const DataFileMeta& file);
  /// Merges a section into new files. Sections must come in the order of their keys.
  Status Rewrite(const FileGroup& section);
  /// Does all that Rewrite does but write the rows, for a file that stays as it is.
  Status PassOver(const FileGroup& lone_file);

 private:
  bool IsSettled(const DataFileMeta& file) const;
  Status Merge(const FileGroup& section, const RecordReader& reader, bool writes_rows);
  Result<SortedRecords> WithOlderRows(LeveledRecords records);
  Status Write(const MergedRows& merged, bool writes_rows);
  Status Store(const BatchPtr& records);
  Status StoreBetweenFences(BatchPtr rows);

  BucketRewrite* output_;
  const CompactionContext* context_;
  const MergeRules* rules_;
  Plan plan_;
  RecordReader reader_;
  RecordReader key_reader_;          // It reads only the columns that order records.
  std::optional<KeyLookup> lookup_;  // Unset if nothing depends on the older rows.
  std::deque<List> fences_;  // The lowest key of each file to keep clear of that is still ahead.
};

}  // namespace headrace
