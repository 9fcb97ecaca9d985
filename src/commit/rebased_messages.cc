#include "commit/rebased_messages.h"

#include <algorithm>
#include <utility>

#include <arrow/util/logging.h>

#include "base/error.h"
#include "commit/message_changes.h"
#include "commit/new_files.h"

namespace headrace {
namespace {

void DeleteOrWarn(const TableContext& table, const BucketChanges& changes,
                  const BucketChanges& kept) {
  ARROW_WARN_NOT_OK(CatchExceptions([&] { return DeleteFilesBut(table, changes, kept); }),
                    "Headrace left orphan files");
}

}  // namespace

RebasedMessages::RebasedMessages(const TableContext& table, PreparedChanges given, Rebaser rebaser)
    : table_(&table), given_(std::move(given)), rebaser_(std::move(rebaser)) {}

// If the outcome is unknown, either set of files may be needed.
RebasedMessages::~RebasedMessages() {
  if (rebased_.empty() || outcome_ == PublishOutcome::kUnknown) return;
  const BucketChanges given = FilesOf(given_);
  const BucketChanges rebased = FilesOf(Current());
  DeleteOrWarn(*table_, outcome_ ? given : rebased, outcome_ ? rebased : given);
}

PreparedChanges RebasedMessages::Current() const {
  return rebased_.empty() ? given_ : ViewsOf(rebased_);
}

Result<const TableChange*> RebasedMessages::Rebase(const Overtaking& overtaking,
                                                   const std::optional<SnapshotFile>& latest,
                                                   int64_t age_millis) {
  // A large write may never find a gap among small ones that take the same new keys.
  constexpr int64_t kMaxRewrites = 100;
  if (!overtaking.to_rewrite.empty() && ++rewrite_count_ > kMaxRewrites) return overtaking.conflict;
  // The longer a commit has tried, the further ahead it numbers its records. Younger commits that
  // land during its rewrite then stay below it, and do not make it start again.
  constexpr int64_t kNumbersPerMilli = int64_t{1} << 14;
  constexpr int64_t kMaxAgeMillis = int64_t{1} << 24;
  const int64_t skipped_numbers =
      (std::min(age_millis, kMaxAgeMillis) + rewrite_count_) * kNumbersPerMilli;

  const PreparedChanges overtaken = Current();
  ARROW_ASSIGN_OR_RAISE(NewChanges next, CatchExceptions([&] {
                          return rebaser_({overtaken, &overtaking, latest, skipped_numbers});
                        }));
  // The messages of an earlier rebase last until their files are deleted.
  const NewChanges earlier = std::exchange(rebased_, std::move(next));
  BucketChanges kept = FilesOf(given_);
  for (const auto& message : rebased_) kept.push_back(&message->files);
  DeleteOrWarn(*table_, FilesOf(overtaken), kept);

  const FilesAreNew newness = NewnessOf(given_);
  for (const auto& message : rebased_) message->fate->has_copies = newness.may_be_committed;
  ARROW_ASSIGN_OR_RAISE(TableChange change, AppendOf(*table_, ViewsOf(rebased_)));
  RequireKeyClaims(given_, change);
  for (const PreparedChange* message : given_) {
    if (!message->files.added.empty())
      change.rebased_files.push_back(message->files.added[0].file_name);
  }
  return &change_.emplace(std::move(change));
}

void RebasedMessages::Keep(PublishOutcome outcome) noexcept {
  outcome_ = outcome;
  const auto record = [&](FileFate& fate) {
    fate.may_be_published = true;
    fate.is_published = outcome == PublishOutcome::kPublished;
  };
  for (const PreparedChange* message : given_) record(*message->fate);
  for (const auto& message : rebased_) record(*message->fate);
}

}  // namespace headrace
