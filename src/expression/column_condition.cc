#include "expression/column_condition.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <arrow/array/data.h>

#include "base/bytes.h"
#include "base/error.h"
#include "columns/array_values.h"

namespace headrace {
namespace {

using enum Predicate::Test;

std::optional<size_t> LiteralCountOf(Predicate::Test test) {
  if (test == kIn || test == kNotIn) return std::nullopt;
  if (test == kBetween || test == kNotBetween) return 2;
  return test == kIsNull || test == kIsNotNull ? 0 : 1;
}

template <typename Item>
auto KeyOfItem(Item item) {
  if constexpr (std::is_same_v<Item, double>) {
    return OrderedBits(item);
  } else {
    return item;
  }
}

// A search among the edges would branch on each number, and mostly be mispredicted.
template <typename Item>
void MatchEdgeByEdge(const KeyRanges& keys, std::span<const Item> items, uint8_t* passes) {
  std::fill_n(passes, items.size(), keys.has_lowest ? 1 : 0);
  for (const SortKey& edge : keys.edges) {
    const Int128 wide = std::get<Int128>(edge);
    const auto narrow = static_cast<decltype(KeyOfItem(Item()))>(wide);
    if (narrow != wide && wide > 0) break;
    const bool is_below_all = narrow != wide;
    for (size_t i = 0; i < items.size(); ++i)
      passes[i] ^= is_below_all || KeyOfItem(items[i]) >= narrow ? 1 : 0;
  }
}

}  // namespace

ColumnCondition::ColumnCondition(DataType type) : type_(std::move(type)) {}

Result<ColumnCondition> ColumnCondition::Make(Predicate::Test test, const List& literals,
                                              const DataType& type) {
  if (const auto count = LiteralCountOf(test); count && *count != literals.size()) {
    return Error(ErrorKind::kInvalidArgument, "the test takes {} literals, not {}", *count,
                 literals.size());
  }
  ColumnCondition result(type);
  result.wanted_.has_null = test == kIsNull;
  result.wanted_.keys.has_lowest = test == kIsNotNull;
  const bool has_null = std::ranges::any_of(literals, &Value::is_null);
  if (test == kIsNull || test == kIsNotNull || (has_null && test != kIn)) return result;
  if (test == kStartsWith || test == kEndsWith || test == kContains || test == kLike) {
    ARROW_RETURN_NOT_OK(result.SetPattern(test, literals[0]));
    return result;
  }

  std::vector<KeyPlace> places;
  for (const Value& literal : literals) {
    if (literal.is_null()) continue;
    std::optional<KeyPlace> place = PlaceOf(literal, type);
    if (!place) {
      return Error(ErrorKind::kInvalidArgument, "{} cannot be compared with {}",
                   type.WithNullable(true).ToString(), literal.ToString());
    }
    places.push_back(std::move(*place));
  }
  result.SetRanges(test, std::move(places));
  return result;
}

Status ColumnCondition::SetPattern(Predicate::Test test, const Value& literal) {
  const auto* text = std::get_if<std::string>(&literal);
  if (text == nullptr || !IsText(type_.kind())) {
    return Error(ErrorKind::kInvalidArgument, "{} cannot be matched with the pattern {}",
                 type_.WithNullable(true).ToString(), literal.ToString());
  }
  pattern_ = test == kLike ? TextPattern::Like(*text)
                           : TextPattern::Around(*text, test != kStartsWith, test != kEndsWith);
  // No UTF-8 text has the byte 0xFF, so this edge is above everything with the prefix.
  wanted_.keys.edges = {pattern_->Prefix(), pattern_->Prefix() + '\xFF'};
  return Status::OK();
}

void ColumnCondition::SetRanges(Predicate::Test test, std::vector<KeyPlace> places) {
  std::vector<SortKey>& edges = wanted_.keys.edges;
  wanted_.keys.has_lowest = test == kNotEqual || test == kNotIn || test == kNotBetween ||
                            test == kLessThan || test == kLessOrEqual;
  if (test == kLessThan || test == kGreaterOrEqual) {
    edges = {places[0].first_not_below};
  } else if (test == kLessOrEqual || test == kGreaterThan) {
    edges = {places[0].first_above};
  } else {
    if (test == kBetween || test == kNotBetween) {
      places = {{places[0].first_not_below, places[1].first_above}};
    }
    std::ranges::sort(places, {}, &KeyPlace::first_not_below);
    for (KeyPlace& place : places) {
      const bool is_repeat = !edges.empty() && place.first_not_below < edges.back();
      if (is_repeat || place.first_not_below >= place.first_above) continue;
      edges.push_back(std::move(place.first_not_below));
      edges.push_back(std::move(place.first_above));
    }
  }
}

template <typename Key>
bool ColumnCondition::Accepts(const Key& key) const {
  constexpr bool kIsBytes = std::is_convertible_v<Key, std::string_view>;
  const std::vector<SortKey>& edges = wanted_.keys.edges;
  const auto next = std::ranges::partition_point(edges, [&](const SortKey& edge) {
    return std::get<std::conditional_t<kIsBytes, std::string, Int128>>(edge) <= key;
  });
  const bool is_in_range = wanted_.keys.IsInsideAfter(next - edges.begin());
  if constexpr (kIsBytes) return is_in_range && (!pattern_ || pattern_->Matches(key));
  return is_in_range;
}

bool ColumnCondition::MayMatch(const ColumnRange& range) const {
  if (wanted_.has_null || !range.may_have_value) return wanted_.has_null && range.may_be_null;
  if (IsFloating(type_.kind()) && range.may_be_nan &&
      Accepts(OrderedBits(std::numeric_limits<double>::quiet_NaN()))) {
    return true;
  }
  const std::optional<KeyPlace> min = PlaceOf(range.min, type_);
  const std::optional<KeyPlace> max = PlaceOf(range.max, type_);
  const KeyRanges& keys = wanted_.keys;
  if (!min || !max) return keys.has_lowest || !keys.edges.empty();
  if (range.min == range.max && min->first_not_below != min->first_above) {
    if (const auto* text = std::get_if<std::string>(&range.min)) return Accepts(*text);
  }
  // A partition's timestamp may be finer than its type, and is then read as the tick before it.
  const SortKey least = IsTimestamp(type_.kind()) ? SortKey(std::get<Int128>(min->first_above) - 1)
                                                  : min->first_not_below;
  // Either the least key passes, or an edge lies between it and the greatest.
  const auto next = std::ranges::upper_bound(keys.edges, least);
  return keys.IsInsideAfter(next - keys.edges.begin()) ||
         (next != keys.edges.end() && *next < max->first_above);
}

template <typename Item>
void ColumnCondition::MatchItems(std::span<const Item> items, uint8_t* passes) const {
  constexpr size_t kFewEdges = 16;
  const KeyRanges& keys = wanted_.keys;
  if constexpr (std::is_same_v<Item, std::string_view>) {
    const std::string* text = keys.edges.size() == 2 ? keys.OnlyTextAfterEdge(0) : nullptr;
    if (text != nullptr && !pattern_) {
      for (const Item item : items) *passes++ = (item == *text) != keys.has_lowest ? 1 : 0;
      return;
    }
  } else if (keys.edges.size() <= kFewEdges) {
    return MatchEdgeByEdge(keys, items, passes);
  }
  for (const Item item : items) *passes++ = Accepts(KeyOfItem(item)) ? 1 : 0;
}

void ColumnCondition::Match(const arrow::ArrayData& array, std::span<uint8_t> passes) const {
  const Run all = {0, array.length};
  const PodVector<Run> valid = ValidRuns(array, {&all, 1});
  std::ranges::fill(passes, wanted_.has_null ? 1 : 0);
  if (wanted_.keys.edges.empty()) {
    for (const Run run : valid.span())
      std::fill_n(&passes[run.begin], run.size(), wanted_.keys.has_lowest ? 1 : 0);
    return;
  }
  const auto match_runs = [&]<typename Item>(const PodVector<Item>& items) {
    const Item* next = items.data();
    for (const Run run : valid.span()) {
      MatchItems(std::span(next, run.size()), &passes[run.begin]);
      next += run.size();
    }
  };
  std::visit(match_runs, ItemsOf(array, valid.span()));
}

}  // namespace headrace
