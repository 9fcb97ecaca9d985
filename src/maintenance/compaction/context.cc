#include "maintenance/compaction/context.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "options/option_keys.h"
#include "types/fields.h"
#include "types/system_fields.h"

namespace headrace {
namespace {

// A rewrite copies only the table's own blobs, which the caller's list of sources need not name.
Result<TablePtr> FileTableOf(const CompactionContext& context) {
  SchemaInUse use = context.table();
  if (use.overrides.erase(std::string(kBlobSourcesOption)) == 0 && !context.rows_store_ids())
    return context.view.table;
  if (context.rows_store_ids()) use.schema.fields = context.view.fields;
  return context.table().With(std::move(use));
}

int64_t LeafCountOf(const std::vector<DataField>& fields) {
  int64_t count = 0;
  for (const DataField& field : fields)
    count += std::max<int64_t>(LeafCountOf(field.type.children()), 1);
  return count;
}

}  // namespace

Result<CompactionContext> CompactionContext::Of(TableView view,
                                                const InterruptCheck& interrupt_check) {
  CompactionContext context{.view = std::move(view)};
  const TableContext& table = context.table();
  ARROW_RETURN_NOT_OK(ExternalPaths::CheckHostsAreAllowed(table));
  ARROW_ASSIGN_OR_RAISE(context.settings, WriteSettings::Of(table.options));
  ARROW_ASSIGN_OR_RAISE(const CompactionOptions options, table.options.compaction);
  context.share_count = table.environment.pool->thread_count();
  context.policy = {options};
  context.view.fields = table.schema.fields;
  if (table.options.tracks_rows) context.view.fields.push_back(RowIdField());
  if (context.rows_store_ids()) {
    // A null stands for the highest sequence number of the file.
    DataField& number = context.view.fields.emplace_back(SequenceNumberField());
    number.type = number.type.WithNullable(true);
  }
  ARROW_ASSIGN_OR_RAISE(context.file_table, FileTableOf(context));
  ARROW_ASSIGN_OR_RAISE(
      context.plan,
      FilePlan::Make(*context.file_table, {PositionsOf(context.file_table->schema.fields)}));
  if (table.has_primary_key()) {
    ARROW_ASSIGN_OR_RAISE(context.keyed, KeyedPlan::Make(table));
  }
  if (const std::optional<RowLifetime>& lifetime = options.row_lifetime) {
    context.expiry.emplace(*lifetime, table.schema.fields[lifetime->column],
                           table.environment.clock->NowMillis());
  }
  context.logs_changes = table.options.changelog_producer == ChangelogProducer::kLookup ||
                         table.options.changelog_producer == ChangelogProducer::kFullCompaction;
  context.interrupt_check = table.environment.pool->ForCallersThread(interrupt_check);
  return context;
}

// For each leaf that is a decompressor, a dictionary, and a page both as it is stored and expanded.
int64_t CompactionContext::OpenFileBytes(const DataFileMeta& file) const {
  constexpr int64_t kDecoderBytes = int64_t{64} << 10;
  constexpr int64_t kMaxLeafBytes = int64_t{3} << 20;
  constexpr double kHeldPerStoredByte = 4;
  // The rows of a page, with an allowance for the dictionary. Keyed tables have short pages.
  const double held_rows = keyed ? 32'768 : 131'072;
  const int64_t leaf_count = LeafCountOf(table().schema.fields) + (keyed ? 2 : 0);
  const double share =
      std::min(1.0, held_rows / std::max(static_cast<double>(file.row_count), 1.0));
  const double page_bytes = kHeldPerStoredByte * share * static_cast<double>(file.file_size_bytes);
  return (leaf_count * kDecoderBytes) +
         static_cast<int64_t>(
             std::clamp(page_bytes, 0.0, static_cast<double>(leaf_count * kMaxLeafBytes)));
}

Status CompactionContext::RunInLanes(std::vector<int64_t> open_bytes,
                                     const std::function<Status(size_t)>& task) {
  WorkerPool& pool = *table().environment.pool;
  std::ranges::sort(open_bytes, std::greater());
  std::partial_sum(open_bytes.begin(), open_bytes.end(), open_bytes.begin());
  const auto fitting = std::ranges::upper_bound(open_bytes, settings.budget.max_open_file_bytes());
  const int lane_count =
      static_cast<int>(std::clamp<int64_t>(fitting - open_bytes.begin(), 1, pool.thread_count()));
  // The files of a lone lane may take more than their part, so it gets no more than one of two.
  share_count = std::max(lane_count, 2);

  std::vector<Status> outcomes(open_bytes.size());
  std::atomic<size_t> next = 0;
  ARROW_RETURN_NOT_OK(pool.ParallelFor(lane_count, [&](size_t /*lane*/) {
    for (size_t i = next++; i < outcomes.size(); i = next++) {
      outcomes[i] = CatchExceptions([&] { return task(i); });
      if (!outcomes[i].ok()) next = outcomes.size();
    }
    return Status::OK();
  }));
  for (const Status& outcome : outcomes) ARROW_RETURN_NOT_OK(outcome);
  return Status::OK();
}

ScanContext CompactionContext::ScanContextFor(const Bucket& bucket,
                                              StoredSchemas& stored_schemas) const {
  return {.view = &view,
          .partition = &bucket.partition,
          .stored_schemas = &stored_schemas,
          .batch_bytes = settings.budget.CompactionReadBytes(share_count)};
}

bool CompactionContext::HasLoggedDeletes(const DataFileMeta& file) const {
  return table().options.changelog_producer == ChangelogProducer::kFullCompaction &&
         file.level == 0 && file.file_source == kCompactedFileSource &&
         file.delete_row_count == file.row_count;
}

}  // namespace headrace
