#include "maintenance/expiry_plan.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <span>
#include <utility>

#include "base/error.h"
#include "metadata/consumers.h"

namespace headrace {
namespace {

// The lowest ids that the consumers still need.
struct ConsumedUntil {
  static Result<ConsumedUntil> Of(const TableContext& table,
                                  const std::vector<std::string>& ignored) {
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> ids, ConsumerIds(table));
    ConsumedUntil until;
    for (const std::string& id : ids) {
      if (std::ranges::count(ignored, id) > 0) continue;
      ARROW_ASSIGN_OR_RAISE(const auto consumer, ReadConsumer(table, id));
      if (!consumer) continue;
      const ConsumerPosition& position = consumer->position;
      // Headrace's reader also needs the last snapshot that it has handled.
      const bool is_ours = !position.anchor_identity.empty();
      until.snapshot_id =
          std::min(until.snapshot_id, is_ours ? position.anchor().id : position.next_snapshot_id);
      until.changelog_id = std::min(until.changelog_id, position.next_snapshot_id);
      if (position.starts_with_rows)
        until.unread_rows_id = std::min(until.unread_rows_id, position.next_snapshot_id);
    }
    return until;
  }

  int64_t snapshot_id = std::numeric_limits<int64_t>::max();
  int64_t changelog_id = std::numeric_limits<int64_t>::max();
  int64_t unread_rows_id = std::numeric_limits<int64_t>::max();  // No changelog can stand for it.
};

// One rule of retention, at one moment.
struct RetentionLimits {
  RetentionLimits(const Retention& retention, int64_t latest_id, int64_t first_needed_id,
                  int64_t now_millis)
      : end_id(std::min(first_needed_id, latest_id - retention.min_count + 1)),
        last_surplus_id(latest_id - retention.max_count),
        cutoff_millis(now_millis - retention.millis) {}

  // How many of the oldest `ids` expire. `dated_by` gives the snapshot whose time counts for the id
  // at an index.
  template <typename DatedBy>
  Result<size_t> CountExpired(std::span<const int64_t> ids, const DatedBy& dated_by) const {
    size_t count = 0;
    for (; count < ids.size() && ids[count] < end_id; ++count) {
      if (ids[count] <= last_surplus_id) continue;
      const Result<SnapshotFile> snapshot = dated_by(count);
      // Another expiry has gone further already.
      if (!snapshot.ok() && KindOf(snapshot.status()) == ErrorKind::kSnapshotNotFound) continue;
      ARROW_RETURN_NOT_OK(snapshot);
      if (snapshot->time_millis > cutoff_millis) break;
    }
    return count;
  }

  int64_t end_id;
  int64_t last_surplus_id;
  int64_t cutoff_millis;
};

Status PlanChangelogs(const MetadataStore& store, const RetentionLimits& limits,
                      bool outlast_snapshots, ExpiryPlan& plan) {
  ARROW_ASSIGN_OR_RAISE(plan.changelogs, store.ChangelogIds());
  ARROW_ASSIGN_OR_RAISE(const size_t old_count, limits.CountExpired(plan.changelogs, [&](size_t i) {
    return store.ReadChangelog(plan.changelogs[i]);
  }));
  const bool keeps_older = old_count < plan.changelogs.size();
  plan.changelogs.resize(old_count);
  if (!outlast_snapshots) return Status::OK();

  // Changelogs must have no gap.
  const std::span<const int64_t> ids = plan.snapshots;
  const auto itself = [&](size_t i) { return store.ReadSnapshot(ids[i]); };
  ARROW_ASSIGN_OR_RAISE(const size_t needless_count,
                        limits.CountExpired(keeps_older ? ids.first(0) : ids, itself));
  for (const int64_t id : ids.subspan(needless_count)) {
    Result<StoredSnapshot> snapshot = store.ReadStoredSnapshot(id);
    if (!snapshot.ok() && KindOf(snapshot.status()) == ErrorKind::kSnapshotNotFound) continue;
    ARROW_ASSIGN_OR_RAISE(plan.new_changelogs.emplace_back(), std::move(snapshot));
  }
  return Status::OK();
}

}  // namespace

Result<ExpiryPlan> ExpiryPlan::Of(const TableContext& table, const RetentionOptions& retention,
                                  const std::vector<std::string>& ignored_consumers) {
  ExpiryPlan plan;
  const MetadataStore& store = *table.store;
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, store.SnapshotIds());
  if (ids.empty()) return plan;
  ARROW_ASSIGN_OR_RAISE(const auto consumed, ConsumedUntil::Of(table, ignored_consumers));
  const int64_t now_millis = table.environment.clock->NowMillis();
  const bool outlast = retention.changelogs_outlast_snapshots();

  const bool changelogs_serve = outlast && retention.consumers_need_only_changelogs;
  const RetentionLimits limits(retention.snapshots, ids.back(),
                               changelogs_serve ? consumed.unread_rows_id : consumed.snapshot_id,
                               now_millis);
  // A snapshot counts as old from the time of the next one, since a reader may have begun on it
  // until then.
  ARROW_ASSIGN_OR_RAISE(const size_t count, limits.CountExpired(ids, [&](size_t i) {
    return store.ReadSnapshot(ids[i + 1]);
  }));
  const std::span<const int64_t> expired = std::span(ids).first(count);
  plan.snapshots.assign(expired.begin(), expired.end());
  plan.kept_snapshot_count = static_cast<int64_t>(ids.size() - count);
  plan.first_kept_snapshot_id = ids[count];

  ARROW_RETURN_NOT_OK(PlanChangelogs(
      store, {retention.changelogs, ids.back(), consumed.changelog_id, now_millis}, outlast, plan));
  return plan;
}

}  // namespace headrace
