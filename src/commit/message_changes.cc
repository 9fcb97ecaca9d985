#include "commit/message_changes.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "commit/message_checks.h"
#include "encoding/binary_row.h"
#include "merge/merge_rules.h"

namespace headrace {
namespace {

// Java's bytes do not say which writers shared an assigner, so their hash indexes must show it.
void RequireKeysHaveOneBucket(const PreparedChanges& messages, TableChange& change) {
  std::map<std::string_view, BucketChanges> partitions;
  for (const PreparedChange* message : messages) {
    if (message->writer.is_presumed && message->files.hash_index)
      partitions[message->files.bucket.partition_row].push_back(&message->files);
  }
  for (auto& [row, changes] : partitions) {
    if (changes.size() > 1) change.requirements.emplace_back(KeysHaveOneBucket{std::move(changes)});
  }
}

NoOtherWriter ClaimOf(const PreparedChange& message) {
  using enum NoOtherWriter::Scope;
  NoOtherWriter claim = {.change = &message.files,
                         .known_files = message.writer.preceding_files.get(),
                         .needs_keys_to_stay = message.has_kept_old_partitions};
  if (message.files.hash_index) claim.scope = kPartition;
  if (message.files.table->options.crosses_partitions) claim.scope = kTable;
  return claim;
}

// What every commit of messages requires, whatever it does with the files that are there.
TableChange ChangeThatAdds(const PreparedChanges& messages, Operation operation) {
  TableChange change = {.operation = operation, .buckets = FilesOf(messages)};
  change.requirements.emplace_back(NewnessOf(messages));
  change.requirements.emplace_back(OneWriterEach{FindSecondWriter(messages)});
  RequireKeysHaveOneBucket(messages, change);
  return change;
}

}  // namespace

// Messages from other processes each bring a claim of their own, which is of every key. Whoever has
// dealt an edit out to those has kept their keys apart.
void RequireKeyClaims(const PreparedChanges& messages, TableChange& change) {
  std::set<const KeyClaim*> claims;
  std::set<SnapshotRef> bases_of_whole_claims;
  for (const PreparedChange* message : messages) {
    const KeyClaim* claim = message->key_claim.get();
    if (claim == nullptr || !(claim->may_be_in ? claims.insert(claim).second
                                               : bases_of_whole_claims.insert(claim->base).second))
      continue;
    KeysAreUntouched required = {claim};
    for (const PreparedChange* other : messages) {
      if (claim->may_be_in && other->key_claim.get() != claim)
        required.others.push_back(&other->files);
    }
    change.requirements.emplace_back(std::move(required));
  }
}

Result<TableChange> AppendOf(const TableContext& table, const PreparedChanges& messages) {
  TableChange change = ChangeThatAdds(messages, Operation::kAppend);
  std::vector<Requirement>& required = change.requirements;
  for (const PreparedChange* message : messages) {
    const BucketChange* files = &message->files;
    if (files->bucket.number != kPostponedBucket) required.emplace_back(BucketCountHolds{files});
    if (message->operation == Operation::kUpdate) {
      change.operation = std::max(change.operation, Operation::kUpdate);
      required.emplace_back(RowsAreUntouched{files, message->updated_row_ids});
    } else if (message->operation == Operation::kEdit) {
      change.operation = Operation::kEdit;
      required.push_back(table.has_primary_key() ? Requirement(NoOtherCompaction{files})
                                                 : FilesAreAsRead{files});
      if (table.options.bucket_mode != BucketMode::kUnaware)
        required.emplace_back(NoStreamCompacts());
    }
    if (NeedsBucketToItself(*message)) required.emplace_back(ClaimOf(*message));
    if (HasDynamicBucket(*message) && table.options.has_hash_index() &&
        (!files->hash_index || files->inherited_hash_count > 0))
      required.emplace_back(HashIndexRemains{files});
  }
  RequireKeyClaims(messages, change);
  if (table.has_primary_key() && !messages.empty()) {
    ARROW_ASSIGN_OR_RAISE(const MergeRules rules, MergeRules::Of(table.schema, table.options));
    if (!rules.ToleratesOtherWriters()) required.emplace_back(NoStreamWrites());
  }
  return change;
}

// What others have written to the replaced partitions goes with the rest, so it is no conflict.
TableChange OverwriteOf(const TableContext& table, const PreparedChanges& messages,
                        PartitionTest replaced, const std::optional<SnapshotFile>& shown) {
  TableChange change = ChangeThatAdds(messages, Operation::kOverwrite);
  change.replaces = std::move(replaced);
  if (shown) change.requirements.emplace_back(ReplacedRowsAreAsShown{&*shown});
  if (table.has_primary_key()) change.requirements.emplace_back(NoStreamWrites());
  // Another writer may have put one of the keys in a partition that stays.
  if (table.options.crosses_partitions && !messages.empty())
    change.requirements.emplace_back(ClaimOf(*messages[0]));
  return change;
}

PartitionTest PartitionsMatching(const TableContext& table, const PartitionFilter& filter) {
  return [&](const std::string& row) {
    const Result<List> partition = DeserializeRow(table.partitions.key().fields, row);
    return partition.ok() && filter.Matches(*partition);
  };
}

PartitionTest PartitionsOf(const TableContext& table, const PreparedChanges& messages) {
  const std::vector<DataField>& key = table.partitions.key().fields;
  std::set<std::string> rows;
  for (const PreparedChange* message : messages)
    rows.insert(WithOneNan(key, message->files.bucket.partition_row));
  return [&key, rows = std::move(rows)](const std::string& row) {
    return rows.contains(WithOneNan(key, row));
  };
}

BucketChanges FilesOf(const PreparedChanges& messages) {
  BucketChanges files;
  files.reserve(messages.size());
  for (const PreparedChange* message : messages) files.push_back(&message->files);
  return files;
}

FilesAreNew NewnessOf(const PreparedChanges& messages) {
  FilesAreNew known;
  for (const PreparedChange* message : messages) {
    const FileFate& fate = *message->fate;
    const BucketChange& files = message->files;
    known.may_be_committed |= fate.has_copies || fate.may_be_published;
    if (fate.is_published && !known.committed_file) {
      if (files.deletion_vectors) known.committed_file = files.deletion_vectors->file_name;
      if (!files.added.empty()) known.committed_file = files.added[0].file_name;
    }
    if (message->writer.is_presumed)
      known.claimed_base_id = std::max(known.claimed_base_id.value_or(0), files.base.id);
  }
  return known;
}

}  // namespace headrace
