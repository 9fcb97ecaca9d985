#include "operations/history/snapshots.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"

namespace headrace {
namespace {

constexpr int kMaxLostRewindRaces = 1000;

// Java's expiry spares no changelog for a tag or a branch, and a snapshot must not name a lost one.
Result<StoredSnapshot> WithoutLostChangelog(const TableContext& table,
                                            const StoredSnapshot& snapshot) {
  if (!snapshot.changelog_manifest_list) return snapshot;
  ARROW_ASSIGN_OR_RAISE(
      const std::optional<int64_t> size_bytes,
      table.storage().FileSize(table.ManifestPath(snapshot.changelog_manifest_list->name)));
  return size_bytes ? snapshot : snapshot.WithoutChangelog();
}

}  // namespace

Result<std::vector<Snapshot>> ListSnapshots(const TableContext& table) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<StoredSnapshot> history, ReadHistory(*table.store));
  return std::vector<Snapshot>(history.begin(), history.end());
}

// If a snapshot goes before it is read, there may be newer ones than were listed.
Result<std::vector<StoredSnapshot>> ReadHistory(const MetadataStore& store) {
  // This call fails if the latest snapshot is lost.
  ARROW_RETURN_NOT_OK(store.LatestSnapshotId());
  std::vector<StoredSnapshot> history;
  for (std::vector<int64_t> tried;;) {
    ARROW_ASSIGN_OR_RAISE(std::vector<int64_t> ids, store.SnapshotIds());
    if (ids == tried) return history;
    history.clear();
    for (const int64_t id : ids) {
      Result<StoredSnapshot> snapshot = store.ReadStoredSnapshot(id);
      if (!snapshot.ok() && KindOf(snapshot.status()) == ErrorKind::kSnapshotNotFound) continue;
      ARROW_ASSIGN_OR_RAISE(history.emplace_back(), std::move(snapshot));
    }
    if (!history.empty() && history.back().id == ids.back()) return history;
    tried = std::move(ids);
  }
}

Result<int64_t> RewindTo(const TableContext& table, const StoredSnapshot& target,
                         const MayDiscard& may_discard) {
  MetadataStore& store = *table.store;
  const SnapshotRef goal = SnapshotRef::Of(target);
  int64_t discarded_count = 0;
  for (int lost_races = 0; lost_races < kMaxLostRewindRaces;) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotFile> latest, store.LatestSnapshot());
    if (latest && goal.Names(*latest)) return discarded_count;
    if (latest && may_discard) ARROW_RETURN_NOT_OK(may_discard(*latest));

    ARROW_ASSIGN_OR_RAISE(const bool is_withdrawn,
                          latest ? store.Withdraw(SnapshotRef::Of(latest)) : false);
    if (is_withdrawn) {
      ++discarded_count;
      // A commit that has come since builds on the target, and stays.
      ARROW_ASSIGN_OR_RAISE(const bool has_arrived,
                            latest->id == goal.id + 1 ? store.HasInHistory(goal) : false);
      if (has_arrived) return discarded_count;
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const StoredSnapshot restored, WithoutLostChangelog(table, target));
    ARROW_ASSIGN_OR_RAISE(const bool is_replaced,
                          store.ReplaceHistory(SnapshotRef::Of(latest), restored));
    if (is_replaced) return discarded_count + (latest ? 1 : 0);
    ++lost_races;
  }
  return Error(ErrorKind::kCommitConflict,
               "others commit to {} faster than their snapshots can be taken back; stop them first",
               table.branch_directory());
}

Status DeleteChangelogsFrom(MetadataStore& store, int64_t first_id) {
  ARROW_ASSIGN_OR_RAISE(std::vector<int64_t> ids, store.ChangelogIds());
  std::erase_if(ids, [&](int64_t id) { return id < first_id; });
  std::ranges::reverse(ids);
  return store.DeleteChangelogs(ids);
}

}  // namespace headrace
