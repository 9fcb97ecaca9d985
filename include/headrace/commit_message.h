#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/data_file.h"
#include "headrace/error.h"
#include "headrace/value.h"

namespace headrace {

class Table;
struct PreparedChange;

/// The new files of one bucket of one partition. They stay on disk, whatever becomes of the
/// writer or of this object, until the message is committed or aborted.
class CommitMessage {
 public:
  /// A value for each partition key.
  const List& partition() const;
  int32_t bucket() const;
  /// The table's `bucket` option when the files were written or, in a real bucket of a postponed
  /// partition, the number of those.
  int32_t total_buckets() const;
  const std::vector<DataFile>& new_files() const;
  /// The files that a delete, update or merge takes out of the table.
  std::vector<DataFile> removed_files() const;
  /// Whether it has neither such files nor deletion vectors.
  bool is_empty() const;

  /// The message as bytes, for a committer in another process of the same release. The bytes keep
  /// everything that the commit's conflict checks need.
  std::string Serialize() const;
  static Result<CommitMessage> Deserialize(const Table& table, std::string_view bytes);

  /// What Java's CommitMessageSerializer reads. The bytes do not say their `version`, which is 10
  /// for Paimon 1.3, 11 for 1.4, 12 for 2.0, and 13 or 14 for 2.1. Each reads the earlier ones too.
  Result<std::string> ToJavaBytes(int32_t version) const;

  /// Takes a message that only adds files. `base_snapshot_id` is the latest from before its writer
  /// was opened: the commit looks for conflicts in those after it, and by default in all.
  static Result<CommitMessage> FromJavaBytes(const Table& table, int32_t version,
                                             std::string_view bytes,
                                             std::optional<int64_t> base_snapshot_id = {});

 private:
  friend struct CommitSummary;
  friend class TableWrite;
  friend class TableCommit;
  friend class BatchTableUpdate;
  friend class ShardUpdate;
  static std::vector<CommitMessage> Of(std::vector<std::shared_ptr<PreparedChange>> changes);

  explicit CommitMessage(std::shared_ptr<const PreparedChange> change);

  std::shared_ptr<const PreparedChange> change_;
};

}  // namespace headrace
