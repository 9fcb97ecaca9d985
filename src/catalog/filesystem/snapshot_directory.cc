#include "catalog/filesystem/snapshot_directory.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <arrow/buffer.h>

#include "base/error.h"
#include "base/interrupts.h"
#include "base/text.h"
#include "catalog/filesystem/first_commit_mark.h"
#include "io/side_by_side.h"
#include "metadata/numbered_files.h"

namespace headrace {
namespace {

bool SaysDamaged(const Status& status) {
  return !status.ok() && KindOf(status) == ErrorKind::kCorruptTable;
}

// The directory cannot be seen at one instant, and Java's rollback and first commit pass through
// states that look damaged. So damage is reported only if it lasts for about half a second.
template <typename Look>
auto RetryWhileDamaged(Clock& clock, const Look& look) -> decltype(look()) {
  constexpr int64_t kLongestWaitMillis = 256;
  for (int64_t wait_millis = 1;; wait_millis *= 2) {
    auto seen = look();
    if (!SaysDamaged(arrow::ToStatus(seen)) || wait_millis > kLongestWaitMillis) return seen;
    clock.SleepMillis(wait_millis);
  }
}

}  // namespace

SnapshotDirectory::SnapshotDirectory(const TableDirectory& table, const std::string& branch_path)
    : table_(&table), storage_(&table.storage()), path_(branch_path + "/snapshot") {}

std::string SnapshotDirectory::PathOf(int64_t id) const {
  return Format("{}/snapshot-{}", path_, id);
}

Result<bool> SnapshotDirectory::Exists(int64_t id) const {
  ARROW_ASSIGN_OR_RAISE(const auto size_bytes, storage_->FileSize(PathOf(id)));
  return size_bytes.has_value();
}

// Returns 0 if the hint is missing or holds no id.
int64_t SnapshotDirectory::ReadHint(std::string_view name) const {
  constexpr int64_t kMaxId = std::numeric_limits<int64_t>::max() / 2;
  const auto text = storage_->ReadAll(Format("{}/{}", path_, name));
  const int64_t id =
      text.ok() ? ParseNumber<int64_t>(Trim(std::string_view(**text))).value_or(0) : 0;
  return id > 0 && id < kMaxId ? id : 0;
}

Result<bool> SnapshotDirectory::HasLatestHint() const {
  ARROW_ASSIGN_OR_RAISE(const auto size_bytes, storage_->FileSize(path_ + "/LATEST"));
  return size_bytes.has_value();
}

// A hint may be missing, torn, behind or expired, so it is only a place to start looking. But it is
// never ahead: it is written after its snapshot, and a rollback moves it before it deletes.
Result<std::optional<int64_t>> SnapshotDirectory::FindLatestId() const {
  const int64_t hinted_id = ReadHint("LATEST");
  ARROW_ASSIGN_OR_RAISE(const bool is_there, Exists(hinted_id));
  if (is_there) {
    int64_t id = hinted_id;
    for (bool has_next = true; has_next; id += has_next ? 1 : 0) {
      ARROW_ASSIGN_OR_RAISE(has_next, Exists(id + 1));
    }
    // If the hint is behind and the snapshot just above it is lost, the hinted one must not pass
    // for the latest.
    ARROW_ASSIGN_OR_RAISE(const bool goes_on, Exists(id + 2));
    if (!goes_on) return id;
  }

  const int64_t earliest_id = is_there ? 0 : ReadHint("EARLIEST");
  ARROW_ASSIGN_OR_RAISE(const auto id, HighestNumberedFile(*storage_, path_, "snapshot-"));
  const int64_t known_id = std::max(hinted_id, earliest_id);
  if (id.value_or(0) < known_id) {
    const std::string_view hint = known_id == hinted_id ? "LATEST" : "EARLIEST";
    return Error(ErrorKind::kCorruptTable, "{}: it is missing, though {} names it; restore it{}",
                 PathOf(known_id), hint,
                 id ? Format(", or delete {} to give up all that came after snapshot {}", hint, *id)
                    : " and the other snapshots");
  }
  if (!id) ARROW_RETURN_NOT_OK(FirstCommitMark::CheckNoHistoryIsLost(*this));
  return id;
}

Result<std::optional<int64_t>> SnapshotDirectory::LatestId() const {
  Clock& clock = *table_->environment.clock;
  Result<std::optional<int64_t>> id = RetryWhileDamaged(clock, [&] { return FindLatestId(); });
  // A store's clock may be ahead of ours, so the age of its files alone would not bound this wait.
  constexpr int64_t kStepMillis = 250;
  for (int64_t left_millis = FirstCommitMark::kUnmarkedCommitMillis;
       SaysDamaged(id.status()) && left_millis > 0; left_millis -= kStepMillis) {
    ARROW_RETURN_NOT_OK(CheckInterrupts());
    if (FirstCommitMark::MayHaveUnmarkedCommit(*this).ValueOr(false)) {
      clock.SleepMillis(kStepMillis);
    } else {
      left_millis = 0;  // It may just have ended, so there is one more look.
    }
    id = FindLatestId();
  }
  if (id.ok()) NoteLatest({id->value_or(0)});
  return id;
}

// The looks of FindLatestId for one id, all at once and `beside` one more step.
std::optional<SnapshotFile> SnapshotDirectory::ReadIfLatest(
    int64_t id, const std::function<Status()>& beside) const {
  SnapshotFile snapshot;
  bool has_next = false;
  bool goes_on = false;
  const Status status = RunSideBySide(path_, {beside, [&] { return ReadFile(id).Value(&snapshot); },
                                              [&] { return Exists(id + 1).Value(&has_next); },
                                              [&] { return Exists(id + 2).Value(&goes_on); }});
  if (!status.ok() || snapshot.id != id || has_next || goes_on) return std::nullopt;
  return snapshot;
}

// Most often the latest snapshot is the one that was seen last, so that is tried beside the hint.
std::optional<SnapshotFile> SnapshotDirectory::ReadHintedLatest() const {
  const int64_t guessed_id = LastSighting().snapshot.id;
  int64_t hinted_id = guessed_id == 0 ? ReadHint("LATEST") : 0;
  const auto read_hint = [&] {
    hinted_id = ReadHint("LATEST");
    return Status::OK();
  };
  std::optional<SnapshotFile> latest;
  if (guessed_id > 0) latest = ReadIfLatest(guessed_id, read_hint);
  if (hinted_id == 0) return std::nullopt;
  if (hinted_id != guessed_id) latest = ReadIfLatest(hinted_id, [] { return Status::OK(); });
  if (latest) NoteLatest(SnapshotRef::Of(*latest));
  return latest;
}

bool SnapshotDirectory::HasJustSeen(const SnapshotRef& snapshot) const {
  const Sighting last = LastSighting();
  return last.snapshot == snapshot &&
         std::chrono::steady_clock::now() - last.time < std::chrono::milliseconds(250);
}

SnapshotDirectory::Sighting SnapshotDirectory::LastSighting() const {
  const std::scoped_lock lock(mutex_);
  return last_sighting_;
}

void SnapshotDirectory::NoteLatest(SnapshotRef snapshot) const {
  const std::scoped_lock lock(mutex_);
  last_sighting_ = {std::move(snapshot), std::chrono::steady_clock::now()};
}

Result<bool> SnapshotDirectory::IsInBranch(int64_t id) const {
  const std::string branches = ParentOf(path_) + "/branch";
  ARROW_ASSIGN_OR_RAISE(const auto names, storage_->List(branches));
  for (const std::string& name : names) {
    const SnapshotDirectory of_branch(*table_, Format("{}/{}", branches, name));
    const Result<StoredSnapshot> theirs = of_branch.Read(id);
    if (!theirs.ok() && KindOf(theirs.status()) == ErrorKind::kStorage) return theirs.status();
    ARROW_ASSIGN_OR_RAISE(const bool is_same,
                          theirs.ok() ? Holds(SnapshotRef::Of(*theirs)) : false);
    if (is_same) return true;
  }
  return false;
}

Status SnapshotDirectory::FindGap() const {
  ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, Ids());
  for (size_t i = ids.size(); i > 1; --i) {
    const int64_t before = ids[i - 2];
    const int64_t after = ids[i - 1];
    if (after == before + 1) continue;
    // Java's fast-forward brings only those of a branch's snapshots that have not expired.
    ARROW_ASSIGN_OR_RAISE(const bool is_spliced, IsInBranch(after));
    if (is_spliced) continue;
    return Error(ErrorKind::kCorruptTable,
                 "{}: it is missing, between snapshots {} and {}; restore what is missing, or "
                 "delete the files of the snapshots up to {} to give up the history before {}",
                 PathOf(before + 1), before, after, before, after);
  }
  return Status::OK();
}

Status SnapshotDirectory::CheckHistory() const {
  ARROW_RETURN_NOT_OK(LatestId());
  return RetryWhileDamaged(*table_->environment.clock, [&] { return FindGap(); });
}

Result<std::vector<int64_t>> SnapshotDirectory::Ids() const {
  return NumberedFiles(*storage_, path_, "snapshot-");
}

Result<StoredSnapshot> SnapshotDirectory::ReadFile(int64_t id) const {
  const std::string path = PathOf(id);
  ARROW_ASSIGN_OR_RAISE(const auto json, storage_->ReadAll(path));
  ARROW_ASSIGN_OR_RAISE(
      SnapshotFile snapshot,
      Annotate(last_read_.Of(std::string_view(*json), SnapshotFile::FromJson), path));
  return StoredSnapshot{std::move(snapshot), json->ToString()};
}

Result<StoredSnapshot> SnapshotDirectory::Read(int64_t id) const {
  Result<StoredSnapshot> read = ReadFile(id);
  // A rollback may have taken the file away, and a commit have given its id to another.
  if (!read.ok() && KindOf(read.status()) == ErrorKind::kStorage && Exists(id).ValueOr(false))
    read = ReadFile(id);
  if (!read.ok() && !Exists(id).ValueOr(true)) {
    return Error(ErrorKind::kSnapshotNotFound, "there is no snapshot {} in {}", id, path_);
  }
  ARROW_ASSIGN_OR_RAISE(StoredSnapshot snapshot, std::move(read));
  if (snapshot.id != id) {
    return Error(ErrorKind::kCorruptTable, "{}: its id is {}", PathOf(id), snapshot.id);
  }
  return snapshot;
}

Result<bool> SnapshotDirectory::Holds(const SnapshotRef& snapshot) const {
  const Result<StoredSnapshot> found = Read(snapshot.id);
  if (found.ok()) return snapshot.Names(*found);
  if (KindOf(found.status()) == ErrorKind::kSnapshotNotFound) return false;
  return found.status();
}

PublishResult SnapshotDirectory::Create(int64_t id, std::string_view json) const {
  return storage_->Publish(PathOf(id), json);
}

Status SnapshotDirectory::Sync() const { return storage_->SyncDirectory(path_); }

Status SnapshotDirectory::Delete(int64_t id) const {
  ARROW_RETURN_NOT_OK(storage_->Delete(PathOf(id)));
  return Sync();
}

// A rollback or an expiry may delete the snapshot at any time, and may have moved the hint before
// we write it. So whoever writes a hint then looks whether its snapshot is still there.
Status SnapshotDirectory::WriteHint(std::string_view name, int64_t id) const {
  for (;;) {
    ARROW_RETURN_NOT_OK(
        storage_->Replace(Format("{}/{}", path_, name), std::to_string(id), Durability::kHint));
    ARROW_ASSIGN_OR_RAISE(const bool is_there, Exists(id));
    if (is_there) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::vector<int64_t> ids, Ids());
    if (ids.empty()) return Status::OK();
    const int64_t listed_id = name == "LATEST" ? ids.back() : ids.front();
    if (std::exchange(id, listed_id) == listed_id) return Status::OK();
  }
}

void SnapshotDirectory::HintLatest(int64_t id) const {
  NoteLatest({id});
  ARROW_UNUSED(CatchExceptions([&] { return WriteHint("LATEST", id); }));
}

void SnapshotDirectory::HintEarliest(int64_t id) const {
  ARROW_UNUSED(CatchExceptions([&] { return WriteHint("EARLIEST", id); }));
}

Status SnapshotDirectory::HintBefore(int64_t id) const {
  // A hint at a snapshot before a gap would make that one pass for the latest.
  ARROW_ASSIGN_OR_RAISE(const bool has_previous, Exists(id - 1));
  if (!has_previous) return RemoveHints();
  ARROW_RETURN_NOT_OK(
      storage_->Replace(path_ + "/LATEST", std::to_string(id - 1), Durability::kWhole));
  return Sync();
}

Status SnapshotDirectory::RemoveHints() const {
  ARROW_RETURN_NOT_OK(storage_->Delete(path_ + "/EARLIEST"));
  ARROW_RETURN_NOT_OK(storage_->Delete(path_ + "/LATEST"));
  return Sync();
}

}  // namespace headrace
