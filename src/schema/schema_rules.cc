#include "schema/schema_rules.h"

#include <algorithm>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/quantities.h"
#include "base/text.h"
#include "options/option_checks.h"
#include "options/option_keys.h"
#include "options/option_reader.h"
#include "options/option_table.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// What the value should have been, if it does not fit.
std::optional<std::string> Misfit(const std::string& value, const Syntax& syntax) {
  const auto unless = [](bool fits, std::string expected) {
    return fits ? std::nullopt : std::optional(std::move(expected));
  };
  switch (syntax.kind) {
    case Syntax::Kind::kText:
      break;
    case Syntax::Kind::kInt:
      return unless(ParseNumber<int32_t>(value).has_value(), "a whole number of 32 bits");
    case Syntax::Kind::kLong:
      return unless(ParseNumber<int64_t>(value).has_value(), "a whole number");
    case Syntax::Kind::kReal:
      return unless(ParseNumber<double>(value).has_value(), "a number");
    case Syntax::Kind::kSize:
      return unless(BytesOfSize(value).has_value(), "a size such as '64 kb' or '256 mb'");
    case Syntax::Kind::kDuration:
      return unless(MillisOfDuration(value).has_value(), "a duration such as '10 ms' or '5 min'");
    case Syntax::Kind::kChoice: {
      const std::vector<std::string> choices = SplitText(syntax.choices, ' ');
      return unless(std::ranges::count(choices, AsciiLower(value)) > 0,
                    "one of " + JoinText(choices, ", "));
    }
  }
  return std::nullopt;
}

// Java cuts such a key at its dots, and takes the second part for columns.
Status CheckColumnOption(const Schema& schema, const std::string& key) {
  if (!key.starts_with("fields") || key == "fields.default-aggregate-function") return Status::OK();
  const std::vector<std::string> parts = SplitText(key, '.');
  for (const std::string& name : SplitText(parts.size() > 1 ? parts[1] : "", ',')) {
    const std::optional<int> column = FindField(schema.fields, name);
    if (!column) {
      return Error(ErrorKind::kInvalidArgument,
                   "option {} is read by Java as one of the column {}, which does not exist",
                   Quote(key), Quote(name));
    }
    if (parts.size() > 3 && schema.fields[*column].type.kind() == TypeKind::kRow) {
      return Error(ErrorKind::kInvalidArgument, "option {} cannot be set for a part of the ROW {}",
                   Quote(key), Quote(name));
    }
  }
  return Status::OK();
}

// For these, empty text does not mean "none" to Java.
bool MustNotBeEmpty(std::string_view key) {
  const OptionSpec* spec = FindOption(key);
  return key == "consumer-id" || key == "data-file.path-directory" || key == "sequence.field" ||
         (key.starts_with("pk-") && key.ends_with(".index.columns")) ||
         (spec != nullptr && spec->support == Support::kNoReading);
}

class Rules {
 public:
  explicit Rules(const Schema& schema) : schema_(&schema), reader_(schema.options) {}

  Status Check() {
    CheckSingleOptions();
    CheckMerging();
    CheckStreaming();
    CheckRetention();
    CheckManifestSorting();
    CheckVariantInference();
    return reader_.status();
  }

 private:
  std::string Setting(std::string_view key) const { return SettingOf(schema_->options, key); }
  bool IsOn(std::string_view key) const { return Setting(key) == "true"; }

  // Headrace ignores these where it has no use for them, but Java reads them in any table.
  void CheckSingleOptions() {
    for (const auto& [key, value] : schema_->options) {
      if (value.empty() && MustNotBeEmpty(key)) reader_.Refuse(key, "unset rather than empty");
    }
    for (const char* key : {"read.batch-size", "write.batch-size"}) {
      if (reader_.IsSet(key)) reader_.Integer(key, 1);
    }
    constexpr std::string_view kWeightsKey = "data-file.external-paths.weights";
    for (const std::string& weight : SplitText(Setting(kWeightsKey), ',')) {
      if (reader_.IsSet(kWeightsKey) && ParseNumber<int32_t>(Trim(weight)).value_or(0) < 1)
        reader_.Refuse(kWeightsKey, "positive whole numbers, separated by commas");
    }
    constexpr std::string_view kIndexPathKey = "global-index.external-path";
    if (reader_.IsSet(kIndexPathKey) && Setting(kIndexPathKey).find(":/") == std::string::npos)
      reader_.Refuse(kIndexPathKey, "a URI with its scheme");
  }

  void CheckMerging() {
    for (const std::string& name : SplitList(Setting("sequence.field"))) {
      if (const std::string key = ColumnOption(name, kAggregateOption); reader_.IsSet(key))
        reader_.Refuse(key, "unset for a column of 'sequence.field'");
    }
    if (IsOn("deletion-vectors.enabled") && Setting("merge-engine") == "first-row")
      reader_.Refuse("deletion-vectors.enabled", "false for the engine first-row");
    if (IsOn("deletion-vectors.enabled") && Setting("changelog-producer") == "full-compaction")
      reader_.Refuse("changelog-producer", "none, input or lookup beside deletion vectors");

    constexpr std::string_view kTimeKey = "record-level.time-field";
    const std::optional<int> column = FindField(schema_->fields, Setting(kTimeKey));
    const auto is_time = [](TypeKind kind) {
      return kind == TypeKind::kInt || kind == TypeKind::kBigInt || IsTimestamp(kind);
    };
    if (reader_.IsSet(kTimeKey) && !(column && is_time(schema_->fields[*column].type.kind())))
      reader_.Refuse(kTimeKey, "an INT, BIGINT or timestamp column");
  }

  void CheckStreaming() {
    for (const char* key : {"streaming-read-overwrite", "table-read.sequence-number.enabled"}) {
      if (IsOn(key) && schema_->primary_keys.empty())
        reader_.Refuse(key, "false in a table without a primary key");
    }
    const std::string producer = Setting("changelog-producer");
    if (IsOn("streaming-read-overwrite") && (producer == "lookup" || producer == "full-compaction"))
      reader_.Refuse("streaming-read-overwrite", "false beside that 'changelog-producer'");
    for (const char* key : {"scan.mode", "log.scan"}) {
      if (Setting(key) != "default" &&
          (reader_.IsSet("scan.snapshot-id") || reader_.IsSet("scan.tag-name"))) {
        reader_.Refuse(key, "unset beside 'scan.snapshot-id' or 'scan.tag-name'");
      }
    }
  }

  void CheckRetention() {
    constexpr std::string_view kMin = "snapshot.num-retained.min";
    constexpr std::string_view kMax = "snapshot.num-retained.max";
    reader_.Integer(kMax, reader_.Integer(kMin, 1));
    reader_.Integer(reader_.Either("changelog.num-retained.max", kMax),
                    reader_.Integer(reader_.Either("changelog.num-retained.min", kMin), 1));
  }

  void CheckManifestSorting() {
    if (!IsOn("manifest-sort.enabled")) return;
    if (schema_->partition_keys.empty() && Setting("bucket") == "-1" &&
        !IsOn("data-evolution.enabled")) {
      reader_.Refuse("manifest-sort.enabled",
                     "false without partitions, fixed or postponed buckets, or data evolution");
    }
    const std::string field = Setting("manifest-sort.partition-field");
    if (!field.empty() && std::ranges::count(schema_->partition_keys, field) == 0)
      reader_.Refuse("manifest-sort.partition-field", "a partition key");
  }

  // Java checks these even where it infers nothing.
  void CheckVariantInference() {
    constexpr std::string_view kAdmissionKey = "variant.shredding.minFieldCardinalityRatio";
    constexpr std::string_view kRetentionKey = "variant.shredding.adaptive.retentionRatio";
    for (const char* key :
         {"variant.shredding.maxInferBufferRow", "variant.shredding.adaptive.maxInferBufferRow"}) {
      reader_.Integer(key, 1);
    }
    const double admission = reader_.Fraction(kAdmissionKey);
    if (Setting("variant.shredding.inferenceMode") != "adaptive") return;
    const double retention = reader_.Fraction(kRetentionKey);
    if (retention > admission) reader_.Refuse(kRetentionKey, Format("at most '{}'", kAdmissionKey));
  }

  const Schema* schema_;
  OptionReader reader_;
};

}  // namespace

Status CheckOptionValues(const Options& stored, const Options& next) {
  OptionReader reader(next);
  for (const auto& [key, value] : next) {
    const OptionSpec* spec = FindOption(key);
    if (spec == nullptr || (stored.contains(key) && stored.at(key) == value)) continue;
    if (const auto expected = Misfit(value, spec->syntax)) reader.Refuse(key, *expected);
  }
  return reader.status();
}

Status CheckOthersCanOpen(const Schema& schema) {
  for (const auto& option : schema.options)
    ARROW_RETURN_NOT_OK(CheckColumnOption(schema, option.first));
  return Rules(schema).Check();
}

}  // namespace headrace
