#include "metadata/postponed_order.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "base/error.h"
#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

using CommitIds = std::map<std::string, int64_t>;  // By the name of a file.
constexpr int64_t kExpired = 0;

// A name is "<prefix>-u-<commit user>-s-<write id>-w-<rest>".
std::string WriterOf(const std::string& file_name) {
  return file_name.substr(0, file_name.rfind("-w-"));
}

Result<std::vector<ManifestEntry>> DeltaOf(const TableContext& table, int64_t id) {
  ARROW_ASSIGN_OR_RAISE(const SnapshotFile snapshot, table.store->ReadSnapshot(id));
  // A compaction adds no postponed file.
  if (snapshot.is_compaction()) return std::vector<ManifestEntry>();
  return ReadDeltaEntries(table, snapshot);
}

Status FindCommits(const TableContext& table, int64_t latest_id, CommitIds& commits) {
  size_t missing_count = commits.size();
  // The last file that is missing is the oldest, whichever snapshot has added it.
  for (int64_t id = latest_id; id > 0 && missing_count > 1; --id) {
    const Result<std::vector<ManifestEntry>> delta = DeltaOf(table, id);
    if (!delta.ok()) {
      ARROW_ASSIGN_OR_RAISE(const bool exists, table.store->HasSnapshot(id));
      return exists ? delta.status() : Status::OK();
    }
    for (const ManifestEntry& entry : *delta) {
      const auto found = commits.find(entry.file.file_name);
      if (entry.kind != ManifestEntry::kAdd || found == commits.end()) continue;
      if (found->second != kExpired) continue;
      found->second = id;
      --missing_count;
    }
  }
  return Status::OK();
}

}  // namespace

Status SortPostponedByArrival(const TableContext& table, const SnapshotFile& snapshot,
                              std::vector<ManifestEntry>& files) {
  const auto postponed = std::ranges::stable_partition(
      files, [](const ManifestEntry& entry) { return entry.bucket != kPostponedBucket; });
  CommitIds commits;
  for (const ManifestEntry& entry : postponed) commits[entry.file.file_name] = kExpired;
  ARROW_RETURN_NOT_OK(FindCommits(table, snapshot.id, commits));
  const auto commit_of = [&](const ManifestEntry& entry) {
    return commits.at(entry.file.file_name);
  };
  std::ranges::stable_sort(postponed, {}, commit_of);

  // The files of one writer and commit, or of its expired commits, swap places among themselves.
  std::map<std::pair<int64_t, std::string>, std::vector<ManifestEntry*>> places;
  for (ManifestEntry& entry : postponed)
    places[{commit_of(entry), WriterOf(entry.file.file_name)}].push_back(&entry);
  for (const auto& [writer, own] : places) {
    std::vector<ManifestEntry> sorted;
    for (ManifestEntry* entry : own) sorted.push_back(std::move(*entry));
    std::ranges::stable_sort(sorted, {}, [](const ManifestEntry& entry) {
      return entry.file.creation_time.value_or(Timestamp()).millis_since_epoch;
    });
    for (size_t i = 0; i < own.size(); ++i) *own[i] = std::move(sorted[i]);
  }
  return Status::OK();
}

}  // namespace headrace
