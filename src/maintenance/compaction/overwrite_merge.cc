#include "maintenance/compaction/overwrite_merge.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "commit/new_files.h"
#include "maintenance/compaction/bucket_compaction.h"
#include "write/hand_over.h"

namespace headrace {
namespace {

// `overwrite-upgrade=false` leaves the rows to another job's compaction on purpose.
bool NeedsMerge(const PreparedChange& change) {
  const TableOptions& options = change.files.table->options;
  return change.operation == Operation::kOverwrite && options.has_primary_key &&
         change.files.bucket.number != kPostponedBucket &&
         (options.looks_up_keys() ||
          options.changelog_producer == ChangelogProducer::kFullCompaction) &&
         options.write->upgrades_overwrites &&
         std::ranges::count(change.files.added, 0, &DataFileMeta::level) > 0;
}

// Puts the result of one merge in the place of the files that it replaces, and deletes those.
Status Apply(BucketCompaction step, PreparedChange& change) {
  BucketChange& files = change.files;
  std::set<std::string> replaced;
  for (const DataFileMeta& file : step.change.removed) replaced.insert(file.file_name);
  std::erase_if(files.added,
                [&](const DataFileMeta& file) { return replaced.contains(file.file_name); });
  // A file that has only changed its level is added again.
  for (const DataFileMeta& file : step.change.added) replaced.erase(file.file_name);
  std::ranges::move(step.change.added, std::back_inserter(files.added));

  std::map<std::string, DataFile> described;
  for (auto* descriptions : {&change.descriptions, &step.descriptions}) {
    for (DataFile& file : std::exchange(*descriptions, {}))
      described[file.file_name] = std::move(file);
  }
  for (const DataFileMeta& file : files.added)
    change.descriptions.emplace_back(std::move(described.at(file.file_name))).level = file.level;
  ReleaseFiles(step.files);

  PreparedChange merged_away = {change.operation, {files.table, files.base, files.bucket}};
  std::ranges::copy_if(step.change.removed, std::back_inserter(merged_away.files.added),
                       [&](const DataFileMeta& file) { return replaced.contains(file.file_name); });
  return DeletePreparedFiles(*files.table, {&merged_away});
}

Status MergeFiles(const CompactionContext& context, PreparedChange& change) {
  for (bool leaves_work = true; leaves_work && !change.files.added.empty();) {
    std::vector<ManifestEntry> entries;
    entries.reserve(change.files.added.size());
    for (const DataFileMeta& file : change.files.added)
      entries.push_back(change.files.EntryOf(ManifestEntry::kAdd, file));
    ARROW_ASSIGN_OR_RAISE(BucketCompaction step, CompactRuns(context, {GroupByBucket(entries)[0]},
                                                             CompactionGoal::kFewestRuns));
    leaves_work = step.leaves_work;
    ARROW_RETURN_NOT_OK(Apply(std::move(step), change));
  }
  return Status::OK();
}

Status MergeAll(const std::vector<PreparedChange*>& hidden) {
  const TablePtr& table = hidden[0]->files.table;
  ARROW_ASSIGN_OR_RAISE(CompactionContext context,
                        CompactionContext::Of(TableView::OfSchema(table), {}));
  context.logs_changes = false;  // As in Java, an overwrite has no changelog.
  context.may_write_vectors = false;
  std::vector<int64_t> open_bytes(hidden.size());
  for (size_t i = 0; i < hidden.size(); ++i) {
    for (const DataFileMeta& file : hidden[i]->files.added)
      open_bytes[i] += context.OpenFileBytes(file);
  }
  return context.RunInLanes(std::move(open_bytes),
                            [&](size_t i) { return MergeFiles(context, *hidden[i]); });
}

}  // namespace

Status MergeHiddenOverwrites(const NewChanges& changes) {
  std::vector<PreparedChange*> hidden;
  for (const auto& change : changes) {
    if (NeedsMerge(*change)) hidden.push_back(change.get());
  }
  return hidden.empty() ? Status::OK() : CatchExceptions([&] { return MergeAll(hidden); });
}

}  // namespace headrace
