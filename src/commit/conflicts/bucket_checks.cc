#include "commit/conflicts/bucket_checks.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "metadata/manifest_reader.h"
#include "metadata/partition_files.h"

namespace headrace {
namespace {

class BucketCountCheck final : public RequirementCheck {
 public:
  BucketCountCheck(const TableContext& table, const std::vector<const BucketCountHolds*>& counts,
                   Overtaking& overtaking)
      : table_(&table), overtaking_(&overtaking) {
    for (const BucketCountHolds* count : counts)
      buckets_.emplace(count->change->bucket.partition_row, count->change);
  }

  Status CheckDelta(const SnapshotFile& /*snapshot*/,
                    const std::vector<ManifestEntry>& delta) override {
    return CheckEntries(delta);
  }

  Status CheckGap(std::string_view /*reason*/, LatestState& latest) override {
    ARROW_ASSIGN_OR_RAISE(const auto* live, latest.LiveFiles());
    return CheckEntries(*live);
  }

 private:
  Status CheckEntries(const std::vector<ManifestEntry>& entries) const {
    for (const ManifestEntry& entry : entries) {
      const auto found = buckets_.find(entry.partition_row);
      if (entry.kind != ManifestEntry::kAdd || found == buckets_.end()) continue;
      if (entry.bucket == kPostponedBucket) continue;
      const Bucket& ours = found->second->bucket;
      const bool either_is_fixed = std::max(entry.total_buckets, ours.total_buckets) > 0;
      if (!either_is_fixed || entry.total_buckets == ours.total_buckets) continue;
      Status conflict =
          Error(ErrorKind::kCommitConflict,
                "another commit gave {}/{} {} buckets, but these files were written for {}",
                table_->data_directory, table_->partitions.DirectoryOf(ours.partition),
                entry.total_buckets, ours.total_buckets);
      if (table_->options.bucket_mode != BucketMode::kPostponed) return conflict;
      overtaking_->conflict &= conflict;
      overtaking_->to_rewrite.insert(found->second);
    }
    return Status::OK();
  }

  const TableContext* table_;
  Overtaking* overtaking_;
  // One bucket of each partition that the change writes to.
  std::unordered_map<std::string_view, const BucketChange*> buckets_;
};

class CompactionCheck final : public RequirementCheck {
 public:
  CompactionCheck(const TableContext& table, const std::vector<const NoOtherCompaction*>& claims)
      : table_(&table) {
    for (const NoOtherCompaction* claim : claims) {
      if (!changes_.emplace(claim->change->bucket.key(), claim->change).second)
        second_of_bucket_ = claim->change;
    }
  }

  Status CheckChange() override {
    return second_of_bucket_ != nullptr ? OwnConflict(*second_of_bucket_) : Status::OK();
  }

  Status CheckDelta(const SnapshotFile& snapshot,
                    const std::vector<ManifestEntry>& delta) override {
    for (const ManifestEntry& entry : delta) {
      const auto ours = changes_.find({entry.partition_row, entry.bucket});
      const bool is_new_run = entry.kind == ManifestEntry::kAdd && entry.file.level == 0;
      if (ours != changes_.end() && ours->second->base.id < snapshot.id && !is_new_run)
        return Conflict(*ours->second, RivalIn(snapshot));
    }
    return Status::OK();
  }

  Status CheckGap(std::string_view reason, LatestState& /*latest*/) override {
    return Conflict(*changes_.begin()->second, RivalInGap(reason));
  }

  // The deltas should have told, but not every change to a table shows in a delta.
  Status CheckLatest(LatestState& latest) override {
    const auto is_current = [&](const auto& ours) {
      return ours.second->base == SnapshotRef::Of(latest.snapshot());
    };
    if (std::ranges::all_of(changes_, is_current)) return Status::OK();
    ARROW_RETURN_NOT_OK(CheckFilesAreLive(latest.snapshot()));
    return table_->options.has_deletion_vectors ? CheckVectorsAreAsKnown(latest.snapshot())
                                                : Status::OK();
  }

 private:
  static Status Conflict(const BucketChange& ours, std::string_view rival) {
    return BucketConflict(ours, rival, "make the change again");
  }

  Status CheckFilesAreLive(const SnapshotFile& latest) const {
    std::set<std::string> partitions;
    for (const auto& [key, ours] : changes_) partitions.emplace(key.first);
    ARROW_ASSIGN_OR_RAISE(const auto live, ReadLiveEntriesOf(*table_, latest, partitions));
    std::set<std::string> identities;
    for (const ManifestEntry& entry : live) {
      if (changes_.contains({entry.partition_row, entry.bucket}))
        identities.insert(entry.Identity());
    }
    for (const auto& [key, ours] : changes_) {
      for (const DataFileMeta& file : ours->removed) {
        if (!identities.contains(ours->EntryOf(ManifestEntry::kAdd, file).Identity()))
          return Conflict(*ours, RivalIn(latest) + " or one before it");
      }
    }
    return Status::OK();
  }

  Status CheckVectorsAreAsKnown(const SnapshotFile& latest) const {
    ARROW_ASSIGN_OR_RAISE(const auto indexes, ReadIndexManifest(*table_, latest));
    std::map<BucketKey, std::set<std::string_view>> live;
    for (const IndexEntry& index : indexes) {
      if (index.type == kDeletionVectorIndex)
        live[{index.partition_row, index.bucket}].insert(index.file_name);
    }
    for (const auto& [key, ours] : changes_) {
      std::set<std::string_view> known;
      for (const IndexEntry& index : ours->known_deletion_vectors) known.insert(index.file_name);
      if (known != live[key]) return Conflict(*ours, RivalIn(latest) + " or one before it");
    }
    return Status::OK();
  }

  const TableContext* table_;
  std::map<BucketKey, const BucketChange*> changes_;
  const BucketChange* second_of_bucket_ = nullptr;
};

}  // namespace

CheckPtr MakeBucketCountCheck(const TableContext& table, const TableChange& change,
                              Overtaking& overtaking) {
  const auto counts = change.RequirementsOfKind<BucketCountHolds>();
  return counts.empty() ? nullptr : std::make_unique<BucketCountCheck>(table, counts, overtaking);
}

CheckPtr MakeCompactionCheck(const TableContext& table, const TableChange& change) {
  const auto claims = change.RequirementsOfKind<NoOtherCompaction>();
  return claims.empty() ? nullptr : std::make_unique<CompactionCheck>(table, claims);
}

}  // namespace headrace
