#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <arrow/type_fwd.h>

#include "base/pod_vector.h"
#include "format/parquet/column_index.h"
#include "format/parquet/leaf_settings.h"
#include "format/parquet/levels.h"
#include "headrace/types.h"
#include "headrace/value.h"

namespace headrace {

/// What remains to be said of a column chunk once its pages are encoded.
struct ChunkSummary {
  /// The PLAIN entries, if any page refers to a dictionary.
  std::optional<ByteVector> dictionary;
  int32_t dictionary_size = 0;
  std::optional<SpeltBounds> bounds;
  std::string bloom_filter;  ///< Empty if there is none.
};

/// A page that is being encoded.
struct OpenPage {
  /// How many of the array's values are the page's.
  int64_t item_count() const { return repeats.empty() ? value_count : std::ssize(repeats); }

  int64_t value_count = 0;  ///< Without the nulls.
  ByteVector bytes = {};
  PodVector<uint32_t> repeats = {};  ///< As in Levels.
  /// Those of its own values, if the leaf has a column index.
  std::optional<SpeltBounds> bounds = {};
};

/// Encodes the values of one leaf some pages at a time, and finds their bounds on the way.
///
/// Each column chunk starts with a dictionary and keeps it for as long as the entries and indices
/// take under half the room of plain values; the compressor would get about that much anyway.
/// From then on, pages are plain. The first pages of a sparse leaf have too few values to judge by,
/// so each null allows the dictionary another byte, up to 16 KiB.
class ValueEncoder {
 public:
  /// Both must outlive the encoder.
  static std::unique_ptr<ValueEncoder> Make(const DataType& type, const LeafSettings& settings);

  virtual ~ValueEncoder() = default;

  /// Deals the values in `runs` out to `pages`, and appends each page's share to its bytes. Returns
  /// whether they are dictionary indices, which is judged by all of them together, so that short
  /// pages do not cost a leaf its dictionary. `null_count` is that of the chunk, with these pages.
  virtual bool EncodePages(const arrow::ArrayData& array, std::span<const Run> runs,
                           int64_t null_count, std::span<OpenPage> pages) = 0;

  /// Ends a column chunk and starts the next.
  virtual ChunkSummary FinishChunk() = 0;

  /// The minimum and maximum over all finished chunks, or nulls if there are none.
  virtual std::pair<Value, Value> FileBounds() const = 0;

  virtual int64_t dictionary_bytes() const = 0;
  virtual int64_t memory_bytes() const = 0;
};

}  // namespace headrace
