// Parquet's variant encoding, which a VARIANT's two fields hold. Numbers are little-endian and
// unsigned, and each header gives the widths of those behind it.
//
//   metadata   header (bits 0-3 version 1, bit 4 the keys are sorted, bits 6-7 width - 1),
//              key count, an offset for each key and one for the end, the keys in UTF-8
//   value      header (bits 0-1 one of the kinds below, bits 2-7 its details), and then:
//     0 primitive   details: the type. Bytes of a fixed size, or a 4-byte length and bytes
//     1 short text  details: the length. UTF-8
//     2 object      details: offset width - 1 (2 bits), id width - 1 (2 bits), a wide count (1).
//                   Field count, key ids in the order of their keys, offsets as above, the values
//     3 array       details: offset width - 1 (2 bits), a wide count (1 bit).
//                   Element count, offsets as above, the values
#pragma once

#include <cstddef>
#include <string_view>

#include "headrace/error.h"

namespace headrace {

/// Java's limits: on each of the two fields, and in the JSON parser that it builds variants with.
inline constexpr size_t kMaxVariantBytes = size_t{128} << 20;
inline constexpr size_t kMaxVariantDepth = 1000;

/// Our own limit on a variant that we encode from a user's input, which bounds the memory for that.
inline constexpr size_t kMaxEncodedValues = 10'000'000;

Status VariantTooLarge();
Status VariantTooDeep();

/// Fails with kInvalidData unless the two are one whole variant within those limits.
Status CheckVariant(std::string_view value, std::string_view metadata);

/// CheckVariant in two steps, for a shredded variant, whose parts share their metadata. A part
/// needs metadata that has passed. Its fields may be in any order, as pypaimon leaves them.
Status CheckVariantMetadata(std::string_view metadata);
Status CheckVariantPart(std::string_view value, std::string_view metadata);

}  // namespace headrace
