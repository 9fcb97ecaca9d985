#include "commit/conflicts/writer_check.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "commit/conflicts/rebase_note.h"
#include "encoding/key_index.h"
#include "index/hash_file.h"
#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

Status WriterConflict(const BucketChange& ours, std::string_view rival) {
  return BucketConflict(ours, rival, "write the rows again");
}

// Whether a rival's file has a record in our bucket whose number is not below all of ours.
bool IsOutnumbered(const BucketChange& ours, const ManifestEntry& theirs) {
  return theirs.kind == ManifestEntry::kAdd && theirs.bucket != kPostponedBucket &&
         BucketKey(theirs.partition_row, theirs.bucket) == ours.bucket.key() &&
         std::ranges::any_of(ours.added, [&](const DataFileMeta& file) {
           return file.min_sequence_number <= theirs.file.max_sequence_number;
         });
}

class WriterCheck final : public RequirementCheck {
 public:
  WriterCheck(const TableContext& table, const TableChange& change, Overtaking& overtaking)
      : table_(&table),
        change_(&change),
        overtaking_(&overtaking),
        claims_(change.RequirementsOfKind<NoOtherWriter>()),
        indexes_(change.RequirementsOfKind<HashIndexRemains>()),
        placements_(change.RequirementsOfKind<KeysHaveOneBucket>()) {
    for (const OneWriterEach* required : change.RequirementsOfKind<OneWriterEach>())
      second_writer_ = required->second_writer;
    AwaitPrecedingFiles();
  }

  bool is_needed() const {
    return !claims_.empty() || !indexes_.empty() || !placements_.empty() ||
           second_writer_ != nullptr;
  }

  Status CheckOwnWriters() override {
    if (second_writer_ != nullptr) {
      return BucketConflict(*second_writer_, "another writer of this commit",
                            "a commit takes one writer for each bucket, so write the rows again");
    }
    for (const KeysHaveOneBucket* placement : placements_)
      ARROW_RETURN_NOT_OK(CheckIndexesAreDisjoint(placement->changes));
    return Status::OK();
  }

  Status CheckDelta(const SnapshotFile& snapshot,
                    const std::vector<ManifestEntry>& delta) override {
    EntryViews all;
    std::map<std::string_view, EntryViews> partitions;
    for (const ManifestEntry& entry : delta) {
      if (entry.kind == ManifestEntry::kAdd) awaited_files_.erase(entry.file.file_name);
      // What an overwrite of ours replaces does not matter.
      if (change_->replaces && change_->replaces(entry.partition_row)) continue;
      all.push_back(&entry);
      partitions[entry.partition_row].push_back(&entry);
    }
    // A rebase may have given the files that a writer knew another hash index.
    const bool was_rebased = !RebaseMarksIn(snapshot).empty();
    has_seen_rebase_ |= was_rebased;
    for (const NoOtherWriter* claim : claims_) {
      if (snapshot.id <= claim->change->base.id) continue;
      const bool is_wide = claim->scope == NoOtherWriter::Scope::kTable;
      ARROW_RETURN_NOT_OK(CheckClaim(
          *claim, snapshot, is_wide ? all : partitions[claim->change->bucket.partition_row],
          was_rebased ? nullptr : claim->known_files));
    }
    return snapshot.is_overwrite() ? CheckIndexesRemain(snapshot) : Status::OK();
  }

  // Only the snapshot of a rebase shows that it has committed some messages. If that may be among
  // those that are gone, the rows of a copy must not be committed.
  Status CheckGap(std::string_view reason, LatestState& /*latest*/) override {
    const bool may_be_committed = std::ranges::any_of(change_->RequirementsOfKind<FilesAreNew>(),
                                                      &FilesAreNew::may_be_committed);
    for (const NoOtherWriter* claim : claims_) {
      if (may_be_committed || claim->needs_keys_to_stay)
        return WriterConflict(*claim->change, RivalInGap(reason));
      Note(*claim->change, RivalInGap(reason), overtaking_->to_rewrite);
    }
    return Status::OK();
  }

  // A writer has taken keys to be where its stream's earlier files put them. If those were aborted,
  // or dropped as a replay, the keys are elsewhere.
  Status CheckLatest(LatestState& latest) override {
    if (awaited_files_.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::vector<ManifestEntry>* live, latest.LiveFiles());
    for (const ManifestEntry& entry : *live) awaited_files_.erase(entry.file.file_name);
    if (awaited_files_.empty()) return Status::OK();
    constexpr std::string_view kRival = "an earlier commit of its stream, which was not published,";
    for (const NoOtherWriter* claim : claims_) {
      // A rebase has published such files under other names.
      if (claim->needs_keys_to_stay && !has_seen_rebase_)
        return WriterConflict(*claim->change, kRival);
      Note(*claim->change, kRival, overtaking_->to_rewrite);
    }
    return Status::OK();
  }

 private:
  void AwaitPrecedingFiles() {
    std::set<const std::set<std::string>*> lists;
    for (const NoOtherWriter* claim : claims_) {
      if (claim->scope == NoOtherWriter::Scope::kTable && claim->known_files != nullptr &&
          lists.insert(claim->known_files).second)
        awaited_files_.insert(claim->known_files->begin(), claim->known_files->end());
    }
    if (awaited_files_.empty()) return;
    for (const BucketChange* own : change_->buckets) {
      for (const DataFileMeta& file : own->added) awaited_files_.erase(file.file_name);
    }
  }

  void NoteConflict(const BucketChange& ours, std::string_view rival) const {
    if (overtaking_->empty()) overtaking_->conflict = WriterConflict(ours, rival);
  }

  void Note(const BucketChange& ours, std::string_view rival,
            std::set<const BucketChange*>& remedy) const {
    NoteConflict(ours, rival);
    remedy.insert(&ours);
  }

  // `entries` are those of the snapshot's delta that are within the claim's reach.
  Status CheckClaim(const NoOtherWriter& claim, const SnapshotFile& snapshot,
                    const EntryViews& entries, const std::set<std::string>* known_files) const {
    using enum NoOtherWriter::Scope;
    const BucketChange& ours = *claim.change;
    // A compaction moves no key, but one that places postponed records gives out new numbers.
    const bool may_move_keys = !snapshot.is_compaction();
    const bool replaces_index = snapshot.is_overwrite() && table_->options.has_hash_index();
    bool needs_rewrite = false;
    bool needs_reindex = false;
    bool follows_postponed = false;
    for (const ManifestEntry* entry : entries) {
      const bool is_addition = entry->kind == ManifestEntry::kAdd;
      if (is_addition && known_files != nullptr && known_files->contains(entry->file.file_name))
        continue;
      if (claim.needs_keys_to_stay && may_move_keys &&
          (!is_addition || entry->file.delete_row_count != 0))
        return WriterConflict(ours, RivalIn(snapshot));
      needs_rewrite |=
          replaces_index || IsOutnumbered(ours, *entry) || (claim.scope == kTable && may_move_keys);
      needs_reindex |= claim.scope == kPartition && may_move_keys;
      follows_postponed |= is_addition && entry->bucket == kPostponedBucket;
      if (needs_rewrite && !claim.needs_keys_to_stay) break;
    }
    if (needs_rewrite) Note(ours, RivalIn(snapshot), overtaking_->to_rewrite);
    if (needs_reindex) Note(ours, RivalIn(snapshot), overtaking_->to_reindex);
    if (follows_postponed && ours.bucket.number != kPostponedBucket &&
        change_->operation == Operation::kAppend)
      NoteConflict(ours, RivalIn(snapshot));
    return Status::OK();
  }

  // An overwrite of a partition that has no file left shows only in the index manifest.
  Status CheckIndexesRemain(const SnapshotFile& snapshot) const {
    if (indexes_.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto indexes, ReadIndexManifest(*table_, snapshot));
    std::set<BucketKey> indexed;
    for (const IndexEntry& index : indexes) {
      if (index.type == kHashIndex) indexed.emplace(index.partition_row, index.bucket);
    }
    for (const HashIndexRemains* required : indexes_) {
      const BucketChange& ours = *required->change;
      if (ours.base.id < snapshot.id && !indexed.contains(ours.bucket.key()))
        Note(ours, RivalIn(snapshot), overtaking_->to_rewrite);
    }
    return Status::OK();
  }

  Status CheckIndexesAreDisjoint(const BucketChanges& changes) const {
    NumberIndex<int32_t> seen;
    for (const BucketChange* change : changes) {
      ARROW_ASSIGN_OR_RAISE(const auto hashes, ReadHashIndex(*table_, change->bucket.partition,
                                                             change->hash_index.value()));
      const auto count_before = static_cast<uint32_t>(seen.size());
      for (const int32_t hash : hashes.span()) {
        if (seen.FindOrAdd(hash) >= count_before) continue;
        return Error(ErrorKind::kCommitConflict,
                     "another writer of this commit has put a key of {} in another bucket; write "
                     "the rows again",
                     change->Directory());
      }
    }
    return Status::OK();
  }

  const TableContext* table_;
  const TableChange* change_;
  Overtaking* overtaking_;
  std::vector<const NoOtherWriter*> claims_;
  std::vector<const HashIndexRemains*> indexes_;
  std::vector<const KeysHaveOneBucket*> placements_;
  const BucketChange* second_writer_ = nullptr;
  // Those of the files that the writers knew of which no snapshot has shown yet.
  std::set<std::string> awaited_files_;
  bool has_seen_rebase_ = false;
};

}  // namespace

CheckPtr MakeWriterCheck(const TableContext& table, const TableChange& change,
                         Overtaking& overtaking) {
  auto check = std::make_unique<WriterCheck>(table, change, overtaking);
  return check->is_needed() ? std::move(check) : nullptr;
}

}  // namespace headrace
