#pragma once

#include <functional>
#include <string_view>

#include "format/file_reader.h"

namespace headrace {

/// Whether the request has a column that a file may hold shredded.
bool MayBeShredded(const ReadRequest& request);

/// Reads a file through `open`, and gives as maps the columns that its `footer`, the value of
/// kArrowSchemaKey, calls shredded. Only slots that may hold a wanted key are read. Entries come in
/// the order of their slots.
Result<FileRows> OpenShredded(std::string_view footer, ReadRequest request,
                              const std::function<Result<FileRows>(ReadRequest)>& open);

}  // namespace headrace
