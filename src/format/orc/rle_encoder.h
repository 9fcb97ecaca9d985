// ORC's run-length encodings. Each call appends whole runs, so a reader can start where it did.

#pragma once

#include <cstdint>
#include <span>

#include "base/pod_vector.h"

namespace headrace {

/// A byte n from 0 to 127 is followed by one byte to repeat n + 3 times, and -n by n literal bytes.
void EncodeOrcBytes(std::span<const uint8_t> bytes, ByteVector& out);

/// Version 2, in runs of up to 512 that are either direct or deltas. Widths are whole bytes or
/// parts of one, which leaves repeats and outliers for the compressor to find.
void EncodeOrcIntegers(std::span<const int64_t> values, bool is_signed, ByteVector& out);

}  // namespace headrace
