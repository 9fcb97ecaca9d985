#include "ingest/preview_sink.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "api/table_access.h"
#include "commit/message_changes.h"
#include "encoding/binary_row.h"
#include "merge/sorted_records.h"
#include "metadata/partition_totals.h"
#include "types/arrow_mapping.h"

namespace headrace {

Result<std::unique_ptr<PreviewSink>> PreviewSink::Make(const LoadTarget& target,
                                                       const LoadOptions& options,
                                                       int64_t row_count) {
  ARROW_ASSIGN_OR_RAISE(const Table written, WithScopeOfOverwrite(target.table, options));
  const TablePtr& table = TableAccess::ContextOf(written);
  const bool overwrites = options.mode == LoadMode::kOverwrite;
  ARROW_ASSIGN_OR_RAISE(auto allowed, PartitionFilter::Make(*table, {options.partition}));
  ARROW_ASSIGN_OR_RAISE(auto writer, TableWriter::Open(table, {.overwrites = overwrites,
                                                               .partitions = allowed,
                                                               .only_checks = true}));
  return std::make_unique<PreviewSink>(LoadTarget{written, target.is_new}, overwrites,
                                       std::move(writer), std::move(allowed), row_count);
}

PreviewSink::PreviewSink(LoadTarget target, bool overwrites, std::unique_ptr<TableWriter> writer,
                         PartitionFilter allowed, int64_t row_count)
    : target_(std::move(target)),
      overwrites_(overwrites),
      writer_(std::move(writer)),
      allowed_(std::move(allowed)),
      schema_(ToArrowSchema(table().schema.fields)),
      missing_count_(row_count) {}

const TableContext& PreviewSink::table() const { return *TableAccess::ContextOf(target_.table); }

Status PreviewSink::Write(const arrow::RecordBatch& rows, int64_t row_number) {
  ARROW_ASSIGN_OR_RAISE(const auto parts, writer_->Rehearse(rows, row_number));
  for (const BatchPtr& records : parts) {
    if (overwrites_) CountPartitions(*records);
    if (missing_count_ > 0) KeepFirstRows(*records);
  }
  return Status::OK();
}

void PreviewSink::CountPartitions(const arrow::RecordBatch& records) {
  const KeyColumns& key = table().partitions.key();
  const MergeRules* rules = writer_->rules();
  const BinaryRows partitions(records, key);
  for (int64_t row = 0; row < records.num_rows(); ++row) {
    if (rules == nullptr || !rules->Ignores(KindsOf(records)[row]))
      ++row_counts_[SerializeRow(key.fields.size(), partitions[row])];
  }
}

void PreviewSink::KeepFirstRows(const arrow::RecordBatch& records) {
  const BatchPtr first = records.Slice(0, missing_count_);
  arrow::ArrayVector columns = first->columns();
  columns.resize(schema_->num_fields());  // Without the kinds of a keyed table.
  first_rows_.push_back(arrow::RecordBatch::Make(schema_, first->num_rows(), std::move(columns)));
  missing_count_ -= first->num_rows();
}

Result<std::vector<ReplacedPartition>> PreviewSink::FindReplaced() const {
  if (!overwrites_ || target_.is_new) return std::vector<ReplacedPartition>();
  ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotFile> latest, table().LatestSnapshot());
  ARROW_ASSIGN_OR_RAISE(PartitionTotals partitions,
                        latest ? PartitionsIn(table(), *latest) : PartitionTotals());
  ARROW_ASSIGN_OR_RAISE(const CommitOptions options, table().options.commit);
  const bool is_dynamic = options.overwrites_dynamically && !table().schema.partition_keys.empty();
  const PartitionTest is_allowed = PartitionsMatching(table(), allowed_);
  std::erase_if(partitions, [&](const auto& partition) {
    return is_dynamic ? !row_counts_.contains(partition.first) : !is_allowed(partition.first);
  });
  return Replacements(std::move(partitions), row_counts_);
}

Result<LoadPreview> PreviewSink::Finish() const {
  ARROW_ASSIGN_OR_RAISE(auto rows, arrow::Table::FromRecordBatches(schema_, first_rows_));
  ARROW_ASSIGN_OR_RAISE(auto replaced, FindReplaced());
  return LoadPreview{target_.table.schema(), target_.is_new, std::move(rows), std::move(replaced)};
}

}  // namespace headrace
