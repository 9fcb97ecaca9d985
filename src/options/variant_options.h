// The options that shred VARIANT columns.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "headrace/error.h"
#include "headrace/options.h"

namespace headrace {

/// How a file's shredding schema is inferred from its first rows.
struct VariantInferenceOptions {
  int64_t sample_rows = 0;
  int64_t max_columns = 0;  ///< Parquet columns, for all variants of a file together.
  int64_t max_depth = 0;
  /// A field is shredded if at least this share of the sampled variants has it.
  double admission_ratio = 0;

  /// Whether a file learns from those before it. The members below are set only if so.
  bool is_adaptive = false;
  int64_t later_sample_rows = 0;
  /// Takes the place of `admission_ratio` for a field that the last file shredded.
  double retention_ratio = 0;
};

struct VariantOptions {
  struct GivenSchema {
    std::string key;  ///< The option that gave it.
    std::string json;

    bool operator==(const GivenSchema&) const = default;
  };

  static Result<VariantOptions> Parse(const Options& options);

  // At most one of these is set.
  std::optional<GivenSchema> schema;
  std::optional<VariantInferenceOptions> inference;
};

}  // namespace headrace
