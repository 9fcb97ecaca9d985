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

namespace headrace {

Result<std::unique_ptr<PreviewSink>> PreviewSink::Make(const LoadTarget& target,
                                                       const LoadOptions& options,
                                                       int64_t row_count) {
  ARROW_ASSIGN_OR_RAISE(Table written, WithScopeOfOverwrite(target.table, options));
  const TableContext& table = *TableAccess::ContextOf(written);
  const Schema& schema = table.schema;
  ARROW_ASSIGN_OR_RAISE(auto pool, WorkerPool::Shared());
  ARROW_ASSIGN_OR_RAISE(
      auto defaults,
      DefaultValues::Of(schema, table.options, std::vector<RowLimits>(schema.fields.size())));
  ARROW_ASSIGN_OR_RAISE(auto keys, KeyNormalizer::Of(schema, table.options));
  std::unique_ptr<MergeRules> rules;
  if (table.has_primary_key()) {
    rules = std::make_unique<MergeRules>();
    ARROW_ASSIGN_OR_RAISE(*rules, MergeRules::Of(schema, table.options));
  }
  ARROW_ASSIGN_OR_RAISE(auto kinds, RowKinds::Of(schema, table.options, rules.get()));
  ARROW_ASSIGN_OR_RAISE(auto allowed, PartitionFilter::Make(table, {options.partition}));
  return std::make_unique<PreviewSink>(
      LoadTarget{written, target.is_new}, options.mode == LoadMode::kOverwrite,
      BatchConformer(schema.fields, std::move(pool), std::move(defaults)), std::move(keys),
      std::move(rules), std::move(kinds), std::move(allowed), row_count);
}

PreviewSink::PreviewSink(LoadTarget target, bool overwrites, BatchConformer conformer,
                         KeyNormalizer keys, std::unique_ptr<MergeRules> rules, RowKinds kinds,
                         PartitionFilter allowed, int64_t row_count)
    : target_(std::move(target)),
      overwrites_(overwrites),
      conformer_(std::move(conformer)),
      keys_(std::move(keys)),
      rules_(std::move(rules)),
      kinds_(std::move(kinds)),
      allowed_(std::move(allowed)),
      missing_count_(row_count) {}

const TableContext& PreviewSink::table() const { return *TableAccess::ContextOf(target_.table); }

Status PreviewSink::Write(const arrow::RecordBatch& rows, int64_t row_number) {
  arrow::RecordBatchVector parts;
  RowCounts counts;
  for (int64_t begin = 0; parts.empty() || begin < rows.num_rows();
       begin += parts.back()->num_rows()) {
    ARROW_ASSIGN_OR_RAISE(parts.emplace_back(), conformer_.ConformSome(rows, begin, row_number));
    ARROW_RETURN_NOT_OK(CountPartitions(parts.back(), row_number + begin, counts));
  }

  for (const auto& [partition, count] : counts) {
    if (count > 0) row_counts_[partition] += count;
  }
  for (const BatchPtr& part : parts) {
    if (missing_count_ == 0) break;
    first_rows_.push_back(part->Slice(0, missing_count_));
    missing_count_ -= first_rows_.back()->num_rows();
  }
  return Status::OK();
}

Status PreviewSink::CountPartitions(const BatchPtr& rows, int64_t row_number,
                                    RowCounts& counts) const {
  const KeyColumns& key = table().partitions.key();
  ARROW_ASSIGN_OR_RAISE(const BatchPtr normal, keys_.Normalize(rows, row_number));
  ARROW_ASSIGN_OR_RAISE(const BatchPtr records, kinds_.AddKinds(normal, row_number));
  const BinaryRows partitions(*normal, key);
  for (int64_t row = 0; row < rows->num_rows(); ++row) {
    const std::string partition = SerializeRow(key.fields.size(), partitions[row]);
    const auto [count, is_new] = counts.try_emplace(partition, 0);
    if (!rules_ || !rules_->Ignores(KindsOf(*records)[row])) ++count->second;
    if (!is_new) continue;
    ARROW_ASSIGN_OR_RAISE(const List values, DeserializeRow(key.fields, partition));
    ARROW_RETURN_NOT_OK(
        Annotate(allowed_.CheckMatches(table(), values), Format("row {}", row_number + row)));
  }
  return Status::OK();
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
  ARROW_ASSIGN_OR_RAISE(auto rows,
                        arrow::Table::FromRecordBatches(conformer_.schema(), first_rows_));
  ARROW_ASSIGN_OR_RAISE(auto replaced, FindReplaced());
  return LoadPreview{target_.table.schema(), target_.is_new, std::move(rows), std::move(replaced)};
}

}  // namespace headrace
