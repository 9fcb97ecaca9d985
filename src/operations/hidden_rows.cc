#include "operations/hidden_rows.h"

#include "metadata/manifest_reader.h"

namespace headrace {

int64_t CountHiddenRecords(const BucketChange& change) {
  const TableOptions& options = change.table->options;
  // Unless the table is write-only, the commit itself compacts the real buckets.
  if (!options.is_write_only && change.bucket.number != kPostponedBucket) return 0;
  int64_t count = 0;
  for (const DataFileMeta& file : change.added)
    count += options.Hides(change.bucket.number, file.level) ? file.row_count : 0;
  return count;
}

Result<int64_t> CountHiddenRecords(const TableContext& table) {
  const TableOptions& options = table.options;
  if (!options.hides_level_zero() && options.bucket_mode != BucketMode::kPostponed) return 0;
  ARROW_ASSIGN_OR_RAISE(const auto latest, table.LatestSnapshot());
  if (!latest) return 0;
  ARROW_ASSIGN_OR_RAISE(const auto entries, ReadLiveEntries(table, *latest));
  int64_t count = 0;
  for (const ManifestEntry& entry : entries)
    count += options.Hides(entry.bucket, entry.file.level) ? entry.file.row_count : 0;
  return count;
}

}  // namespace headrace
