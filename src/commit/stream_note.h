// Before a stream publishes a snapshot, it writes a note of that attempt, to a place that no
// engine's expiry touches:
//
//   <table>/headrace/commit-user-<hash of the name>/note-<uuid>
//   {"commitUser": "job", "identifier": 7, "previousIdentifier": 6, "snapshot": 42, "file": "…"}
//
// A note never changes, so two copies of one job cannot undo each other's. It is deleted once its
// attempt is known to have failed, or once a later attempt has been published.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/pending_file.h"
#include "metadata/table_context.h"

namespace headrace {

/// A commit of a stream. Its attempt may have failed, and it may have been rolled back.
struct StreamNote {
  int64_t identifier = 0;
  /// The highest identifier that the commit user may have committed before.
  std::optional<int64_t> previous_identifier = {};
  int64_t snapshot_id = 0;               ///< 0 if it is not known.
  std::optional<std::string> file = {};  ///< A snapshot with this data file has the commit's rows.
};

/// The notes of one commit user.
class StreamNoteStore {
 public:
  /// `table` must outlive the store.
  StreamNoteStore(const TableContext& table, std::string user);

  Result<std::vector<std::string>> Paths() const;
  Result<std::vector<StreamNote>> ReadAll() const;

  /// The note is durable when this returns.
  Result<PendingFile> Add(const StreamNote& note) const;

 private:
  const TableContext* table_;
  std::string user_;
  std::string directory_;
};

}  // namespace headrace
