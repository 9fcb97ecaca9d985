#include "metadata/partition_filter.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "columns/coerce.h"
#include "columns/default_values.h"
#include "columns/java_cast.h"
#include "columns/key_normalizer.h"
#include "metadata/partition_totals.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Java casts "2026-12" to the first of that month, which would remove one day for the month.
bool IsMonthAsDate(std::string_view text, const DataField& key) {
  const TypeKind kind = key.type.kind();
  return (kind == TypeKind::kDate || IsTimestamp(kind)) && text.size() > 1 &&
         std::ranges::count(text.substr(1), '-') == 1;
}

// Text stands for any type, as it does in Java's specs.
Result<Value> CanonicalValue(Value value, DataField key, const TableContext& table) {
  const auto* text = std::get_if<std::string>(&value);
  if (value.is_null() || (text != nullptr && *text == table.partitions.default_name()))
    return Value();
  if (text != nullptr && !IsText(key.type.kind())) {
    ARROW_ASSIGN_OR_RAISE(const JavaCast cast, JavaCast::Make(*DataType::Parse("STRING"), key.type,
                                                              table.options.zones));
    key.default_value = *text;
    Value parsed = cast(value).ValueOr(Value());
    if (!parsed.is_null() && CheckDefaultIsExact(key).ok() && !IsMonthAsDate(*text, key))
      return parsed;
  } else if (CoerceScalar(value, key.type)) {
    return value;
  }
  return Error(ErrorKind::kInvalidArgument, "the partition key {} is {}, and cannot be {}",
               Quote(key.name), key.type.WithNullable(true).ToString(), value.ToString());
}

}  // namespace

Result<PartitionValues> PartitionValuesOf(const TableContext& table, const PartitionSpec& spec) {
  const std::vector<DataField>& key = table.partitions.key().fields;
  ARROW_ASSIGN_OR_RAISE(const KeyNormalizer normalizer,
                        KeyNormalizer::Of(table.schema, table.options));
  PartitionValues values;
  for (const auto& [name, value] : spec) {
    const std::optional<int> position = FindField(key, name);
    if (!position) {
      return Error(ErrorKind::kInvalidArgument, "{} is none of the partition keys [{}]",
                   Quote(name), JoinText(table.schema.partition_keys, ", "));
    }
    ARROW_ASSIGN_OR_RAISE(Value canonical, CanonicalValue(value, key[*position], table));
    ARROW_RETURN_NOT_OK(
        Annotate(normalizer.NormalizeValue(table.partitions.key().indices[*position], canonical),
                 "the partition key " + Quote(name)));
    values.emplace_back(*position, std::move(canonical));
  }
  return values;
}

Result<PartitionFilter> PartitionFilter::Make(const TableContext& table,
                                              const std::vector<PartitionSpec>& specs) {
  PartitionFilter filter;
  for (const PartitionSpec& spec : specs) {
    ARROW_ASSIGN_OR_RAISE(filter.specs_.emplace_back(), PartitionValuesOf(table, spec));
  }
  return filter;
}

bool PartitionFilter::Matches(const List& partition) const {
  return std::ranges::any_of(specs_, [&](const auto& values) {
    return std::ranges::all_of(values, [&](const auto& wanted) {
      return IsSameKeyValue(partition[wanted.first], wanted.second);
    });
  });
}

Status PartitionFilter::CheckMatches(const TableContext& table, const List& partition) const {
  if (Matches(partition)) return Status::OK();
  return Error(ErrorKind::kInvalidData, "the partition {} is outside the one that is to be written",
               Quote(PartitionName(table.partitions, partition)));
}

}  // namespace headrace
