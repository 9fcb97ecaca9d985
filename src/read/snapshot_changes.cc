#include "read/snapshot_changes.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "merge/merge_rules.h"
#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

bool RemovesFiles(const std::vector<ManifestEntry>& delta) {
  return std::ranges::count(delta, ManifestEntry::kDelete, &ManifestEntry::kind) > 0;
}

// Whether a snapshot brings records up to that level, which were not there before.
bool RaisesRecords(const SnapshotFile& snapshot, const std::vector<ManifestEntry>& delta,
                   int32_t level) {
  const auto has = [&](int32_t kind, bool is_high) {
    return std::ranges::any_of(delta, [&](const ManifestEntry& entry) {
      return entry.kind == kind && (entry.file.level >= level) == is_high;
    });
  };
  return has(ManifestEntry::kAdd, /*is_high=*/true) &&
         (!snapshot.is_compaction() || has(ManifestEntry::kDelete, /*is_high=*/false));
}

}  // namespace

Result<Splits> SnapshotChanges::PlanRows(const SnapshotFile& snapshot) {
  ARROW_RETURN_NOT_OK(CheckMergesAlike(view_, snapshot.schema_id));
  ARROW_ASSIGN_OR_RAISE(const Telling telling, TellingOf(snapshot));
  ARROW_ASSIGN_OR_RAISE(TableFiles files, TableFiles::Of(table(), snapshot, telling.min_level));
  return PlanDifference(view_, request_.filter, {}, std::move(files));
}

Result<Splits> SnapshotChanges::Plan(const Step& step) {
  if (step.snapshot.is_overwrite()) return request_.skips_overwrites ? Splits() : Compare(step);
  return table().has_primary_key() ? PlanKeyedTable(step) : PlanAppendTable(step);
}

Result<bool> SnapshotChanges::HasWholeDeletes(const SnapshotFile& snapshot) {
  if (!table().has_primary_key() || snapshot.commit_kind != "APPEND") return true;
  ARROW_ASSIGN_OR_RAISE(const Telling telling, TellingOf(snapshot));
  return !telling.stores_changes || telling.min_level > 0;
}

Result<SnapshotChanges::Telling> SnapshotChanges::TellingOf(const SnapshotFile& snapshot) {
  using enum ChangelogProducer;
  if (!table().has_primary_key()) return Telling();
  if (const auto known = tellings_.find(snapshot.schema_id); known != tellings_.end())
    return known->second;
  ARROW_ASSIGN_OR_RAISE(const TableSchema schema, table().store->ReadSchema(snapshot.schema_id));
  const TableOptions options = TableOptions::Parse(schema);
  ARROW_ASSIGN_OR_RAISE(const CompactionOptions compaction, options.compaction);
  const bool is_postponed = options.bucket_mode == BucketMode::kPostponed;

  // The stored changes of a key that moves are in several partitions, and in no order. A filter on
  // values needs the old row of an update, to tell that the row has ceased to pass.
  const bool compares = request_.always_compares || options.crosses_partitions;
  const bool needs_old_rows = FilterNeedsValues();
  Telling telling = {.producer = options.changelog_producer,
                     .compactions_change_rows = is_postponed || compaction.row_lifetime};
  if (compares || (needs_old_rows && compaction.changelog.omits_update_before))
    telling.producer = kNone;
  if (telling.producer == kLookup || telling.producer == kFullCompaction) {
    telling.min_level = telling.producer == kLookup ? 1 : compaction.top_level;
    if (compaction.changelog.omits_deletes) telling.kinds.Remove(RowKind::kDelete);
    if (compaction.changelog.omits_update_before) telling.kinds.Remove(RowKind::kUpdateBefore);
  } else {
    // Under other rules than "the last one wins", a new record is not its key's new row.
    ARROW_ASSIGN_OR_RAISE(const MergeRules rules, MergeRules::Of(schema, options));
    const bool records_are_rows =
        rules.engine == MergeEngine::kDeduplicate && !rules.has_sequence_fields();
    telling.stores_changes = records_are_rows && !compares && !is_postponed && !needs_old_rows;
  }
  return tellings_[snapshot.schema_id] = telling;
}

bool SnapshotChanges::FilterNeedsValues() const {
  return request_.filter && std::ranges::any_of(request_.filter->columns(), [&](int column) {
           return std::ranges::count(table().schema.primary_keys, view_.fields[column].name) == 0;
         });
}

// Older releases of Java commit deletes as an APPEND, so the kind alone does not prove that a
// snapshot only adds rows.
Result<Splits> SnapshotChanges::PlanAppendTable(const Step& step) {
  const SnapshotFile& snapshot = step.snapshot;
  if (snapshot.commit_kind != "APPEND") return Splits();
  ARROW_ASSIGN_OR_RAISE(auto delta, ReadDeltaEntries(table(), snapshot));
  const auto has_new_rows = [&](const ManifestEntry& entry) {
    // Some writers leave the next row id at 0, whatever rows they have numbered.
    return !table().options.has_data_evolution ||
           (step.previous && step.previous->next_row_id > 0 &&
            entry.file.first_row_id >= step.previous->next_row_id);
  };
  if (RemovesFiles(delta) || !std::ranges::all_of(delta, has_new_rows) ||
      (step.previous && step.previous->index_manifest != snapshot.index_manifest))
    return Compare(step);
  return PlanDifference(view_, request_.filter, {}, {std::move(delta)});
}

Result<Splits> SnapshotChanges::PlanKeyedTable(const Step& step) {
  const SnapshotFile& snapshot = step.snapshot;
  ARROW_ASSIGN_OR_RAISE(const Telling telling, TellingOf(snapshot));
  ARROW_ASSIGN_OR_RAISE(const Telling earlier, step.previous ? TellingOf(*step.previous) : telling);
  if (earlier.min_level != telling.min_level) return Compare(step);
  if (snapshot.is_compaction() && telling.compactions_change_rows && !step.has_expired)
    return Compare(step);
  if (snapshot.is_compaction() && telling.min_level == 0) return Splits();
  if (!telling.stores_changes) return snapshot.commit_kind == "APPEND" ? Compare(step) : Splits();

  if (telling.producer != ChangelogProducer::kNone && snapshot.changelog_manifest_list) {
    ARROW_ASSIGN_OR_RAISE(const auto changelog, ReadChangelogEntries(table(), snapshot));
    return PlanRecords(view_, request_.filter, changelog);
  }
  if (step.has_expired && telling.min_level > 0) return Splits();
  ARROW_ASSIGN_OR_RAISE(auto delta, ReadDeltaEntries(table(), snapshot));
  // The compaction with which an overwrite of Java's ends has no changelog.
  if (telling.min_level > 0)
    return RaisesRecords(snapshot, delta, telling.min_level) ? Compare(step) : Splits();
  if (RemovesFiles(delta)) return Compare(step);
  std::ranges::stable_sort(
      delta, {}, [](const ManifestEntry& entry) { return entry.file.max_sequence_number; });
  return PlanRecords(view_, request_.filter, delta);
}

Result<Splits> SnapshotChanges::Compare(const Step& step) {
  const SnapshotFile& snapshot = step.snapshot;
  const auto expired = [&](int64_t id) {
    return Error(ErrorKind::kSnapshotNotFound,
                 "{}: the changes of snapshot {} ({}) are lost, since snapshot {} has expired",
                 table().path, snapshot.id, snapshot.commit_kind, id);
  };
  if (step.has_expired) return expired(snapshot.id);
  ARROW_RETURN_NOT_OK(CheckMergesAlike(view_, snapshot.schema_id));
  ARROW_ASSIGN_OR_RAISE(const Telling telling, TellingOf(snapshot));

  TableFiles before;
  if (step.previous) {
    ARROW_RETURN_NOT_OK(CheckMergesAlike(view_, step.previous->schema_id));
    ARROW_ASSIGN_OR_RAISE(const Telling earlier, TellingOf(*step.previous));
    ARROW_ASSIGN_OR_RAISE(before, TableFiles::Of(table(), step.previous, earlier.min_level));
  } else if (snapshot.id > 1) {
    // A snapshot that only adds files still has all those of the one before.
    ARROW_ASSIGN_OR_RAISE(const auto delta, ReadDeltaEntries(table(), snapshot));
    if (snapshot.is_overwrite() || RemovesFiles(delta)) return expired(snapshot.id - 1);
    ARROW_ASSIGN_OR_RAISE(before, TableFiles::Before(table(), snapshot, telling.min_level));
  }
  ARROW_ASSIGN_OR_RAISE(TableFiles after, TableFiles::Of(table(), snapshot, telling.min_level));
  return PlanDifference(view_, request_.filter, std::move(before), std::move(after), telling.kinds);
}

}  // namespace headrace
