#include "commit/conflicts/rebase_note.h"

#include <algorithm>

#include "base/format.h"
#include "base/keyed_hash.h"
#include "base/text.h"

namespace headrace {
namespace {

constexpr const char* kRebasedProperty = "headrace.rebased";

}  // namespace

void NoteRebasedFiles(const std::vector<std::string>& file_names, SnapshotFile& snapshot) {
  snapshot.properties.erase(kRebasedProperty);
  if (file_names.empty()) return;
  std::vector<std::string> marks(file_names.size());
  std::ranges::transform(file_names, marks.begin(), RebaseMarkOf);
  snapshot.properties[kRebasedProperty] = JoinText(marks, ",");
}

std::vector<std::string> RebaseMarksIn(const SnapshotFile& snapshot) {
  const auto note = snapshot.properties.find(kRebasedProperty);
  return note != snapshot.properties.end() ? SplitList(note->second) : std::vector<std::string>();
}

std::string RebaseMarkOf(std::string_view file_name) {
  return Format("{:016x}", KeyedHash({0, 0}, file_name));
}

}  // namespace headrace
