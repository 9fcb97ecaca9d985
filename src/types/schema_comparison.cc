#include "types/schema_comparison.h"

#include <algorithm>
#include <array>

#include "types/option_table.h"
#include "types/options.h"
#include "types/table_schema.h"
#include "types/type_traits.h"
#include "types/widening.h"

namespace headrace {
namespace {

// The child of `type` that corresponds to the one at `index` of `other`, or null.
const DataType* Counterpart(const DataType& type, const DataType& other, size_t index) {
  if (type.kind() != other.kind()) return nullptr;
  const DataField* field = type.kind() == TypeKind::kRow
                               ? FindFieldById(type.children(), other.children()[index].id)
                               : &type.children()[index];
  return field == nullptr ? nullptr : &field->type;
}

// Whether `test(part before, part after)` holds for some part of `after`. The first may be null.
template <typename Test>
bool AnyPart(const DataType* before, const DataType& after, const Test& test) {
  if (test(before, after)) return true;
  for (size_t i = 0; before != nullptr && i < after.children().size(); ++i) {
    if (AnyPart(Counterpart(*before, after, i), after.children()[i].type, test)) return true;
  }
  return false;
}

std::vector<int32_t> BucketKeyIds(const Schema& schema) {
  std::vector<int32_t> ids;
  for (const std::string& name : SplitText(OptionReader(schema.options).Text("bucket-key"), ',')) {
    if (const auto position = FindField(schema.fields, name))
      ids.push_back(schema.fields[*position].id);
  }
  return ids;
}

bool IsLayoutOption(const OptionSpec& spec) {
  // Java fixes these too, or could not read the table's older files without them.
  constexpr auto kOfOtherJobs = std::to_array<std::string_view>(
      {"manifest.format", "force-lookup", "merge-engine", "rowkind.field", "sequence.field",
       "sequence.field.sort-order", "deletion-vectors.enabled"});
  return spec.support == Support::kLayout || spec.support == Support::kNoAccess ||
         std::ranges::count(kOfOtherJobs, spec.key) > 0;
}

}  // namespace

const DataField* FindFieldById(const std::vector<DataField>& fields, int32_t id) {
  const auto found = std::ranges::find(fields, id, &DataField::id);
  return found == fields.end() ? nullptr : &*found;
}

std::optional<std::string> ChangedLayoutOption(const Schema& before, const Schema& after) {
  if (BucketKeyIds(before) != BucketKeyIds(after)) return "bucket-key";
  for (const OptionSpec& spec : KnownOptions()) {
    if (!IsLayoutOption(spec) || spec.key == "bucket-key" || spec.key == kOrcLegacyOption) continue;
    const std::string old_value = OptionReader(before.options).Text(spec.key);
    const std::string new_value = OptionReader(after.options).Text(spec.key);
    // A partition keeps its count of buckets until it is overwritten.
    const bool rescales =
        spec.key == "bucket" && ParseNumber<int>(old_value) > 0 && ParseNumber<int>(new_value) > 0;
    if (old_value != new_value && !rescales) return std::string(spec.key);
  }
  return std::nullopt;
}

bool Tightens(const DataType& before, const DataType& after) {
  return AnyPart(&before, after, [](const DataType* old, const DataType& part) {
    return !part.nullable() && (old == nullptr || old->nullable());
  });
}

bool CanShowAs(const DataType& stored, const DataType& wanted) {
  const auto loses = [](const DataType* old, const DataType& part) {
    const bool is_same_nest =
        !IsScalar(part.kind()) && old != nullptr && old->kind() == part.kind();
    return old != nullptr && !is_same_nest && !LosesNothing(*old, part);
  };
  return !Tightens(stored, wanted) && !AnyPart(&stored, wanted, loses);
}

bool SurvivesAnotherChange(const DataType& stored, const DataType& before, const DataType& after) {
  if (before.WithNullable(true) == after.WithNullable(true)) return true;
  for (size_t i = 0; i < after.children().size(); ++i) {
    const DataType* stored_part = Counterpart(stored, after, i);
    const DataType* part = Counterpart(before, after, i);
    if (stored_part != nullptr && part != nullptr &&
        !SurvivesAnotherChange(*stored_part, *part, after.children()[i].type)) {
      return false;
    }
  }
  if (!IsScalar(after.kind())) return true;
  // 1 and 1.00 are one number, but two texts.
  const bool prints_alike = stored.WithNullable(true) == before.WithNullable(true) ||
                            IsText(before.kind()) || IsInteger(before.kind());
  return LosesNothing(stored, before) && LosesNothing(stored, after) &&
         (prints_alike || !IsText(after.kind()));
}

bool MovesToNanoseconds(const DataType& before, const DataType& after) {
  return AnyPart(&before, after, [](const DataType* old, const DataType& part) {
    return old != nullptr && IsTimestamp(part.kind()) && part.precision() > 6 &&
           old->precision() <= 6;
  });
}

}  // namespace headrace
