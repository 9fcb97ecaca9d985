#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "headrace/data_file.h"
#include "metadata/table_change.h"

namespace headrace {

/// Who wrote some files, as far as a commit needs to know.
struct WriterIdentity {
  std::string id = {};  ///< The same for all changes of one prepare.
  /// If not empty, the same for writers that never put one key in two dynamic buckets.
  std::string assigner_id = {};
  /// The files that the writer's stream had handed over but not committed. The writer's sequence
  /// numbers and hash index continue from them.
  std::shared_ptr<const std::set<std::string>> preceding_files = {};
  /// The change came as Java's bytes, so its base snapshot and its assigner are only presumed.
  bool is_presumed = false;
};

/// What has become of prepared files. Every holder of their message sees the same.
struct FileFate {
  /// A commit of the files succeeded or had an unknown outcome, so no abort may delete them.
  std::atomic<bool> may_be_published = false;
  std::atomic<bool> is_published = false;
  std::atomic<bool> is_aborted = false;
  /// The message was turned into bytes or made of bytes, so another process may have committed it.
  std::atomic<bool> has_copies = false;
};

/// The files in which one writer has put the blobs of a table with a primary key. No manifest names
/// them, and any of the writer's messages may have rows that point into them.
struct BlobPacks {
  std::vector<std::string> paths;
  /// The writer's messages that are not aborted. The files go with the last of them.
  std::atomic<int64_t> user_count = 0;
};

/// The content of a commit message: the files that a writer hands to a committer for one bucket.
struct PreparedChange {
  /// What the files were written for. Files for an append may be committed by an overwrite too.
  Operation operation;
  BucketChange files;
  WriterIdentity writer = {};
  /// The added files as the caller sees them, in the same order.
  std::vector<DataFile> descriptions = {};
  /// Of an update: the ids of the rows whose new values the files hold.
  Run updated_row_ids = {};
  /// Of an edit that relies on keys. All of its messages share the claim.
  std::shared_ptr<const KeyClaim> key_claim = {};
  /// A blob consumer was told where the blobs are, so an abort spares the blob files.
  bool consumer_owns_blobs = false;
  /// Its postponed partition is new, and got one bucket before its size was known.
  bool has_provisional_count = false;
  /// Keys cross partitions, and the writer has put some row in the partition that had its key. The
  /// files no longer tell which partition that row named.
  bool has_kept_old_partitions = false;
  std::shared_ptr<BlobPacks> blob_packs = {};  ///< Null if there are none, or they are not known.
  std::unique_ptr<FileFate> fate = std::make_unique<FileFate>();
};

/// As a writer hands them over, before commit messages share them.
using NewChanges = std::vector<std::shared_ptr<PreparedChange>>;
using PreparedChanges = std::vector<const PreparedChange*>;

inline PreparedChanges ViewsOf(const NewChanges& changes) {
  PreparedChanges views;
  views.reserve(changes.size());
  for (const auto& change : changes) views.push_back(change.get());
  return views;
}

}  // namespace headrace
