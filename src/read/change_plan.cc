#include "read/change_plan.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "encoding/binary_row.h"
#include "merge/sorted_runs.h"
#include "metadata/manifest_reader.h"
#include "read/keyed_groups.h"
#include "read/keyed_scan.h"
#include "read/pruner.h"

namespace headrace {
namespace {

Result<TableFiles> FilesAmong(const TableContext& table, const SnapshotFile& snapshot,
                              std::vector<ManifestEntry> entries, int32_t min_level) {
  TableFiles files = {LiveEntriesAmong(std::move(entries))};
  std::erase_if(files.entries, [&](const ManifestEntry& entry) {
    return IsPostponed(&entry) || entry.file.level < min_level;
  });
  ARROW_ASSIGN_OR_RAISE(files.indexes, ReadIndexManifest(table, snapshot));
  return files;
}

// A split for each bucket of a keyed table. `fill` gives it its groups.
template <typename Fill>
Result<Splits> KeyedSplits(const TableView& view, const std::optional<Filter>& filter,
                           const std::vector<ManifestEntry>& entries, const Fill& fill) {
  const TableContext& table = *view.table;
  Splits splits;
  for (const EntryViews& bucket : GroupByBucket(entries)) {
    const ManifestEntry& first = *bucket.front();
    BucketFiles split;
    split.table_path = table.path;
    split.bucket = first.bucket;
    split.partition_row = first.partition_row;
    ARROW_ASSIGN_OR_RAISE(
        split.partition,
        Annotate(DeserializeRow(table.partitions.key().fields, first.partition_row),
                 Format("{}: the partition of {}", table.path, first.file.file_name)));
    if (!PartitionMayMatch(view, filter, split.partition)) continue;
    ARROW_RETURN_NOT_OK(fill(bucket, table.BucketDirectory(split.partition, split.bucket), split));
    splits.push_back(std::make_shared<BucketFiles>(std::move(split)));
  }
  return splits;
}

// Unlike a plan of rows, this has every file of a bucket whatever its statistics say, and has the
// sections of a keyed table in the order of their keys.
Result<Splits> WholeBucketsOf(const TableView& view, const std::optional<Filter>& filter,
                              TableFiles files) {
  if (!view.table->has_primary_key()) {
    ARROW_ASSIGN_OR_RAISE(Splits splits, SplitsOfEntries(view, std::nullopt, files.entries,
                                                         std::move(files.indexes)));
    std::erase_if(splits, [&](const auto& split) {
      return !PartitionMayMatch(view, filter, split->partition);
    });
    return splits;
  }
  ARROW_ASSIGN_OR_RAISE(const MergeRules rules, MergeRulesOf(view));
  const DeletionVectorPlaces deletions(std::move(files.indexes));
  const auto add_sections = [&](const EntryViews& bucket, const std::string& directory,
                                BucketFiles& split) -> Status {
    ARROW_ASSIGN_OR_RAISE(const auto sections, SectionsOf(bucket, rules.key.fields));
    for (const Section& section : sections) {
      split.groups.push_back(GroupOfSection(section, directory));
      split.groups.back().FindDeletionVectors(deletions, *view.table, split.partition);
    }
    return Status::OK();
  };
  return KeyedSplits(view, filter, files.entries, add_sections);
}

// Two groups with the same text have the same rows.
std::string ContentTextOf(const FileGroup& group) {
  std::string text = std::to_string(group.first_row_id.value_or(-1));
  for (const FileGroup::File& file : group.files) {
    text += Format("\n{} {}", file.path, file.level);
    if (file.deletions) text += Format(" {} {}", file.deletions->path, file.deletions->offset);
  }
  return text;
}

// Two groups of an append table with the same text are two states of the same rows.
std::string RowsTextOf(const FileGroup& group) {
  return group.first_row_id ? Format("{} {}", *group.first_row_id, group.row_count)
                            : group.files[0].path;
}

// The groups of one bucket in two states.
struct BucketStates {
  struct Pairs {
    std::vector<FileGroup> before;
    std::vector<FileGroup> after;
  };

  /// Takes the groups out that have the same text in both states, and returns them in one order.
  Pairs TakePairs(std::string (*text_of)(const FileGroup&)) {
    std::map<std::string, FileGroup*> unpaired;
    for (FileGroup& group : before) unpaired.emplace(text_of(group), &group);
    Pairs pairs;
    for (FileGroup& group : after) {
      const auto partner = unpaired.extract(text_of(group));
      if (!partner) continue;
      pairs.before.push_back(std::exchange(*partner.mapped(), {}));
      pairs.after.push_back(std::exchange(group, {}));
    }
    const auto is_taken = [](const FileGroup& group) { return group.files.empty(); };
    std::erase_if(before, is_taken);
    std::erase_if(after, is_taken);
    return pairs;
  }

  std::shared_ptr<const BucketFiles> bucket;  // In either state.
  std::vector<FileGroup> before = {};
  std::vector<FileGroup> after = {};
};

std::vector<BucketStates> DifferingBuckets(const Splits& before, const Splits& after) {
  std::vector<BucketStates> buckets;
  std::map<std::pair<std::string_view, int32_t>, size_t> positions;
  const auto states_of = [&](const auto& split) -> BucketStates& {
    const auto [found, is_new] =
        positions.try_emplace({split->partition_row, split->bucket}, buckets.size());
    if (is_new) buckets.push_back({split});
    return buckets[found->second];
  };
  for (const auto& split : before) states_of(split).before = split->groups;
  for (const auto& split : after) states_of(split).after = split->groups;
  for (BucketStates& states : buckets) states.TakePairs(ContentTextOf);
  std::erase_if(buckets, [](const BucketStates& states) {
    return states.before.empty() && states.after.empty();
  });
  return buckets;
}

// Whether a key is sure to be in the same bucket in both states.
bool KeysStayInPlace(const TableContext& table, const TableFiles& before, const TableFiles& after) {
  std::set<int32_t> bucket_counts;
  for (const TableFiles* files : {&before, &after}) {
    for (const ManifestEntry& entry : files->entries) bucket_counts.insert(entry.total_buckets);
  }
  return !table.options.crosses_partitions && bucket_counts.size() == 1 &&
         *bucket_counts.begin() > 0;
}

// Gathers the splits of a difference, in three phases.
class DifferencePlan {
 public:
  explicit DifferencePlan(RowKindSet kinds) : kinds_(kinds) {}

  // An update may give one row the value by which a reader knew another, so all old rows go first.
  void AddAppendBucket(BucketStates states, bool values_change) {
    BucketStates::Pairs pairs = states.TakePairs(RowsTextOf);
    RowKindSet kinds;
    if (values_change) {
      Add(removals_, states, pairs.after,
          {kByPosition, RowKindSet::Only(RowKind::kDelete), pairs.before});
      kinds.Remove(RowKind::kDelete);
    }
    Add(updates_, states, std::move(pairs.after), {kByPosition, kinds, std::move(pairs.before)});
    AddUnpaired(states);
  }

  void AddKeyedBucket(const BucketStates& states, bool keys_stay) {
    if (states.before.empty() || states.after.empty()) {
      AddUnpaired(states);
      return;
    }
    SplitChange change = {kByKey, {}, states.before};
    if (!keys_stay) {
      Add(removals_, states, states.after,
          {kByKey, RowKindSet::Only(RowKind::kDelete), states.before});
      change.kinds.Remove(RowKind::kDelete);
    }
    Add(updates_, states, states.after, std::move(change));
  }

  Splits Finish() {
    Splits splits = std::move(removals_);
    splits.insert(splits.end(), updates_.begin(), updates_.end());
    splits.insert(splits.end(), additions_.begin(), additions_.end());
    return splits;
  }

 private:
  using enum SplitChange::Form;

  void AddUnpaired(const BucketStates& states) {
    Add(removals_, states, states.before,
        {kRemoved, RowKindSet::Only(RowKind::kDelete), states.after});
    Add(additions_, states, states.after,
        {kAdded, RowKindSet::Only(RowKind::kInsert), states.before});
  }

  void Add(Splits& phase, const BucketStates& states, std::vector<FileGroup> groups,
           SplitChange change) const {
    change.kinds = change.kinds & kinds_;
    if (groups.empty() || change.kinds.empty()) return;
    auto split = std::make_shared<BucketFiles>(*states.bucket);
    split->groups = std::move(groups);
    // New rows alone are an ordinary split, which can be divided, and whose reader skips parts.
    if (change.form != kAdded || !change.others.empty()) split->change = std::move(change);
    phase.push_back(std::move(split));
  }

  RowKindSet kinds_;
  Splits removals_;
  Splits updates_;
  Splits additions_;
};

}  // namespace

Result<TableFiles> TableFiles::Of(const TableContext& table,
                                  const std::optional<SnapshotFile>& snapshot, int32_t min_level) {
  if (!snapshot) return TableFiles();
  ARROW_ASSIGN_OR_RAISE(const auto manifests, ReadManifestsOf(table, *snapshot));
  ARROW_ASSIGN_OR_RAISE(auto entries, ReadEntries(table, manifests));
  return FilesAmong(table, *snapshot, std::move(entries), min_level);
}

Result<TableFiles> TableFiles::Before(const TableContext& table, const SnapshotFile& snapshot,
                                      int32_t min_level) {
  ARROW_ASSIGN_OR_RAISE(auto entries, ReadBaseEntries(table, snapshot));
  return FilesAmong(table, snapshot, std::move(entries), min_level);
}

Status CheckMergesAlike(const TableView& view, int64_t schema_id) {
  const TableContext& table = *view.table;
  if (schema_id == view.schema_id || !Folds(table.options.merge_engine)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const TableSchema schema, table.store->ReadSchema(schema_id));
  if (TableOptions::Parse(schema).looks_up_keys() == table.options.looks_up_keys())
    return Status::OK();
  return Error(ErrorKind::kUnsupported,
               "{}: rows cannot be compared across a change of 'changelog-producer' or "
               "'force-lookup' in a table of this 'merge-engine'",
               table.path);
}

Result<std::vector<ManifestEntry>> ReadChangelogEntries(const TableContext& table,
                                                        const SnapshotFile& snapshot) {
  if (!snapshot.changelog_manifest_list) return std::vector<ManifestEntry>();
  ARROW_ASSIGN_OR_RAISE(const auto manifests,
                        ReadManifestList(table, *snapshot.changelog_manifest_list));
  return ReadEntries(table, manifests);
}

Result<Splits> PlanRecords(const TableView& view, const std::optional<Filter>& filter,
                           const std::vector<ManifestEntry>& entries) {
  ARROW_ASSIGN_OR_RAISE(const RowKindOptions options, view.table->options.row_kinds);
  SplitChange change = {SplitChange::Form::kRecords};
  // New files never have the retractions that a table ignores, but old ones may.
  if (options.ignores_deletes && view.table->options.changelog_producer == ChangelogProducer::kNone)
    change.kinds = RowKindSet::Additions();
  const auto add_files = [&](const EntryViews& bucket, const std::string& directory,
                             BucketFiles& split) {
    for (const ManifestEntry* entry : bucket)
      split.groups.push_back(GroupOfSection({{entry}}, directory));
    split.change = change;
    return Status::OK();
  };
  return KeyedSplits(view, filter, entries, add_files);
}

Result<Splits> PlanDifference(const TableView& view, const std::optional<Filter>& filter,
                              TableFiles before, TableFiles after, RowKindSet kinds) {
  const bool keys_stay = KeysStayInPlace(*view.table, before, after);
  ARROW_ASSIGN_OR_RAISE(const Splits old_splits, WholeBucketsOf(view, filter, std::move(before)));
  ARROW_ASSIGN_OR_RAISE(const Splits new_splits, WholeBucketsOf(view, filter, std::move(after)));
  std::vector<BucketStates> buckets = DifferingBuckets(old_splits, new_splits);
  DifferencePlan plan(kinds);
  for (BucketStates& states : buckets) {
    if (view.table->has_primary_key()) {
      plan.AddKeyedBucket(states, keys_stay || buckets.size() == 1);
    } else {
      plan.AddAppendBucket(std::move(states), view.table->options.has_data_evolution);
    }
  }
  return plan.Finish();
}

}  // namespace headrace
