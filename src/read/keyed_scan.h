#pragma once

#include <memory>
#include <vector>

#include "expression/filter.h"
#include "merge/merge_rules.h"
#include "merge/sorted_records.h"
#include "metadata/bucket_change.h"
#include "read/column_source.h"
#include "read/file_group.h"

namespace headrace {

/// The rules under which a view of a keyed table is read: those of the view's own schema.
Result<MergeRules> MergeRulesOf(const TableView& view);

/// Gives `sink` the records that can take the place of a section's, with all of their columns.
Status MergeInLayers(const ScanContext& context, const MergeRules& rules, const FileGroup& section,
                     MergeScope scope, const LayerSink& sink);

/// Scans those columns of the rows that the merge of a section gives.
Result<std::unique_ptr<ColumnSource>> ScanSection(const ScanContext& context,
                                                  const FileGroup& section,
                                                  const std::vector<int>& columns,
                                                  const Filter* filter);

/// Scans the primary keys of a table, as a KeyScan does for a writer.
Status ScanPrimaryKeys(const TablePtr& table, const std::optional<SnapshotFile>& snapshot,
                       const std::vector<ManifestEntry>& files,
                       const std::function<Status(BucketKey, const arrow::RecordBatch&)>& sink);

}  // namespace headrace
