// The value of a StreamedBlob is a descriptor whose URI is a random name, under which the process
// keeps the producer. No cell from outside can guess such a name, and none is ever stored.
#pragma once

#include <string_view>

#include "headrace/streamed_blob.h"

namespace headrace {

bool IsStreamUri(std::string_view uri);

/// Fails if no StreamedBlob of that URI lives.
Result<StreamedBlob::Producer> ProducerOf(std::string_view uri);

}  // namespace headrace
