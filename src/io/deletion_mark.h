// A request to delete that gets no answer may still arrive. That alone does little harm: the name
// stays taken until it does. But if a second request frees the name first, and a commit or a tag
// takes it, the late one deletes that. Many stores have no condition that would stop it.
//
// So a name that can be taken again is deleted under a mark: a file beside it that is stored before
// the request is sent, and removed once it is answered. While a mark stands, nobody else frees that
// name or comes to rely on it. It lapses after half an hour, which is twice as long as stores
// accept a signature.
//
// A local disk needs no marks, and gets none. Nor does a store that is full, since only deleting
// can change that.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/storage.h"

namespace headrace {

struct MarkedDeletion {
  std::string path;
  /// The paths in the same directory for which no other mark may stand.
  std::vector<std::string> unmarked_paths = {};
  /// The mark's content. If the steps fail and the file is gone, the mark stays for its sake.
  std::string_view copy = {};
};

// Most marks are those of a delete that is about to be answered. So each of these four waits for a
// few seconds before it fails with StorageFailure::kNameIsMarked.

/// Runs `steps`, which delete the path, under a mark.
Status RunUnderMark(Storage& storage, const MarkedDeletion& deletion,
                    const std::function<Status()>& steps);
/// Refuses a file or directory for which a mark stands.
Status CheckHasNoMark(Storage& storage, const std::string& path);
/// The same for all that is in a directory, at any depth.
Status CheckHasNoMarkInside(Storage& storage, const std::string& directory);
/// The same for a directory whose files have been listed.
Status CheckHasNoMarkAmong(Storage& storage, std::span<const StoredFile> files);

/// The paths of the marks of that path, whether or not they have lapsed.
Result<std::vector<std::string>> MarksOf(Storage& storage, const std::string& path);
/// Whether a file is a mark that has not lapsed.
bool IsStandingMark(const std::string& path);

}  // namespace headrace
