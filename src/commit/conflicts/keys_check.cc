#include "commit/conflicts/keys_check.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "commit/conflicts/later_snapshots.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// It follows the history by itself, since a rebase moves the bases of the files but not a claim's.
class KeysCheck final : public RequirementCheck {
 public:
  KeysCheck(const TableContext& table, const TableChange& change)
      : table_(&table), change_(&change) {
    for (const KeysAreUntouched* required : change.RequirementsOfKind<KeysAreUntouched>())
      claims_.emplace_back(required->claim, LaterSnapshots(table, {required->claim->base}));
    for (const BucketChange* bucket : change.buckets)
      partitions_.insert(bucket->bucket.partition_row);
  }

  Status CheckLatest(LatestState& latest) override {
    for (auto& [claim, later] : claims_) {
      ARROW_ASSIGN_OR_RAISE(
          const auto gap, later.CatchUpTo(latest.snapshot(),
                                          std::bind_front(&KeysCheck::CheckSnapshot, this, claim)));
      if (gap) return Conflict(RivalInGap(*gap));
    }
    return Status::OK();
  }

  Status CheckOwnWriters() override {
    for (const KeysAreUntouched* required : change_->RequirementsOfKind<KeysAreUntouched>()) {
      for (const BucketChange* other : required->others) {
        for (const DataFileMeta& file : other->added) {
          ARROW_ASSIGN_OR_RAISE(
              const bool may_touch,
              MayTouch(*required->claim, other->EntryOf(ManifestEntry::kAdd, file)));
          if (may_touch) return OwnConflict(*other);
        }
      }
    }
    return Status::OK();
  }

 private:
  Status Conflict(std::string_view rival) const {
    return Error(ErrorKind::kCommitConflict,
                 "{} has written rows of {} with the same keys since this change looked for them; "
                 "make it again",
                 rival, table_->path);
  }

  Status CheckSnapshot(const KeyClaim* claim, const SnapshotFile& snapshot,
                       const std::vector<ManifestEntry>& delta) const {
    if (snapshot.is_compaction())
      return MayMoveBlobs(delta) ? Conflict(RivalIn(snapshot)) : Status::OK();
    for (const ManifestEntry& entry : delta) {
      ARROW_ASSIGN_OR_RAISE(const bool may_touch, MayTouch(*claim, entry));
      if (may_touch) return Conflict(RivalIn(snapshot));
    }
    // Spark can delete rows that have a primary key by their deletion vectors alone.
    const bool may_mask_keys = table_->has_primary_key() && table_->options.has_deletion_vectors &&
                               snapshot.is_overwrite() && delta.empty();
    return may_mask_keys ? Conflict(RivalIn(snapshot)) : Status::OK();
  }

  // An updated record names its old blobs. If those are copied to new packs, an expiry may delete
  // the old ones without knowing of the record.
  bool MayMoveBlobs(const std::vector<ManifestEntry>& compacted) const {
    return table_->has_primary_key() && ContainsKind(table_->schema.fields, TypeKind::kBlob) &&
           std::ranges::any_of(compacted, [&](const ManifestEntry& entry) {
             return entry.kind == ManifestEntry::kDelete && entry.file.level > 0 &&
                    partitions_.contains(entry.partition_row);
           });
  }

  Result<bool> MayTouch(const KeyClaim& claim, const ManifestEntry& entry) const {
    if (entry.kind == ManifestEntry::kDelete)
      return table_->has_primary_key() && partitions_.contains(entry.partition_row);
    if (!claim.may_be_in) return true;
    // The file may have been compacted away and have expired.
    Result<bool> may_be_in = claim.may_be_in(entry);
    return !may_be_in.ok() && KindOf(may_be_in.status()) == ErrorKind::kStorage
               ? true
               : std::move(may_be_in);
  }

  const TableContext* table_;
  const TableChange* change_;
  std::vector<std::pair<const KeyClaim*, LaterSnapshots>> claims_;
  std::set<std::string_view> partitions_;
};

}  // namespace

CheckPtr MakeKeysCheck(const TableContext& table, const TableChange& change) {
  if (change.RequirementsOfKind<KeysAreUntouched>().empty()) return nullptr;
  return std::make_unique<KeysCheck>(table, change);
}

}  // namespace headrace
