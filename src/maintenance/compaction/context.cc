#include "maintenance/compaction/context.h"

#include <utility>

#include "types/fields.h"

namespace headrace {

Result<CompactionContext> CompactionContext::Of(TableView view,
                                                const InterruptCheck& interrupt_check) {
  CompactionContext context{.view = std::move(view)};
  const TableContext& table = context.table();
  ARROW_ASSIGN_OR_RAISE(context.settings, WriteSettings::Of(table.options));
  ARROW_ASSIGN_OR_RAISE(const CompactionOptions options, table.options.compaction);
  context.policy = {options};
  ARROW_ASSIGN_OR_RAISE(context.plan, FilePlan::Make(table, {PositionsOf(table.schema.fields)}));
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

bool CompactionContext::HasLoggedDeletes(const DataFileMeta& file) const {
  return table().options.changelog_producer == ChangelogProducer::kFullCompaction &&
         file.level == 0 && file.file_source == kCompactedFileSource &&
         file.delete_row_count == file.row_count;
}

}  // namespace headrace
