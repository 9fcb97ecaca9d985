#include "write/write_settings.h"

#include <utility>

namespace headrace {

Result<WriteSettings> WriteSettings::Of(const TableOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const WriteOptions write, options.write);
  ARROW_ASSIGN_OR_RAISE(ExternalPathOptions external_paths, options.external_paths);
  const MemoryBudget budget(write.buffer_bytes);
  return WriteSettings{
      .options = write,
      .budget = budget,
      .targets = {write.target_file_bytes, write.target_file_rows, budget.max_backlog_bytes()},
      .file_prefix = options.places.data_file_prefix,
      .external_paths = ExternalPaths(std::move(external_paths)),
      .sorts = options.bucket_mode != BucketMode::kPostponed && options.has_primary_key};
}

}  // namespace headrace
