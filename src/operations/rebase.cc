#include "operations/rebase.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "base/ids.h"
#include "index/hash_index.h"
#include "maintenance/record_replay.h"
#include "metadata/manifest_reader.h"
#include "read/keyed_scan.h"

namespace headrace {
namespace {

// The messages that are rewritten together, since one key can be in any of them.
BucketKey UnitOf(const BucketChange& change) {
  const TableOptions& options = change.table->options;
  if (options.crosses_partitions) return {};
  if (options.bucket_mode == BucketMode::kFixed) return change.bucket.key();
  // Postponed records have no numbers to mend.
  return {change.bucket.partition_row, change.bucket.number == kPostponedBucket ? 1 : 0};
}

class Rebase {
 public:
  Rebase(const RebaseRequest& request, InterruptCheck interrupt_check)
      : request_(&request),
        // The newest of the schemas has every column that any of the files should keep.
        table_(std::ranges::max(
                   request.messages, {},
                   [](const PreparedChange* message) { return message->files.table->schema.id; })
                   ->files.table),
        interrupt_check_(std::move(interrupt_check)),
        namer_(table_->environment.new_uuid()) {}

  Result<NewChanges> Run() {
    std::map<BucketKey, PreparedChanges> units;
    for (const PreparedChange* message : request_->messages)
      units[UnitOf(message->files)].push_back(message);
    for (const auto& [unit, messages] : units) ARROW_RETURN_NOT_OK(AddUnit(messages));
    if (!to_rewrite_.empty()) ARROW_RETURN_NOT_OK(Rewrite());
    ReleaseFiles(index_files_);
    return std::move(result_);
  }

 private:
  static bool IsAnyAmong(const PreparedChanges& messages,
                         const std::set<const BucketChange*>& changes) {
    return std::ranges::any_of(
        messages, [&](const PreparedChange* message) { return changes.contains(&message->files); });
  }

  Status AddUnit(const PreparedChanges& messages) {
    bool may_stay = !IsAnyAmong(messages, request_->overtaking->to_rewrite);
    if (may_stay && IsAnyAmong(messages, request_->overtaking->to_reindex)) {
      ARROW_ASSIGN_OR_RAISE(may_stay, Reindex(messages));
    } else if (may_stay) {
      for (const PreparedChange* message : messages) Keep(*message);
    }
    if (!may_stay) std::ranges::copy(messages, std::back_inserter(to_rewrite_));
    return Status::OK();
  }

  // The commit has been checked against all snapshots up to the latest, so that is now its base.
  PreparedChange& Keep(const PreparedChange& message) {
    auto kept = std::make_shared<PreparedChange>(
        PreparedChange{.operation = message.operation,
                       .files = message.files,
                       .writer = message.writer,
                       .descriptions = message.descriptions,
                       .has_kept_old_partitions = message.has_kept_old_partitions});
    kept->files.base = SnapshotRef::Of(request_->latest);
    kept->writer.is_presumed = false;
    return *result_.emplace_back(std::move(kept));
  }

  // Keeps the messages of a partition, with new hash indexes. Returns false, and keeps none, if one
  // of their new keys is in another bucket by now.
  Result<bool> Reindex(const PreparedChanges& messages) {
    const Bucket& any = messages[0]->files.bucket;
    ARROW_ASSIGN_OR_RAISE(const auto committed, HashIndexesOf(any.partition_row));
    ARROW_ASSIGN_OR_RAISE(const BucketOptions options, table_->options.buckets);
    ARROW_ASSIGN_OR_RAISE(const WriteSettings settings, WriteSettings::Of(table_->options));
    HashIndexSpace space(*table_, settings.budget.max_index_bytes(),
                         settings.options.max_spill_bytes);
    HashIndex index(space, options, any.partition, committed);
    for (const PreparedChange* message : messages) {
      const BucketChange& files = message->files;
      ARROW_ASSIGN_OR_RAISE(
          const bool is_in_place,
          files.hash_index ? index.Adopt(*files.hash_index, files.inherited_hash_count) : true);
      if (!is_in_place) return false;
    }

    std::set<int32_t> indexed;
    for (const PreparedChange* message : messages) {
      BucketChange& files = Keep(*message).files;
      files.hash_index.reset();
      if (!indexed.insert(files.bucket.number).second) continue;
      std::optional<NewHashFile> file =
          NewHashFile::For(*table_, index, files.bucket, namer_.Next("index-"));
      if (!file) continue;
      ARROW_RETURN_NOT_OK(file->Write(index));
      index_files_.push_back(file->MoveTo(files));
    }
    return true;
  }

  Result<std::vector<IndexEntry>> HashIndexesOf(const std::string& partition_row) {
    if (!hash_indexes_) {
      ARROW_ASSIGN_OR_RAISE(hash_indexes_, request_->latest
                                               ? ReadHashIndexes(*table_, *request_->latest)
                                               : HashIndexes());
    }
    return (*hash_indexes_)[partition_row];
  }

  Status Rewrite() {
    Replay plan = {request_->latest, request_->skipped_numbers};
    bool has_kept_old_partitions = false;
    for (const PreparedChange* message : to_rewrite_) {
      const Bucket& bucket = message->files.bucket;
      if (bucket.total_buckets > 0) plan.bucket_counts[bucket.partition_row] = bucket.total_buckets;
      has_kept_old_partitions |= message->has_kept_old_partitions;
    }
    const Postponement postponement =
        plan.bucket_counts.empty() ? Postponement::kAlways : Postponement::kNever;
    ARROW_ASSIGN_OR_RAISE(const auto replay,
                          RecordReplay::Open(table_, {.interrupt_check = interrupt_check_,
                                                      .postponement = postponement,
                                                      .scan_keys = ScanPrimaryKeys,
                                                      .replay = std::move(plan)}));
    ARROW_RETURN_NOT_OK(replay->AddMessages(to_rewrite_));
    ARROW_ASSIGN_OR_RAISE(const NewChanges rewritten, replay->Finish());
    for (const auto& change : rewritten) change->has_kept_old_partitions |= has_kept_old_partitions;
    result_.insert(result_.end(), rewritten.begin(), rewritten.end());
    return Status::OK();
  }

  const RebaseRequest* request_;
  TablePtr table_;
  InterruptCheck interrupt_check_;
  FileNamer namer_;
  std::optional<HashIndexes> hash_indexes_;  // Of the latest snapshot, once they are needed.
  PreparedChanges to_rewrite_;
  std::vector<WrittenFile> index_files_;
  NewChanges result_;
};

}  // namespace

Result<NewChanges> RebaseMessages(const RebaseRequest& request,
                                  const InterruptCheck& interrupt_check) {
  return Rebase(request, interrupt_check).Run();
}

}  // namespace headrace
