#include "format/variant/inference.h"

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "columns/variant_encoding.h"
#include "columns/variant_view.h"
#include "format/variant/layout.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Decimals of up to this many digits are stored in eight bytes.
constexpr int kNarrowDecimalDigits = 18;

// Values that one typed column can hold.
struct TypeTally {
  VariantType type;  // The widest of the integers, or of the decimals.
  int scale = 0;
  bool has_wide_decimal = false;
  double count = 0;

  // Timestamps and bytes get no column, since Java 1.4 could not read the file.
  std::optional<std::string> ColumnType() const {
    switch (type) {
      case VariantType::kBoolean:
        return "BOOLEAN";
      case VariantType::kInt64:
        return "BIGINT";
      case VariantType::kFloat:
        return "FLOAT";
      case VariantType::kDouble:
        return "DOUBLE";
      case VariantType::kDecimal16:
        return Format("DECIMAL({}, {})",
                      has_wide_decimal ? kMaxDecimalPrecision : kNarrowDecimalDigits, scale);
      case VariantType::kDate:
        return "DATE";
      case VariantType::kString:
        return "STRING";
      default:
        return std::nullopt;
    }
  }
};

}  // namespace

// What was seen at one path of a column's variants. Counts are fractions once they have been
// scaled.
struct ShapeInference::Place {
  void CountType(const VariantView& value) {
    ++count;
    TypeTally seen = {value.type()};
    if (seen.type == VariantType::kNull) return;
    if (IsInteger(seen.type)) seen.type = VariantType::kInt64;
    if (IsDecimal(seen.type)) {
      const Int128 limit = PowerOfTen(kNarrowDecimalDigits);
      seen = {VariantType::kDecimal16, value.scale(),
              value.scale() > kNarrowDecimalDigits || value.unscaled() >= limit ||
                  value.unscaled() <= -limit};
    }
    const auto known = std::ranges::find_if(types, [&](const TypeTally& tally) {
      return tally.type == seen.type && tally.scale == seen.scale;
    });
    TypeTally& tally = known != types.end() ? *known : types.emplace_back(seen);
    tally.has_wide_decimal |= seen.has_wide_decimal;
    ++tally.count;
  }

  TypeTally Commonest() const {
    if (types.empty()) return {VariantType::kNull};
    return *std::ranges::max_element(types, {}, &TypeTally::count);
  }

  DataType Shape() const {
    if (!is_shredded) return BinaryShape();
    if (const std::optional<std::string> scalar = Commonest().ColumnType())
      return DataType::Parse(*scalar).ValueOrDie();
    if (element && element->is_shredded) {
      DataType of_element = element->Shape();
      if (of_element.kind() != TypeKind::kVariant) return DataType::Array(std::move(of_element));
    }
    std::vector<DataField> shredded;
    for (const auto& [key, field] : fields) {
      if (field->is_shredded) shredded.push_back({key, field->Shape()});
    }
    return shredded.empty() ? BinaryShape() : DataType::Row(std::move(shredded));
  }

  // Scales all counts, forgets the fields that fall below `min_count`, and counts what is left.
  size_t Summarize(double factor, double min_count) {
    was_shredded = std::exchange(is_shredded, false);
    count *= factor;
    for (TypeTally& tally : types) tally.count *= factor;
    std::erase_if(fields,
                  [&](const auto& field) { return field.second->count * factor < min_count; });
    size_t place_count = element ? element->Summarize(factor, min_count) : 0;
    for (const auto& field : fields) place_count += field.second->Summarize(factor, min_count);
    return place_count + 1;
  }

  double count = 0;
  std::vector<TypeTally> types;  // Of the values that are not null.
  std::map<std::string, std::unique_ptr<Place>, std::less<>> fields;
  std::unique_ptr<Place> element;
  bool is_shredded = false;
  bool was_shredded = false;  // In the last file.
};

struct ShapeInference::Column {
  Place root;
  size_t place_count = 1;
};

ShapeInference::ShapeInference(size_t column_count, const VariantInferenceOptions& options)
    : options_(options), columns_(column_count) {
  options_.max_columns = std::min(options.max_columns, kMaxShapeColumns);
  options_.max_depth = std::min<int64_t>(options.max_depth, kMaxShapeDepth);
}

ShapeInference::~ShapeInference() = default;

int64_t ShapeInference::sample_rows() const {
  return has_summary_ ? options_.later_sample_rows : options_.sample_rows;
}

void ShapeInference::Add(size_t column, std::string_view value, std::string_view metadata) {
  if (!CheckVariant(value, metadata).ok()) return;
  const VariantMetadata keys(metadata);
  Count(columns_[column], columns_[column].root, VariantView(value, keys), 0);
}

void ShapeInference::Count(Column& column, Place& place, const VariantView& value,
                           int depth) const {
  place.CountType(value);
  const bool is_array = value.type() == VariantType::kArray;
  if ((!is_array && value.type() != VariantType::kObject) || depth >= options_.max_depth) return;
  const auto new_place = [&] {
    ++column.place_count;
    return std::make_unique<Place>();
  };
  const VariantMembers members = value.members();
  for (size_t i = 0; i < members.size(); ++i) {
    if (is_array) {
      if (!place.element) place.element = new_place();
      Count(column, *place.element, members.value(i), depth + 1);
      continue;
    }
    const std::string_view key = members.key(i);
    auto field = place.fields.find(key);
    if (field == place.fields.end()) {
      if (column.place_count >= kMaxPlaces || !CanShredKey(key)) continue;
      field = place.fields.emplace(key, new_place()).first;
    }
    Count(column, *field->second, members.value(i), depth + 1);
  }
}

// Of keys that differ only in case, only the commonest is taken. Engines that ignore case would
// refuse the file, or rename the others.
std::vector<ShapeInference::Place*> ShapeInference::CandidatesIn(const Place& place,
                                                                 double variant_count) const {
  const VariantType type = place.Commonest().type;
  if (type == VariantType::kArray && place.element) return {place.element.get()};
  if (type != VariantType::kObject) return {};
  std::map<std::string, Place*> by_lower_key;
  for (const auto& [key, field] : place.fields) {
    const double ratio = field->was_shredded ? options_.retention_ratio : options_.admission_ratio;
    if (field->count / variant_count < ratio) continue;
    Place*& best = by_lower_key[AsciiLower(key)];
    if (best == nullptr || best->count < field->count) best = field.get();
  }
  std::vector<Place*> candidates;
  candidates.reserve(by_lower_key.size());
  for (const auto& entry : by_lower_key) candidates.push_back(entry.second);
  return candidates;
}

void ShapeInference::MarkShredded() {
  struct Candidate {
    Place* place;
    double variant_count;
  };
  // By the share of variants that have the place, and then the shallowest first.
  std::multimap<double, Candidate, std::greater<>> waiting;
  for (Column& column : columns_) waiting.emplace(1, Candidate{&column.root, column.root.count});
  for (int64_t columns_left = options_.max_columns; !waiting.empty();) {
    const auto [share, next] = *waiting.begin();
    waiting.erase(waiting.begin());
    const int64_t needed = next.place->Commonest().ColumnType() ? 2 : 1;
    if (needed > columns_left) continue;
    columns_left -= needed;
    next.place->is_shredded = true;
    for (Place* member : CandidatesIn(*next.place, next.variant_count)) {
      waiting.emplace(std::min(share, member->count / next.variant_count),
                      Candidate{member, next.variant_count});
    }
  }
}

std::vector<DataType> ShapeInference::Choose() {
  MarkShredded();
  std::vector<DataType> shapes;
  for (Column& column : columns_) {
    shapes.push_back(column.root.Shape());
    if (!options_.is_adaptive || column.root.count == 0) {
      column = Column();
      continue;
    }
    const double weight =
        std::min(column.root.count, static_cast<double>(options_.later_sample_rows));
    column.place_count =
        column.root.Summarize(weight / column.root.count, weight * options_.retention_ratio);
  }
  has_summary_ = options_.is_adaptive;
  return shapes;
}

}  // namespace headrace
