#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "ingest/load.h"
#include "ingest/row_feed.h"
#include "metadata/partition_filter.h"
#include "write/table_writer.h"

namespace headrace {

/// Has a writer check rows, keeps the first ones, and writes nothing. For an overwrite it takes all
/// rows, to count those of each partition.
class PreviewSink final : public RowSink {
 public:
  /// The options' partition must be parsed.
  static Result<std::unique_ptr<PreviewSink>> Make(const LoadTarget& target,
                                                   const LoadOptions& options, int64_t row_count);

  PreviewSink(LoadTarget target, bool overwrites, std::unique_ptr<TableWriter> writer,
              PartitionFilter allowed, int64_t row_count);

  Status Write(const arrow::RecordBatch& rows, int64_t row_number) override;
  bool has_failed() const override { return false; }
  int64_t room() const override { return overwrites_ ? RowSink::room() : missing_count_; }

  Result<LoadPreview> Finish() const;

 private:
  const TableContext& table() const;
  void CountPartitions(const arrow::RecordBatch& records);
  void KeepFirstRows(const arrow::RecordBatch& records);
  Result<std::vector<ReplacedPartition>> FindReplaced() const;

  LoadTarget target_;
  bool overwrites_;
  std::unique_ptr<TableWriter> writer_;
  PartitionFilter allowed_;
  std::shared_ptr<arrow::Schema> schema_;
  int64_t missing_count_;  // How many more rows are to be kept.
  arrow::RecordBatchVector first_rows_;
  std::map<std::string, int64_t> row_counts_;  // By the partition's serialized binary row.
};

}  // namespace headrace
