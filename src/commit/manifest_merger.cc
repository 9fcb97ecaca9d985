#include "commit/manifest_merger.h"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "columns/array_values.h"
#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

int64_t EntryCountOf(const ManifestFileMeta& manifest) {
  return manifest.added_file_count + manifest.deleted_file_count;
}

// A manifest waits until the newer ones together are as large, so an entry is rewritten only when
// its manifest doubles, and a commit's share of the work hardly grows with the table.
Run WorthMerging(std::span<const ManifestFileMeta> manifests, Run small) {
  int64_t newer_count = 0;
  for (int64_t i = small.begin; i < small.end; ++i) newer_count += EntryCountOf(manifests[i]);
  for (; small.begin < small.end; ++small.begin) {
    newer_count -= EntryCountOf(manifests[small.begin]);
    if (EntryCountOf(manifests[small.begin]) <= newer_count) break;
  }
  return small;
}

// Returns the runs of manifests that are due to be merged, the newest first.
std::vector<Run> RunsToMerge(std::span<const ManifestFileMeta> manifests,
                             const CommitOptions& options) {
  const int64_t count = std::ssize(manifests);
  int64_t bytes_with_deletions = 0;
  for (const ManifestFileMeta& manifest : manifests)
    bytes_with_deletions += manifest.deleted_file_count > 0 ? manifest.file_size_bytes : 0;
  if (bytes_with_deletions >= options.manifest_full_merge_bytes) return {{0, count}};

  const auto is_small = [&](const ManifestFileMeta& manifest) {
    return manifest.file_size_bytes < options.manifest_target_bytes;
  };
  std::vector<Run> runs;
  if (std::ranges::count_if(manifests, is_small) < options.manifest_merge_min_count) return runs;
  for (Run run = {count, count}; run.end > 0; run = {run.begin - 1, run.begin - 1}) {
    while (run.begin > 0 && is_small(manifests[run.begin - 1])) --run.begin;
    const Run chosen = run.end == count ? WorthMerging(manifests, run) : run;
    if (chosen.end - chosen.begin > 1) runs.push_back(chosen);
  }
  return runs;
}

// A deletion whose addition is in an older manifest must stay.
void CancelPairs(std::vector<ManifestEntry>& entries, bool has_older) {
  std::unordered_map<std::string, bool> was_added;
  for (const ManifestEntry& entry : entries) {
    if (entry.kind == ManifestEntry::kDelete) was_added[entry.Identity()] = !has_older;
  }
  if (was_added.empty()) return;
  for (const ManifestEntry& entry : entries) {
    const auto found = was_added.find(entry.Identity());
    if (entry.kind == ManifestEntry::kAdd && found != was_added.end()) found->second = true;
  }
  std::erase_if(entries, [&](const ManifestEntry& entry) {
    const auto found = was_added.find(entry.Identity());
    return found != was_added.end() && found->second;
  });
}

}  // namespace

Result<std::vector<ManifestFileMeta>> MergeManifests(const TableContext& table,
                                                     const CommitOptions& options,
                                                     std::vector<ManifestFileMeta> manifests,
                                                     bool merges_all, ManifestWriter& writer,
                                                     std::vector<PendingFile>& owners) {
  const Run all = {0, std::ssize(manifests)};
  for (const Run run : merges_all ? std::vector{all} : RunsToMerge(manifests, options)) {
    const auto begin = manifests.begin() + run.begin;
    const auto end = manifests.begin() + run.end;
    ARROW_ASSIGN_OR_RAISE(auto entries, ReadEntries(table, {begin, end}));
    if (std::ranges::any_of(entries, &DataFileMeta::has_unknown_fields, &ManifestEntry::file))
      continue;
    CancelPairs(entries, /*has_older=*/run.begin > 0);
    ARROW_ASSIGN_OR_RAISE(const auto merged, writer.WriteManifests(entries, owners));
    manifests.insert(manifests.erase(begin, end), merged.begin(), merged.end());
  }
  return manifests;
}

}  // namespace headrace
