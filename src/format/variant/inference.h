// Infers the shapes of a file's variants from a sample. Each place in a variant gets the type that
// most of its values have, and the places that most variants have get columns first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "headrace/types.h"
#include "options/variant_options.h"

namespace headrace {

class VariantView;

class ShapeInference {
 public:
  /// Keys that a column's sample shows after this many distinct places are not counted.
  static constexpr size_t kMaxPlaces = 32'768;

  ShapeInference(size_t column_count, const VariantInferenceOptions& options);
  ~ShapeInference();

  /// How many rows to sample for the next file.
  int64_t sample_rows() const;

  /// Ignores bytes that are no valid variant.
  void Add(size_t column, std::string_view value, std::string_view metadata);

  /// Ends a sample, and returns the shape of each column. An adaptive inference keeps a summary,
  /// which weighs at most as much as the next sample.
  std::vector<DataType> Choose();

 private:
  struct Place;
  struct Column;

  void Count(Column& column, Place& place, const VariantView& value, int depth) const;
  void MarkShredded();
  std::vector<Place*> CandidatesIn(const Place& place, double variant_count) const;

  VariantInferenceOptions options_;
  std::vector<Column> columns_;
  bool has_summary_ = false;
};

}  // namespace headrace
