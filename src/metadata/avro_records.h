// Encodes the records of manifests and manifest lists straight from their members. Each commit
// writes three such files with a record or a few, for which building Arrow's columns first would
// cost many times as much.
#pragma once

#include <span>
#include <string_view>

#include "base/pod_vector.h"
#include "format/block_codec.h"

namespace headrace {

/// Returns an Avro file with the columns of RecordColumns<Record>. It takes its records off the
/// front of `records`, until they are all in or have reached `target_bytes`.
template <typename Record>
Result<ByteVector> TakeAsAvroFile(std::span<const Record>& records, int64_t target_bytes,
                                  BlockCodec codec, std::string_view marker);

}  // namespace headrace
