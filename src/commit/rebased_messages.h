#pragma once

#include <functional>
#include <optional>

#include "commit/conflicts/overtaking.h"
#include "metadata/prepared_change.h"

namespace headrace {

/// What a rebase is asked to do.
struct RebaseRequest {
  PreparedChanges messages;
  const Overtaking* overtaking;
  std::optional<SnapshotFile> latest;
  /// How many sequence numbers to leave out, so that what others commit meanwhile stays below.
  int64_t skipped_numbers;
};

/// Returns messages with the same effect on top of the latest snapshot. Those may name some of the
/// same files. It deletes none of the given ones, and after a failure leaves no new file.
using Rebaser = std::function<Result<NewChanges>(const RebaseRequest&)>;

/// The messages of one commit while it is rebased, and the owner of the files that this writes. The
/// caller's own files stay until other files are published in their place, so a commit that fails
/// leaves its messages as they were.
class RebasedMessages {
 public:
  /// `table` and the messages must outlive this.
  RebasedMessages(const TableContext& table, PreparedChanges given, Rebaser rebaser);
  RebasedMessages(const RebasedMessages&) = delete;
  RebasedMessages& operator=(const RebasedMessages&) = delete;
  ~RebasedMessages();

  /// As Committer::Rebase.
  Result<const TableChange*> Rebase(const Overtaking& overtaking,
                                    const std::optional<SnapshotFile>& latest, int64_t age_millis);
  /// As Committer::KeepFiles. It also records the outcome in the messages.
  void Keep(PublishOutcome outcome) noexcept;
  /// The messages that have taken the place of the given ones. Empty without a rebase.
  const NewChanges& rebased() const { return rebased_; }

 private:
  PreparedChanges Current() const;

  const TableContext* table_;
  PreparedChanges given_;
  Rebaser rebaser_;
  NewChanges rebased_;
  std::optional<TableChange> change_;
  int64_t rewrite_count_ = 0;
  std::optional<PublishOutcome> outcome_;
};

}  // namespace headrace
