// The identifier that a stream last committed must outlive the snapshot that has it. It is kept in
// two more places:
//
// - The property "headrace.streams", which each of our snapshots takes from the one before. It is
//   as atomic as the commit, and a rollback takes it back, but other engines do not hand it on.
// - A StreamNote, which is read only if no snapshot tells.
//
// A note knows nothing of rollbacks, nor whether its writer lived to publish. So the property
// "headrace.streams-since" has the snapshot from which on the first property has been handed on: a
// later commit that it lacks is not in the table. An earlier one is known to be there only while a
// data file of its own is, and else is in doubt.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "commit/stream_note.h"
#include "metadata/snapshot_file.h"

namespace headrace {

/// Which identifiers one commit user has committed.
class StreamHistory {
 public:
  /// The user is known to have no commit up to `unused_until`, as when its name was made up then.
  static Result<StreamHistory> Open(const TableContext& table, std::string user,
                                    SnapshotRef unused_until);

  /// Brings the list of streams in a new snapshot up to date, once the snapshot has inherited its
  /// properties. Call it for every snapshot, whether or not a stream commits it.
  static void HandOn(SnapshotFile& snapshot);

  const std::string& user() const { return user_; }

  /// Whether that identifier or a higher one is committed. If the history no longer tells, that is
  /// an error, unless the commit `is_empty` and so has no rows to lose.
  Result<bool> Has(int64_t identifier, bool is_empty, const TableContext& table,
                   const SnapshotFile& latest);

  /// The highest identifier that is committed, if any. It is an error if the history no longer
  /// tells.
  Result<std::optional<int64_t>> LastIdentifier(const TableContext& table,
                                                const SnapshotFile& latest);

  /// MetadataStore::Publish, after recording the identifier in the snapshot and in a note. Has must
  /// have been asked about the `expected` snapshot, if there is one. `own_file` is a data file that
  /// only this commit adds.
  PublishResult Publish(const TableContext& table, const SnapshotRef& expected,
                        SnapshotFile& snapshot, std::optional<std::string> own_file);

 private:
  Result<std::optional<int64_t>> IdentifierIn(const SnapshotFile& snapshot) const;
  Status RecordIn(SnapshotFile& snapshot) const;
  Status Search(const TableContext& table, const SnapshotFile& latest);
  void Confirm(std::vector<StreamNote> commits);
  Status RecallExpired(const TableContext& table, int64_t absent_since);

  std::string user_;
  SnapshotRef searched_;  // The members below hold as of this snapshot.
  // The commits of which one may be the user's last. If a snapshot confirms it, it is the only one.
  std::vector<StreamNote> commits_;
  bool is_confirmed_ = true;
  // The paths of the notes that our next commit outdates: our own, and those that were there at the
  // start. Any other is of a second copy of the job, which may be ahead of us.
  std::vector<std::string> older_notes_;
};

}  // namespace headrace
