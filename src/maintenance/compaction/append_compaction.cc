#include "maintenance/compaction/append_compaction.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "maintenance/compaction/evolved_compaction.h"
#include "maintenance/rewrite/external_sort.h"
#include "maintenance/rewrite/whole_rows.h"
#include "metadata/manifest_reader.h"
#include "read/live_rows.h"
#include "read/row_cursor.h"

namespace headrace {
namespace {

// Groups of one bucket whose rows go to one series of new files.
struct CompactionTask {
  size_t bucket;
  std::vector<StoredGroup> groups;
};

class AppendCompaction {
 public:
  AppendCompaction(CompactionContext& context, const CompactOptions& options)
      : context_(&context), options_(&options), table_(&context.table()) {}

  Result<std::vector<BucketCompaction>> Run() {
    if (!options_->order_by.empty()) {
      ARROW_ASSIGN_OR_RAISE(
          order_, KeyColumns::Find(table_->schema.fields, options_->order_by, "sort key"));
    }
    const SnapshotFile& snapshot = context_->view.snapshot.value();
    ARROW_ASSIGN_OR_RAISE(const auto entries, ReadLiveEntries(*table_, snapshot));
    ARROW_ASSIGN_OR_RAISE(const auto indexes, ReadIndexManifest(*table_, snapshot));
    ARROW_ASSIGN_OR_RAISE(const auto buckets,
                          StoredBucketsOf(context_->view, std::nullopt, entries, indexes));
    std::vector<CompactionTask> tasks;
    for (size_t i = 0; i < buckets.size(); ++i) {
      for (std::vector<StoredGroup>& groups : Stretches(buckets[i]))
        tasks.push_back({i, std::move(groups)});
    }

    std::vector<BucketCompaction> rewrites(tasks.size());
    ARROW_RETURN_NOT_OK(context_->RunInLanes(OpenBytesOf(tasks), [&](size_t i) -> Status {
      FileOutput output(*context_, buckets[tasks[i].bucket].bucket);
      ARROW_RETURN_NOT_OK(table_->options.has_data_evolution
                              ? CompactGroups(output, tasks[i].groups, *options_)
                              : CompactFiles(output, tasks[i].groups));
      rewrites[i] = output.TakeResult();
      return Status::OK();
    }));
    if (options_->dry_run) return rewrites;

    std::vector<std::vector<BucketCompaction>> by_bucket(buckets.size());
    for (size_t i = 0; i < tasks.size(); ++i) {
      if (!rewrites[i].change.removed.empty())
        by_bucket[tasks[i].bucket].push_back(std::move(rewrites[i]));
    }
    std::vector<BucketCompaction> results;
    for (size_t i = 0; i < buckets.size(); ++i) {
      if (by_bucket[i].empty()) continue;
      ARROW_ASSIGN_OR_RAISE(results.emplace_back(),
                            JoinRewrites(*context_, buckets[i], std::move(by_bucket[i])));
    }
    return results;
  }

 private:
  // A task reads one group at a time.
  std::vector<int64_t> OpenBytesOf(const std::vector<CompactionTask>& tasks) const {
    std::vector<int64_t> sizes(tasks.size());
    for (size_t i = 0; i < tasks.size(); ++i) {
      for (const StoredGroup& group : tasks[i].groups) {
        for (const ManifestEntry* entry : group.entries)
          sizes[i] = std::max(sizes[i], context_->OpenFileBytes(entry->file));
      }
    }
    return sizes;
  }

  // Where the indexes have ended a compaction's file, each round of upkeep would only do so again.
  bool IsSmall(const DataFileMeta& file) const {
    const bool may_be_full = options_->only_if_due && file.file_source == kCompactedFileSource &&
                             context_->plan.indexes().MayBeFullAt(file.row_count);
    return file.file_size_bytes < context_->policy.small_file_bytes &&
           file.row_count < context_->settings.targets.row_count && !may_be_full;
  }

  // Small files that may be joined, and each other file by itself. Fixed buckets keep the order of
  // their rows, so there only neighbours may be joined.
  std::vector<std::vector<StoredGroup>> Stretches(const StoredBucket& bucket) const {
    if (table_->options.has_data_evolution) return StretchesOfGroups(*context_, bucket);
    if (order_) return {bucket.groups};
    std::vector<std::vector<StoredGroup>> stretches;
    std::optional<size_t> of_small_files;
    for (const StoredGroup& stored : bucket.groups) {
      if (!IsSmall(stored.entries[0]->file)) {
        stretches.push_back({stored});
        if (bucket.bucket.total_buckets > 0) of_small_files.reset();
      } else if (of_small_files) {
        stretches[*of_small_files].push_back(stored);
      } else {
        of_small_files = stretches.size();
        stretches.push_back({stored});
      }
    }
    return stretches;
  }

  Result<bool> IsWorthCompacting(const std::vector<StoredGroup>& files) const {
    const CompactionPolicy& policy = context_->policy;
    const int64_t min_count =
        std::max<int64_t>(options_->only_if_due ? policy.min_small_file_count : 0, 2);
    if (std::ssize(files) >= min_count || (order_ && !options_->only_if_due)) return true;
    for (const StoredGroup& stored : files) {
      ARROW_ASSIGN_OR_RAISE(const Bitmap deleted, DeletedRowsOf(*table_, stored.group));
      if (policy.HasManyDeletedRows(deleted.size(), stored.group.row_count, options_->only_if_due))
        return true;
    }
    return false;
  }

  Status CompactFiles(FileOutput& output, const std::vector<StoredGroup>& files) const {
    ARROW_ASSIGN_OR_RAISE(const bool is_worth_it, IsWorthCompacting(files));
    if (!is_worth_it) return Status::OK();
    EntryViews replaced;
    for (const StoredGroup& stored : files) replaced.push_back(stored.entries[0]);
    output.Begin(context_->plan, context_->settings.targets);
    if (!options_->dry_run) {
      const auto write = [&](const BatchPtr& rows) { return WriteWholeRows(output, rows); };
      ARROW_RETURN_NOT_OK(order_ ? ReadSorted(output, files, write)
                                 : ReadInOrder(output, files, write));
    }
    return EndInPlaceOf(output, replaced).status();
  }

  Status ReadInOrder(FileOutput& output, const std::vector<StoredGroup>& files,
                     const ExternalSort::Sink& sink) const {
    for (const StoredGroup& stored : files) {
      ARROW_ASSIGN_OR_RAISE(const Bitmap deleted, DeletedRowsOf(*table_, stored.group));
      RowCursor cursor([&] { return ScanWholeRows(output, stored.group); });
      ARROW_RETURN_NOT_OK(cursor.ForEachBatch({0, stored.group.row_count},
                                              [&](const BatchPtr& rows, int64_t first) {
                                                return sink(WithoutRows(rows, first, deleted));
                                              }));
    }
    return Status::OK();
  }

  Status ReadSorted(FileOutput& output, const std::vector<StoredGroup>& files,
                    const ExternalSort::Sink& sink) const {
    ScratchFile scratch(table_->storage(), table_->path,
                        context_->settings.options.max_spill_bytes);
    ExternalSort sort(*order_, context_->lane_share_bytes(), scratch,
                      *context_->table().environment.pool, context_->interrupt_check);
    ARROW_RETURN_NOT_OK(ReadInOrder(output, files, std::bind_front(&ExternalSort::Add, &sort)));
    return sort.Finish(sink);
  }

  CompactionContext* context_;
  const CompactOptions* options_;
  const TableContext* table_;
  std::optional<KeyColumns> order_;
};

}  // namespace

Result<std::vector<BucketCompaction>> CompactAppendTable(CompactionContext& context,
                                                         const CompactOptions& options) {
  return AppendCompaction(context, options).Run();
}

}  // namespace headrace
