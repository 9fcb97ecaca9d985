// Which files of a keyed table are merged together.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "merge/merge_rules.h"
#include "merge/sorted_runs.h"
#include "metadata/bucket_change.h"
#include "read/file_group.h"

namespace headrace {

inline bool IsPostponed(const ManifestEntry* entry) { return entry->bucket == kPostponedBucket; }

/// The files of a section, which lie in `directory`.
FileGroup GroupOfSection(const Section& section, const std::string& directory);

/// One group of all those files of one partition, of which some are postponed. Those must be
/// in their order of arrival, here and below.
Result<FileGroup> GroupOfPostponedPartition(const TableContext& table, const MergeRules& rules,
                                            const List& partition, const EntryViews& files);

/// Gives groups that can each be merged by themselves, and together have all `files`: the sections
/// of each bucket, or the whole of a partition that has postponed files. It names the group's
/// bucket, which for such a partition is the postponed one.
using MergeGroupSink = std::function<Status(BucketKey, const List& partition, FileGroup&)>;
Status ForEachMergeGroup(const TableContext& table, const MergeRules& rules,
                         const std::vector<ManifestEntry>& files, const MergeGroupSink& sink);

/// Joins all buckets of each partition that has a postponed one, since a postponed record may
/// belong to any of them.
void JoinPostponedPartitions(std::vector<EntryViews>& buckets);

}  // namespace headrace
