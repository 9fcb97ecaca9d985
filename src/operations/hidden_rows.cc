#include "operations/hidden_rows.h"

#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

bool IsHidden(const TableOptions& options, int32_t bucket, const DataFileMeta& file) {
  if (!options.has_primary_key) return false;
  if (bucket == kPostponedBucket) return !options.scan.merges_postponed;
  return file.level == 0 && options.hides_level_zero();
}

}  // namespace

int64_t CountHiddenRecords(const BucketChange& change) {
  const TableOptions& options = change.table->options;
  // Unless the table is write-only, the commit itself compacts the real buckets.
  if (!options.is_write_only && change.bucket.number != kPostponedBucket) return 0;
  int64_t count = 0;
  for (const DataFileMeta& file : change.added)
    count += IsHidden(options, change.bucket.number, file) ? file.row_count : 0;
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
    count += IsHidden(options, entry.bucket, entry.file) ? entry.file.row_count : 0;
  return count;
}

}  // namespace headrace
