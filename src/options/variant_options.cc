#include "options/variant_options.h"

#include <string_view>
#include <utility>

#include "options/option_reader.h"

namespace headrace {
namespace {

VariantInferenceOptions ReadVariantInference(OptionReader& reader) {
  // To Java a negative limit means the same as 0.
  constexpr int64_t kAnyInt = -OptionReader::kMaxInt - 1;
  VariantInferenceOptions inference = {
      .sample_rows = reader.Integer("variant.shredding.maxInferBufferRow", 1),
      .max_columns = reader.Integer("variant.shredding.maxSchemaWidth", kAnyInt),
      .max_depth = reader.Integer("variant.shredding.maxSchemaDepth", kAnyInt),
      .admission_ratio = reader.Fraction("variant.shredding.minFieldCardinalityRatio"),
      .is_adaptive = reader.Choice<bool>("variant.shredding.inferenceMode",
                                         {{"per-file", false}, {"adaptive", true}})};
  if (inference.is_adaptive) {
    inference.later_sample_rows = reader.Integer("variant.shredding.adaptive.maxInferBufferRow", 1);
    inference.retention_ratio = reader.Fraction("variant.shredding.adaptive.retentionRatio");
  }
  return inference;
}

}  // namespace

Result<VariantOptions> VariantOptions::Parse(const Options& options) {
  OptionReader reader(options);
  VariantOptions variants;
  const std::string_view key =
      reader.Either("variant.shreddingSchema", "parquet.variant.shreddingSchema");
  if (!reader.Flag("variant.shredding.enabled")) return reader.Checked(std::move(variants));
  if (reader.IsSet(key)) {
    variants.schema = GivenSchema{std::string(key), reader.Text(key)};
  } else if (reader.Flag("variant.inferShreddingSchema")) {
    variants.inference = ReadVariantInference(reader);
  }
  return reader.Checked(std::move(variants));
}

}  // namespace headrace
