#include "io/deletion_mark.h"

#include <absl/time/time.h>

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "base/ids.h"
#include "base/interrupts.h"
#include "base/keyed_hash.h"
#include "base/text.h"
#include "io/storage_failure.h"

namespace headrace {
namespace {

// A mark is named `.deleting.<hash of the name>.<when it lapses>.<uuid>.tmp`. The name itself could
// make that too long, and the ending is one that an orphan cleanup knows.
constexpr std::string_view kMarkPrefix = ".deleting.";
constexpr int64_t kLifetimeMillis = int64_t{30} * 60 * 1000;

std::string StartOfMarksOf(const std::string& path) {
  return Format("{}/{}{:016x}.", ParentOf(path), kMarkPrefix, KeyedHash({}, FileNameOf(path)));
}

// 0 for a file that is no mark.
int64_t EndMillisOf(const std::string& path) {
  if (IsLocal(path) || !FileNameOf(path).starts_with(kMarkPrefix)) return 0;
  const std::vector<std::string> parts = SplitText(FileNameOf(path), '.');
  return parts.size() == 6 ? ParseNumber<int64_t>(parts[3]).value_or(0) : 0;
}

Result<std::vector<std::string>> MarksIn(Storage& storage, const std::string& directory) {
  std::vector<std::string> marks;
  if (IsLocal(directory)) return marks;
  ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> names, storage.List(directory));
  for (const std::string& name : names) {
    if (name.starts_with(kMarkPrefix)) marks.push_back(Format("{}/{}", directory, name));
  }
  return marks;
}

Status RefusalBy(const std::string& mark, std::string_view subject) {
  const absl::Time end = absl::FromUnixMillis(EndMillisOf(mark));
  return MakeError(
      StorageFailure::kNameIsMarked,
      Format("an earlier request to delete {} has had no answer, and could still delete the next "
             "of that name; try again after {} or, if it can no longer arrive, delete {}",
             subject, absl::FormatTime("%Y-%m-%d %H:%M:%S UTC", end, absl::UTCTimeZone()), mark));
}

Status LookForMarks(Storage& storage, std::span<const std::string> paths,
                    std::string_view own_mark = {}) {
  if (paths.empty()) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto marks, MarksIn(storage, ParentOf(paths.front())));
  for (const std::string& path : paths) {
    for (const std::string& mark : marks) {
      if (mark != own_mark && mark.starts_with(StartOfMarksOf(path)) && IsStandingMark(mark))
        return RefusalBy(mark, path);
    }
  }
  return Status::OK();
}

Status RetryWhileMarked(const std::function<Status()>& attempt) {
  constexpr uint64_t kLongestWaitMillis = 1024;
  for (uint64_t wait_millis = 64;; wait_millis *= 2) {
    Status status = attempt();
    if (!HasFailure(status, StorageFailure::kNameIsMarked) || wait_millis > kLongestWaitMillis)
      return status;
    const uint64_t jitter_millis = RandomBits() % wait_millis;
    ARROW_RETURN_NOT_OK(SleepInterruptibly(static_cast<int64_t>(wait_millis + jitter_millis)));
  }
}

void RemoveMark(Storage& storage, const std::string& mark) {
  ARROW_WARN_NOT_OK(storage.Delete(mark), "Headrace left the mark of a deletion to lapse");
}

// Of two that place marks at once, at least one sees the other's, and steps back.
Result<std::string> PlaceMark(Storage& storage, const MarkedDeletion& deletion) {
  std::string mark = Format("{}{}.{}.tmp", StartOfMarksOf(deletion.path),
                            Clock().NowMillis() + kLifetimeMillis, RandomUuid());
  Status status = Annotate(storage.Replace(mark, deletion.copy, Durability::kWhole),
                           Format("cannot delete {}", deletion.path));
  if (status.ok() || HasFailure(status, StorageFailure::kStoreIsFull))
    status = LookForMarks(storage, deletion.unmarked_paths, mark);
  if (status.ok()) return mark;
  RemoveMark(storage, mark);
  return status;
}

}  // namespace

Status RunUnderMark(Storage& storage, const MarkedDeletion& deletion,
                    const std::function<Status()>& steps) {
  if (IsLocal(deletion.path)) return steps();
  std::string mark;
  ARROW_RETURN_NOT_OK(RetryWhileMarked([&] { return PlaceMark(storage, deletion).Value(&mark); }));
  Status status = steps();
  if (HasFailure(status, StorageFailure::kUnansweredDelete)) return status;
  const bool needs_copy = !status.ok() && !deletion.copy.empty() &&
                          !storage.FileSize(deletion.path).ValueOr(std::nullopt);
  if (!needs_copy) RemoveMark(storage, mark);
  return status;
}

Status CheckHasNoMark(Storage& storage, const std::string& path) {
  return RetryWhileMarked([&] { return LookForMarks(storage, {&path, 1}); });
}

Status CheckHasNoMarkInside(Storage& storage, const std::string& directory) {
  if (IsLocal(directory)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::vector<StoredFile> files, storage.ListTree(directory));
  return CheckHasNoMarkAmong(storage, files);
}

Status CheckHasNoMarkAmong(Storage& storage, std::span<const StoredFile> files) {
  for (const StoredFile& file : files) {
    if (!IsStandingMark(file.path)) continue;
    ARROW_RETURN_NOT_OK(RetryWhileMarked([&] {
      ARROW_ASSIGN_OR_RAISE(const auto size_bytes, storage.FileSize(file.path));
      return size_bytes ? RefusalBy(file.path, "something in " + ParentOf(file.path))
                        : Status::OK();
    }));
  }
  return Status::OK();
}

Result<std::vector<std::string>> MarksOf(Storage& storage, const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(std::vector<std::string> marks, MarksIn(storage, ParentOf(path)));
  std::erase_if(marks,
                [&](const std::string& mark) { return !mark.starts_with(StartOfMarksOf(path)); });
  return marks;
}

bool IsStandingMark(const std::string& path) { return EndMillisOf(path) > Clock().NowMillis(); }

}  // namespace headrace
