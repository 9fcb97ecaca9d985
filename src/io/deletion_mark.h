// A request to delete that gets no answer may still arrive. That alone does little harm: the name
// stays taken until it does. But if a second request frees the name first, and a commit or a tag
// takes it, the late one deletes that. Many stores have no condition that would stop it.
//
// So a name that can be taken again is deleted under a mark: a file beside it that is stored before
// the request is sent, and removed once it is answered. While a mark stands, nobody else frees that
// name. It lapses after half an hour, which is twice as long as stores accept a signature.
//
// A local disk needs no marks, and gets none.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/storage.h"

namespace headrace {

/// The error of a Storage whose request to delete may still arrive. Its kind is kStorage.
Status UnansweredDelete(std::string message);
bool IsUnansweredDelete(const Status& status);

struct MarkedDeletion {
  std::string path;
  /// The paths in the same directory that must have no other mark. It waits a moment for that.
  std::vector<std::string> unmarked_paths = {};
  /// The mark's content. If the steps fail and the file is gone, the mark stays for its sake.
  std::string_view copy = {};
};

/// Runs `steps`, which delete the path, under a mark.
Status RunUnderMark(Storage& storage, const MarkedDeletion& deletion,
                    const std::function<Status()>& steps);

/// Deletes a file, unless an earlier request to delete it may still arrive.
Status DeleteUnderMark(Storage& storage, const std::string& path);

/// Refuses to free the name of a file or directory that has a mark.
Status CheckHasNoMark(Storage& storage, const std::string& path);
/// The same for all that is in a directory, at any depth.
Status CheckHasNoMarkInside(Storage& storage, const std::string& directory);
/// The same for a directory whose files have been listed.
Status CheckHasNoMarkAmong(std::span<const StoredFile> files);

/// The paths of the marks of that path, whether or not they have lapsed.
Result<std::vector<std::string>> MarksOf(Storage& storage, const std::string& path);

}  // namespace headrace
