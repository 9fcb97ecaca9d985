#pragma once

#include <string>
#include <vector>

#include "io/storage.h"

namespace headrace {

/// The paths of the packs of blobs that the `.blobref` file at `path` lists.
/// write/pack_references.h describes its bytes.
Result<std::vector<std::string>> ReadPackList(Storage& storage, const std::string& path);

}  // namespace headrace
