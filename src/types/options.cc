#include "types/options.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "base/error.h"
#include "types/option_table.h"

namespace headrace {
namespace {

struct Unit {
  std::string_view names;  // Separated by spaces. A leading space allows a bare number.
  int64_t factor;
};

constexpr auto kSizeUnits = std::to_array<Unit>({{" b bytes", 1},
                                                 {"k kb kibibytes", int64_t{1} << 10},
                                                 {"m mb mebibytes", int64_t{1} << 20},
                                                 {"g gb gibibytes", int64_t{1} << 30},
                                                 {"t tb tebibytes", int64_t{1} << 40}});

constexpr auto kDurationUnits =
    std::to_array<Unit>({{" ms milli millis millisecond milliseconds", 1},
                         {"s sec secs second seconds", 1000},
                         {"m min minute minutes", 60'000},
                         {"h hour hours", 3'600'000},
                         {"d day days", 86'400'000}});

std::optional<int64_t> ParseQuantity(std::string_view text, std::span<const Unit> units) {
  text = Trim(text);
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<int64_t> number = ParseNumber<int64_t>(text.substr(0, digits));
  const std::string name = AsciiLower(Trim(text.substr(digits)));
  for (const Unit& unit : units) {
    int64_t quantity = 0;
    if (number && std::ranges::count(SplitText(unit.names, ' '), name) > 0 &&
        !__builtin_mul_overflow(*number, unit.factor, &quantity)) {
      return quantity;
    }
  }
  return std::nullopt;
}

bool IsForOtherFormat(std::string_view key, const Options& options) {
  constexpr auto kFormats =
      std::to_array<std::string_view>({"parquet", "orc", "avro", "lance", "vortex"});
  const std::string_view format = key.substr(0, key.find('.'));
  return std::ranges::count(kFormats, format) > 0 && format != FileFormatOf(options);
}

size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> distances(to.size() + 1);
  std::iota(distances.begin(), distances.end(), 0);
  for (const char letter : from) {
    size_t diagonal = distances[0]++;
    for (size_t i = 1; i <= to.size(); ++i) {
      const size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = distances[i];
      distances[i] = std::min({replaced, distances[i] + 1, distances[i - 1] + 1});
    }
  }
  return distances.back();
}

}  // namespace

Status CheckSupported(const Schema& schema, Access access) {
  const bool is_keyed = !schema.primary_keys.empty();
  const Support refusing = access == Access::kRead ? Support::kNoReading : Support::kNoWriting;
  for (const auto& [key, value] : schema.options) {
    const OptionSpec* spec = IsForOtherFormat(key, schema.options) ? nullptr : FindOption(key);
    if (spec == nullptr || AsciiLower(value) == spec->default_value) continue;
    // An append table is read without the rest, but not without its deletion vectors.
    if (spec->support == Support::kKeyed && !is_keyed &&
        (access == Access::kWrite || key == "deletion-vectors.enabled")) {
      return Error(ErrorKind::kUnsupported,
                   "option {} = {} is supported only in a table with a primary key", Quote(key),
                   Quote(value));
    }
    if (spec->support == refusing || spec->support == Support::kNoAccess) {
      return Error(ErrorKind::kUnsupported, "option {} = {} is not supported for {}", Quote(key),
                   Quote(value), access == Access::kRead ? "reading" : "writing");
    }
  }
  return Status::OK();
}

Status CheckOverrides(const Options& stored, const Options& overrides) {
  const OptionReader reader(stored);
  for (const auto& [key, value] : overrides) {
    const OptionSpec* spec = FindOption(key);
    if (spec == nullptr || value == reader.Text(key)) continue;
    // Switching off what the table has switched on would be a way to ignore it.
    const bool hides_feature =
        (spec->support == Support::kNoWriting || spec->support == Support::kNoAccess) &&
        AsciiLower(reader.Text(key)) != spec->default_value;
    if (spec->support == Support::kLayout || spec->support == Support::kKeyed || hides_feature) {
      return Error(ErrorKind::kInvalidArgument,
                   "option {} is {} for this table, and cannot be overridden with {}", Quote(key),
                   Quote(reader.Text(key)), Quote(value));
    }
  }
  return Status::OK();
}

std::vector<std::string> MisspeltOptionWarnings(const Options& options) {
  std::vector<std::string> warnings;
  for (const auto& option : options) {
    const std::string& key = option.first;
    if (FindOption(key) != nullptr) continue;
    std::string plain = AsciiLower(Trim(key));
    std::ranges::replace(plain, '_', '-');
    const auto distance = [&](const OptionSpec& spec) { return EditDistance(plain, spec.key); };
    const OptionSpec& nearest = *std::ranges::min_element(KnownOptions(), {}, distance);
    if (distance(nearest) <= (key.size() < 8 ? 1 : 2)) {
      warnings.push_back(Format("option {} is unknown and has no effect; did you mean {}?",
                                Quote(key), Quote(nearest.key)));
    }
  }
  return warnings;
}

void EraseScanOptions(Options& options) {
  for (const char* key : {"scan.snapshot-id", "scan.tag-name", "scan.fallback-branch"})
    options.erase(key);
}

std::string DefaultOf(std::string_view key) {
  const OptionSpec* spec = FindOption(key);
  return std::string(spec == nullptr ? "" : spec->default_value);
}

std::string FileFormatOf(const Options& options) {
  return AsciiLower(OptionReader(options).Text("file.format"));
}

bool IsWriteOnly(const Options& options) {
  OptionReader reader(options);
  return reader.Flag(reader.Either("write-only", "write.compaction-skip")) && reader.status().ok();
}

int64_t TargetFileBytes(OptionReader& reader, const Schema& schema) {
  constexpr std::string_view kKey = "target-file-size";
  return reader.IsSet(kKey) || schema.primary_keys.empty() ? reader.SizeBytes(kKey)
                                                           : int64_t{128} << 20;
}

std::string FileSuffix(OptionReader& reader, std::string_view codec_key) {
  std::string codec = AsciiLower(reader.Text(codec_key));
  if (codec == "zstd" || codec == "gzip") codec = codec == "zstd" ? "zst" : "gz";
  const bool is_shown = reader.Flag("file.suffix.include.compression") && codec != "none" &&
                        codec != "uncompressed" && codec != "null";
  return Format("{}.{}", is_shown ? "." + codec : "", AsciiLower(reader.Text("file.format")));
}

std::string OptionReader::Text(std::string_view key) const {
  const auto set = options_->find(std::string(key));
  return set != options_->end() ? set->second : DefaultOf(key);
}

bool OptionReader::Flag(std::string_view key) {
  return Choice<bool>(key, {{"true", true}, {"false", false}});
}

int64_t OptionReader::Integer(std::string_view key, int64_t min, int64_t max) {
  const std::optional<int64_t> number = ParseNumber<int64_t>(Text(key));
  if (number && *number >= min && *number <= max) return *number;
  Refuse(key, Format("a whole number from {} to {}", min, max));
  return min;
}

int64_t OptionReader::SizeBytes(std::string_view key) {
  const int64_t size_bytes = ParseQuantity(Text(key), kSizeUnits).value_or(0);
  if (size_bytes == 0) Refuse(key, "a size such as '64 kb' or '256 mb'");
  return std::max<int64_t>(size_bytes, 1);
}

std::string OptionReader::FilePrefix(std::string_view key) {
  std::string prefix = Text(key);
  if (prefix.find_first_of(std::string_view("/:\0", 3)) != std::string::npos ||
      prefix.find(".vector.") != std::string::npos) {
    Refuse(key, "the start of a file name");
  }
  return prefix;
}

int64_t OptionReader::DurationMillis(std::string_view key) {
  const std::optional<int64_t> millis = ParseQuantity(Text(key), kDurationUnits);
  if (!millis) Refuse(key, "a duration such as '10 ms' or '5 min'");
  return millis.value_or(0);
}

void OptionReader::Refuse(std::string_view key, std::string_view expected) {
  status_ &= Error(ErrorKind::kInvalidArgument, "option {} is {}, but must be {}", Quote(key),
                   Quote(Text(key)), expected);
}

}  // namespace headrace
