// Finds the older rows of keys in the runs that a compaction leaves alone.
//
// Java builds a local key-value store of each older file, and asks it for one key at a time. But a
// compaction meets its keys in order, and the older runs are sorted too. So this is a join: a
// cursor moves forward through each run, and reads only the key columns, of only the files and row
// groups whose bounds take in a wanted key. The other columns are read where a key is found, if at
// all.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "index/bucket_deletions.h"
#include "merge/sorted_runs.h"
#include "read/record_scan.h"

namespace headrace {

class KeyLookup {
 public:
  /// The keys that one file has.
  struct Matches {
    const DataFileMeta* file;
    PodVector<uint32_t> rows = {};      ///< Their rows among the records that were looked up.
    PodVector<int64_t> positions = {};  ///< Their rows in the file.
    BatchPtr records = nullptr;         ///< The file's records of them, if values are read.
  };

  /// `runs` are above level 0, the newest first, and their files lie in `directory`. The rows that
  /// `deletions` marks are passed over, but not the retractions that it masks. That and `reader`
  /// must outlive the lookup.
  static Result<KeyLookup> Open(const RecordReader& reader, const std::vector<LevelRun>& runs,
                                const std::string& directory, const BucketDeletions& deletions,
                                bool reads_values);
  KeyLookup(KeyLookup&&) noexcept;
  KeyLookup& operator=(KeyLookup&&) = delete;
  ~KeyLookup();

  /// Finds the newest record of the key of each of those `rows`. The keys must rise, also from one
  /// call to the next.
  Result<std::vector<Matches>> Find(const arrow::RecordBatch& records, PodVector<uint32_t> rows);

 private:
  class RunCursor;
  KeyLookup();

  std::vector<std::unique_ptr<RunCursor>> runs_;
};

}  // namespace headrace
