#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "expression/filter.h"
#include "merge/merge_rules.h"
#include "merge/sorted_records.h"
#include "read/column_source.h"
#include "read/file_group.h"
#include "read/file_scan.h"

namespace headrace {

/// Reads the files of one keyed table as batches of records, as MergeRules describes those.
class RecordReader {
 public:
  /// Reads `columns` and those that a merge needs. `rules` and all that `context` points to must
  /// outlive the reader, and the reader its scans.
  RecordReader(const ScanContext& context, const MergeRules& rules,
               const std::vector<int>& columns);
  RecordReader(const RecordReader&) = delete;
  RecordReader& operator=(const RecordReader&) = delete;
  ~RecordReader() = default;

  const MergeRules& rules() const { return *rules_; }
  const TableContext& table() const { return *view_.table; }
  /// Its view has the sequence number and the kind as further columns.
  const ScanContext& context() const { return context_; }
  /// The positions in a record of the columns that are read.
  const std::vector<int>& columns() const { return columns_; }
  /// Makes records of a batch that has the columns at those positions.
  BatchPtr ToRecords(const arrow::RecordBatch& read, const std::vector<int>& columns) const;
  /// Gives all records of one file, in the order in which it has them.
  Status ForEachBatch(const FileGroup::File& file, const BatchSink& sink) const;

 private:
  const MergeRules* rules_;
  TableView view_;
  ScanContext context_;
  std::vector<int> columns_;
  std::shared_ptr<arrow::Schema> schema_;
};

/// Goes through the sorted runs of a section side by side. Each step takes every run's records up
/// to one key, which are then all that there are of those keys. Deletion vectors remove rows, but
/// no retraction: a compaction masks those only for readers that do not merge.
class RecordScan {
 public:
  struct Request {
    /// Keys whose merged row cannot match this may be left out.
    const Filter* filter = nullptr;
    /// Records are settled from this level on. Unset means that none is.
    std::optional<int32_t> first_settled_level = {};
    /// Further records at level 0, sorted by key. Unlike a file, they may repeat a key. Not with a
    /// filter.
    BatchPtr postponed = nullptr;
  };
  /// All the records of some keys.
  struct KeyRange {
    bool is_end() const { return records.batches.empty(); }

    LeveledRecords records;
    /// The records are one batch of one file, so they are sorted and no key comes twice.
    bool is_of_one_file = false;
  };

  /// `reader` and `section` must outlive the scan.
  RecordScan(const RecordReader& reader, const FileGroup& section, const Request& request);
  RecordScan(const RecordScan&) = delete;
  RecordScan& operator=(const RecordScan&) = delete;
  ~RecordScan();

  Result<KeyRange> Next();

 private:
  class RunCursor;

  Status Fill();

  const RecordReader* reader_;
  std::optional<int32_t> first_settled_level_;
  // Where files are merged, the filter as far as it is on the key. A record may be left out only
  // together with all others of its key, or an older one would show.
  std::optional<Filter> key_filter_;
  ScanContext context_;    // With one run's share of the bytes that are read at once.
  bool is_large_ = false;  // Whether it pays to read the runs side by side.
  std::vector<std::unique_ptr<RunCursor>> runs_;  // Those that may have more records.
};

}  // namespace headrace
