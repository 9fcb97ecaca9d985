// The keys of options that several files name, mostly in their messages.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "headrace/error.h"

namespace headrace {

inline constexpr std::string_view kOrcLegacyOption = "orc.timestamp-ltz.legacy.type";
inline constexpr std::string_view kDeletionVectorsOption = "deletion-vectors.enabled";
inline constexpr std::string_view kTimeZoneOption = "headrace.time-zone";
inline constexpr std::string_view kBlobSourcesOption = "headrace.blob-sources";
inline constexpr std::string_view kDescriptorsAsContentOption = "headrace.descriptors-as-content";
inline constexpr std::string_view kMergeDefaultsOption = "headrace.merge-defaults";
inline constexpr std::string_view kStreamStoppedOption = "headrace.stream-writer-stopped";
inline constexpr std::string_view kCharPaddingOption = "headrace.char-padding";

/// The options of one column, whose keys are made by ColumnOption.
inline constexpr std::string_view kStatsModeOption = "stats-mode";
inline constexpr std::string_view kMapLayoutOption = "map.storage-layout";
inline constexpr std::string_view kMaxColumnsOption = "map.shared-shredding.max-columns";
inline constexpr std::string_view kPlacementPolicyOption =
    "map.shared-shredding.column-placement-policy";
inline constexpr std::string_view kAggregateOption = "aggregate-function";
inline constexpr std::string_view kIgnoreRetractOption = "ignore-retract";
inline constexpr std::string_view kDistinctOption = "distinct";
inline constexpr std::string_view kDelimiterOption = "list-agg-delimiter";
inline constexpr std::string_view kNestedKeyOption = "nested-key";
inline constexpr std::string_view kNullKeyStrategyOption = "nested-key-null-strategy";
inline constexpr std::string_view kNestedSequenceOption = "nested-sequence-field";
inline constexpr std::string_view kCountLimitOption = "count-limit";
inline constexpr std::string_view kTimeFieldOption = "ts-field";

/// The options of a column that say how it is aggregated.
inline constexpr std::array kAggregateOptions = {
    kAggregateOption,      kIgnoreRetractOption, kDistinctOption,
    kDelimiterOption,      kNestedKeyOption,     kNullKeyStrategyOption,
    kNestedSequenceOption, kCountLimitOption,    kTimeFieldOption};
/// Those that name fields of the ROW in a column's ARRAY or MAP.
inline constexpr std::array kNestedFieldOptions = {kNestedKeyOption, kNestedSequenceOption,
                                                   kTimeFieldOption};
inline constexpr std::array kColumnOptions = {
    kAggregateOption,      kIgnoreRetractOption,   kDistinctOption,       kDelimiterOption,
    kNestedKeyOption,      kNullKeyStrategyOption, kNestedSequenceOption, kCountLimitOption,
    kTimeFieldOption,      kStatsModeOption,       kMapLayoutOption,      kMaxColumnsOption,
    kPlacementPolicyOption};

inline std::string ColumnOption(const std::string& column, std::string_view option) {
  return ("fields." + column + ".").append(option);
}

/// The column in a key that ColumnOption could have made of `option`.
std::optional<std::string> ColumnOfOption(std::string_view key, std::string_view option);

/// The error for an option whose `value` is not what was `expected`.
Status BadOptionValue(std::string_view key, std::string_view value, std::string_view expected);

}  // namespace headrace
