#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "columns/key_normalizer.h"
#include "ingest/load.h"
#include "ingest/row_feed.h"
#include "metadata/partition_filter.h"
#include "write/row_kinds.h"

namespace headrace {

/// Checks rows as a writer would, keeps the first ones, and writes nothing. For an overwrite it
/// takes all rows, to count those of each partition.
class PreviewSink final : public RowSink {
 public:
  /// The options' partition must be parsed.
  static Result<std::unique_ptr<PreviewSink>> Make(const LoadTarget& target,
                                                   const LoadOptions& options, int64_t row_count);

  PreviewSink(LoadTarget target, bool overwrites, BatchConformer conformer, KeyNormalizer keys,
              std::unique_ptr<MergeRules> rules, RowKinds kinds, PartitionFilter allowed,
              int64_t row_count);

  Status Write(const arrow::RecordBatch& rows, int64_t row_number) override;
  bool has_failed() const override { return false; }
  int64_t room() const override { return overwrites_ ? RowSink::room() : missing_count_; }

  Result<LoadPreview> Finish() const;

 private:
  // By the partition's serialized binary row.
  using RowCounts = std::map<std::string, int64_t>;

  const TableContext& table() const;
  Status CountPartitions(const BatchPtr& rows, int64_t row_number, RowCounts& counts) const;
  Result<std::vector<ReplacedPartition>> FindReplaced() const;

  LoadTarget target_;
  bool overwrites_;
  BatchConformer conformer_;
  KeyNormalizer keys_;
  std::unique_ptr<MergeRules> rules_;  // Null without a primary key.
  RowKinds kinds_;
  PartitionFilter allowed_;
  int64_t missing_count_;  // How many more rows are to be kept.
  arrow::RecordBatchVector first_rows_;
  RowCounts row_counts_;
};

}  // namespace headrace
