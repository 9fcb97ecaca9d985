// A deletion vector marks rows of one data file by their positions. It is stored as a block:
//
//   int32 size, magic, a bitmap, CRC-32 of the magic and the bitmap; the numbers big-endian
//
// The bitmap is a portable Roaring one. Behind the magic of `deletion-vectors.bitmap64` it is an
// int64 count of those, each behind its int32 high bits; those numbers are little-endian.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "encoding/bitmap.h"
#include "headrace/error.h"

namespace headrace {

/// What a block has beyond its magic and its bitmap.
inline constexpr int kDeletionFrameBytes = 8;

/// Decodes the block at the start of `bytes`, for a data file with that many rows.
Result<Bitmap> DecodeDeletionVector(std::string_view bytes, int64_t row_count);

std::string EncodeDeletionVector(Bitmap& rows, bool has_64_bits);

}  // namespace headrace
