#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"
#include "headrace/schema.h"

namespace headrace {

inline constexpr std::string_view kOrcLegacyOption = "orc.timestamp-ltz.legacy.type";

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
inline constexpr std::array kColumnOptions = {
    kAggregateOption, kIgnoreRetractOption, kDistinctOption,   kDelimiterOption,
    kStatsModeOption, kMapLayoutOption,     kMaxColumnsOption, kPlacementPolicyOption};

inline std::string ColumnOption(const std::string& column, std::string_view option) {
  return ("fields." + column + ".").append(option);
}

enum class Access : uint8_t { kRead, kWrite };

/// Refuses, by name, the first key, type or option that Headrace cannot honour for that access.
Status CheckSupported(const Schema& schema, Access access);

/// Refuses overrides that would put rows where the table's readers do not look.
Status CheckOverrides(const Options& stored, const Options& overrides);

/// A message for each unknown key that is close to a known one.
std::vector<std::string> MisspeltOptionWarnings(const Options& options);

/// Leaves none that makes a read show other rows than the latest of the table's own branch.
void EraseScanOptions(Options& options);

/// Java's default, or nothing.
std::string DefaultOf(std::string_view key);

/// `file.format`, in lower case.
std::string FileFormatOf(const Options& options);

/// Whether compaction is left to another job.
bool IsWriteOnly(const Options& options);

/// Reads options in Java's spellings, with the defaults of the option table. A bad value reads as
/// some valid one and is kept as an error, so check status() after the last read.
class OptionReader {
 public:
  static constexpr int64_t kMaxInt = std::numeric_limits<int32_t>::max();
  static constexpr int64_t kMaxLong = std::numeric_limits<int64_t>::max();

  explicit OptionReader(const Options& options) : options_(&options) {}

  bool IsSet(std::string_view key) const { return options_->contains(std::string(key)); }

  /// `key` if it is set, else `fallback_key`.
  std::string_view Either(std::string_view key, std::string_view fallback_key) const {
    return IsSet(key) ? key : fallback_key;
  }

  std::string Text(std::string_view key) const;
  bool Flag(std::string_view key);
  int64_t Integer(std::string_view key, int64_t min, int64_t max = kMaxInt);
  /// Positive, such as "64 kb".
  int64_t SizeBytes(std::string_view key);
  int ZstdLevel(std::string_view key) { return static_cast<int>(Integer(key, -7, 22)); }

  /// The start of the names of files, which must not make them look like sidecars.
  std::string FilePrefix(std::string_view key);
  /// Such as "10 s".
  int64_t DurationMillis(std::string_view key);

  /// The meaning of one of the lower-case `names`, given in any case.
  template <typename T>
  T Choice(std::string_view key, std::initializer_list<std::pair<std::string_view, T>> names) {
    const std::string given = AsciiLower(Text(key));
    std::vector<std::string> expected;
    for (const auto& [name, meaning] : names) {
      if (name == given) return meaning;
      expected.emplace_back(name);
    }
    Refuse(key, "one of " + JoinText(expected, ", "));
    return names.begin()->second;
  }

  /// Records that the value of `key` is not what was `expected`.
  void Refuse(std::string_view key, std::string_view expected);

  const Status& status() const { return status_; }

 private:
  const Options* options_;
  Status status_;
};

/// `target-file-size`, whose default depends on the kind of table.
int64_t TargetFileBytes(OptionReader& reader, const Schema& schema);

/// How the names of data files end, such as ".orc" or ".zst.orc". `codec_key` names their codec.
std::string FileSuffix(OptionReader& reader, std::string_view codec_key);

}  // namespace headrace
