#include "io/deletion_mark.h"

#include <absl/time/time.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "base/clock.h"
#include "base/error.h"
#include "base/ids.h"
#include "base/interrupts.h"
#include "base/keyed_hash.h"
#include "base/text.h"

namespace headrace {
namespace {

// A mark is named `.deleting.<hash of the name>.<when it lapses>.<uuid>.tmp`. The name itself could
// make that too long, and the ending is one that an orphan cleanup knows.
constexpr std::string_view kMarkPrefix = ".deleting.";
constexpr int64_t kLifetimeMillis = int64_t{30} * 60 * 1000;

class UnansweredDetail final : public arrow::StatusDetail {
 public:
  const char* type_id() const override { return "headrace::UnansweredDelete"; }
  std::string ToString() const override { return "the request may still arrive"; }
};

std::string StartOfMarksOf(const std::string& path) {
  return Format("{}/{}{:016x}.", ParentOf(path), kMarkPrefix, KeyedHash({}, FileNameOf(path)));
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

Status CheckHasLapsed(const std::string& mark, std::string_view subject) {
  const std::vector<std::string> parts = SplitText(FileNameOf(mark), '.');
  const int64_t end_millis = parts.size() == 6 ? ParseNumber<int64_t>(parts[3]).value_or(0) : 0;
  if (end_millis <= Clock().NowMillis()) return Status::OK();
  return Error(ErrorKind::kStorage,
               "an earlier request to delete {} has had no answer, and could still delete the next "
               "of that name; try again after {} or, if it can no longer arrive, delete {}",
               subject,
               absl::FormatTime("%Y-%m-%d %H:%M:%S UTC", absl::FromUnixMillis(end_millis),
                                absl::UTCTimeZone()),
               mark);
}

Status CheckNoneIsFor(std::span<const std::string> marks, std::span<const std::string> paths) {
  for (const std::string& path : paths) {
    for (const std::string& mark : marks) {
      if (mark.starts_with(StartOfMarksOf(path))) ARROW_RETURN_NOT_OK(CheckHasLapsed(mark, path));
    }
  }
  return Status::OK();
}

void RemoveMark(Storage& storage, const std::string& mark) {
  ARROW_WARN_NOT_OK(storage.Delete(mark), "Headrace left the mark of a deletion to lapse");
}

// Of two that place marks at once, at least one sees the other's, and steps back for a while.
Result<std::string> PlaceMark(Storage& storage, const MarkedDeletion& deletion) {
  constexpr uint64_t kLongestWaitMillis = 1024;
  for (uint64_t wait_millis = 64;; wait_millis *= 2) {
    std::string mark = Format("{}{}.{}.tmp", StartOfMarksOf(deletion.path),
                              Clock().NowMillis() + kLifetimeMillis, RandomUuid());
    std::vector<std::string> others;
    Status placed = storage.Replace(mark, deletion.copy, Durability::kWhole);
    if (placed.ok() && !deletion.unmarked_paths.empty())
      placed = MarksIn(storage, ParentOf(mark)).Value(&others);
    std::erase(others, mark);
    const Status is_alone = CheckNoneIsFor(others, deletion.unmarked_paths);
    if (placed.ok() && is_alone.ok()) return mark;

    RemoveMark(storage, mark);
    ARROW_RETURN_NOT_OK(Annotate(placed, Format("cannot delete {}", deletion.path)));
    if (wait_millis > kLongestWaitMillis) return is_alone;
    const uint64_t jitter_millis = RandomBits() % wait_millis;
    ARROW_RETURN_NOT_OK(SleepInterruptibly(static_cast<int64_t>(wait_millis + jitter_millis)));
  }
}

}  // namespace

Status UnansweredDelete(std::string message) {
  return {arrow::StatusCode::IOError, std::move(message), std::make_shared<UnansweredDetail>()};
}

bool IsUnansweredDelete(const Status& status) {
  return dynamic_cast<const UnansweredDetail*>(status.detail().get()) != nullptr;
}

Status RunUnderMark(Storage& storage, const MarkedDeletion& deletion,
                    const std::function<Status()>& steps) {
  if (IsLocal(deletion.path)) return steps();
  ARROW_ASSIGN_OR_RAISE(const std::string mark, PlaceMark(storage, deletion));
  Status status = steps();
  const bool needs_copy = !status.ok() && !deletion.copy.empty() &&
                          !storage.FileSize(deletion.path).ValueOr(std::nullopt);
  if (!IsUnansweredDelete(status) && !needs_copy) RemoveMark(storage, mark);
  return status;
}

Status DeleteUnderMark(Storage& storage, const std::string& path) {
  return RunUnderMark(storage, {path, {path}}, [&] { return storage.Delete(path); });
}

Status CheckHasNoMark(Storage& storage, const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> marks, MarksIn(storage, ParentOf(path)));
  return CheckNoneIsFor(marks, {&path, 1});
}

Status CheckHasNoMarkAmong(std::span<const StoredFile> files) {
  for (const StoredFile& file : files) {
    if (IsLocal(file.path) || !FileNameOf(file.path).starts_with(kMarkPrefix)) continue;
    ARROW_RETURN_NOT_OK(CheckHasLapsed(file.path, "something in " + ParentOf(file.path)));
  }
  return Status::OK();
}

Status CheckHasNoMarkInside(Storage& storage, const std::string& directory) {
  if (IsLocal(directory)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::vector<StoredFile> files, storage.ListTree(directory));
  return CheckHasNoMarkAmong(files);
}

Result<std::vector<std::string>> MarksOf(Storage& storage, const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(std::vector<std::string> marks, MarksIn(storage, ParentOf(path)));
  std::erase_if(marks,
                [&](const std::string& mark) { return !mark.starts_with(StartOfMarksOf(path)); });
  return marks;
}

}  // namespace headrace
