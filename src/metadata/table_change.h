// All that one commit does, and what must still be true for it to be right.
//
// Files are written long before they are committed, and others commit meanwhile. So whoever makes
// a change states what it relied on, as requirements. The committer checks those against each
// snapshot that has come since, and infers nothing from the files. "Later" below means after the
// `base` of the bucket change at hand: the writers of one commit may have opened at different
// snapshots, so each bucket change has its own.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "columns/array_values.h"
#include "metadata/bucket_change.h"

namespace headrace {

enum class Operation : uint8_t {
  kAppend,     ///< Adds rows or, in a table with a primary key, records that merge with older ones.
  kUpdate,     ///< Adds files with new values for some columns of rows that the table has.
  kEdit,       ///< Deletes or changes rows, by replacing their files or marking them in deletion
               ///< vectors.
  kOverwrite,  ///< Removes every file of some partitions, and may add others. Truncation is one.
  kCompact,    ///< Replaces files with others that give the same rows.
};

/// No snapshot, tag or branch has any of the added files yet, or their rows would be there twice.
struct FilesAreNew {
  /// One of the files that is known to be committed already.
  std::optional<std::string> committed_file = {};
  /// Whether another process, or a commit of unknown outcome, may have committed them.
  bool may_be_committed = false;
  /// The highest base snapshot that a caller has only claimed for some of the files.
  std::optional<int64_t> claimed_base_id = {};
};

/// No later commit has given the partition files that were written for another number of buckets.
struct BucketCountHolds {
  const BucketChange* change;
};

/// No later commit has written what the writer would have had to know. In its bucket, that is any
/// record whose sequence number is not below all of the change's own: the numbers would no longer
/// say which record is newer. A change that fails this can be rebased.
struct NoOtherWriter {
  /// Where no later commit may have added any record at all.
  enum class Scope : uint8_t {
    kNowhere,
    kPartition,  ///< The change has put new keys in a hash index, which others may have changed.
    kTable,      ///< The writer has relied on where each key of the table was.
  };

  const BucketChange* change;
  Scope scope = Scope::kNowhere;
  /// Files that the writer knew of although they were not committed then. May be null.
  const std::set<std::string>* known_files = nullptr;
  /// A rebase could not tell where a row belongs, if a later commit has removed its key.
  bool needs_keys_to_stay = false;
};

/// The change itself has one writer for each bucket, or several that followed each other in a
/// stream.
struct OneWriterEach {
  /// The files of a writer that knew nothing of another one, or null if the requirement holds.
  const BucketChange* second_writer;
};

/// The bucket still has a hash index, since the change relies on the keys that were in it.
struct HashIndexRemains {
  const BucketChange* change;
};

/// No key is in the hash indexes of two of these changes, which are of one partition.
struct KeysHaveOneBucket {
  BucketChanges changes;
};

/// The files that the change removes are live, and no later commit has removed a file from the
/// bucket, added one above level 0, or changed its deletion vectors.
struct NoOtherCompaction {
  const BucketChange* change;
};

/// The files that the change removes or has read are live, with the deletion vectors that it knew,
/// and no other file has got values for their row ids.
struct FilesAreAsRead {
  const BucketChange* change;
};

/// The keys of the rows that an edit has changed or inserted.
struct KeyClaim {
  SnapshotRef base;  ///< The snapshot in which the edit looked for its rows.
  /// Whether the file of an entry may have one of the keys. If this is unset, every file may.
  std::function<Result<bool>(const ManifestEntry&)> may_be_in = {};
};

/// No commit after the claim's base, but for compactions, has written one of its keys or removed a
/// record of one. Unlike NoOtherWriter, no rebase mends this: the edit went by the rows as they
/// were.
struct KeysAreUntouched {
  const KeyClaim* claim;
  /// The changes in the same commit that are not the edit's own. They too must lack its keys.
  BucketChanges others = {};
};

/// The rows with these ids are still in the files where the update read them, and no later commit
/// has updated any of the same columns there.
struct RowsAreUntouched {
  const BucketChange* change;
  Run row_ids;
};

/// The replaced partitions have the rows that they had in this snapshot, from which the overwrite
/// was worked out.
struct ReplacedRowsAreAsShown {
  const SnapshotFile* shown;
};

/// No streaming job of another engine is writing to the table. running_streams.h says why.
struct NoStreamWrites {};

/// No streaming job of another engine is compacting the table.
struct NoStreamCompacts {};

using Requirement =
    std::variant<FilesAreNew, BucketCountHolds, NoOtherWriter, OneWriterEach, HashIndexRemains,
                 KeysHaveOneBucket, NoOtherCompaction, FilesAreAsRead, KeysAreUntouched,
                 RowsAreUntouched, ReplacedRowsAreAsShown, NoStreamWrites, NoStreamCompacts>;

/// Takes a partition as a serialized binary row.
using PartitionTest = std::function<bool(const std::string&)>;

/// A change owns nothing that it points to.
struct TableChange {
  template <typename Kind>
  std::vector<const Kind*> RequirementsOfKind() const {
    std::vector<const Kind*> found;
    for (const Requirement& requirement : requirements) {
      if (const auto* one = std::get_if<Kind>(&requirement)) found.push_back(one);
    }
    return found;
  }

  Operation operation;
  BucketChanges buckets = {};
  /// For an overwrite, the partitions whose files are removed. If it is unset, none are.
  PartitionTest replaces = {};
  std::vector<Requirement> requirements = {};
  /// If the change was rebased, a data file of each message as it was first given. A second commit
  /// of those messages must find that they are committed, though under other names.
  std::vector<std::string> rebased_files = {};
  /// The snapshot gets new manifests, which say nothing of the files that are no longer live.
  bool rewrites_manifests = false;
};

}  // namespace headrace
