// A shredded VARIANT is stored as Parquet's VariantShredding specification lays out. Its "shape"
// says which values get columns of their own: a ROW stands for an object, an ARRAY for an array,
// and VARIANT for a value that stays in binary. The shape ROW<a BIGINT, b ARRAY<STRING>> gives
//
//   metadata               all keys of the variant, shredded or not
//   value                  what is no object, or else the fields besides a and b
//   typed_value
//     a  value             what is no integer. With both columns null, the object lacks the field
//        typed_value       BIGINT
//     b  value             what is no array
//        typed_value       a list of `value` and `typed_value`, which is a STRING
//
// Only the file's own Parquet schema says whether and how a variant is shredded.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "headrace/error.h"
#include "headrace/schema.h"
#include "headrace/types.h"
#include "options/variant_options.h"

namespace headrace {

inline constexpr const char* kVariantMetadataField = "metadata";
inline constexpr const char* kVariantValueField = "value";
inline constexpr const char* kVariantTypedField = "typed_value";

/// How many objects and arrays deep a written shape goes. Each takes up to three levels of a
/// Parquet schema, so this keeps even the deepest column within the 100 that pyarrow reads.
inline constexpr int kMaxShapeDepth = 20;

/// The most `value` and `typed_value` columns that the shapes of one file have.
inline constexpr int64_t kMaxShapeColumns = 10'000;

/// Whether a key may name a column: it is short, not blank, and has no control characters.
bool CanShredKey(std::string_view key);

/// The shape of a value that stays in binary.
const DataType& BinaryShape();

/// The shapes that the option gives, each under the name of its column. Lengths and the precisions
/// of timestamps are widened so that no value is cut, and what is too deep stays in binary.
Result<std::vector<DataField>> ParseShapes(const VariantOptions::GivenSchema& schema);

/// Refuses a shredding schema that is new since the `stored` options, and names anything but
/// VARIANT columns. One that a later change of columns has outdated stops no write.
Status CheckNewShapes(const Options& stored, const Schema& next);

/// The ROW that a file has in place of a nullable VARIANT of that shape.
DataType ShreddedVariantType(const DataType& shape);

}  // namespace headrace
