#include "merge/aggregates/collect.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "merge/aggregates/keyed_list.h"

namespace headrace {
namespace {

class Collect final : public Combiner {
 public:
  explicit Collect(bool is_distinct) : is_distinct_(is_distinct) {}

  Traits traits() const override {
    return {.tidies_first_value = true, .adds_late_values_last = true, .takes_retractions = true};
  }
  Value Neutral() const override { return List(); }

  Result<Value> Combine(Value held, const FoldSteps& steps) const override {
    List first = held.is_null() ? List() : std::get<List>(std::move(held));
    const auto retracts = [](FoldStep step) { return step.kind == FoldStep::Kind::kRetract; };
    if (!is_distinct_ && std::ranges::none_of(steps.all, retracts)) {
      for (const FoldStep step : steps.all) {
        List next = std::get<List>(steps.ValueOf(step));
        std::ranges::move(next, std::back_inserter(first));
      }
      return Value(std::move(first));
    }

    KeyedList elements;
    elements.Prepend(ItemsOfKeys(std::move(first)));
    for (const FoldStep step : steps.all) {
      List next = std::get<List>(steps.ValueOf(step));
      for (Value& element : next) {
        if (retracts(step)) {
          elements.TakeFirst(element);
        } else if (!is_distinct_ || elements.Find(element) == nullptr) {
          elements.PushBack({std::move(element)});
        }
      }
    }
    return Value(elements.TakeKeys());
  }

 private:
  bool is_distinct_;
};

}  // namespace

CombinerPtr MakeCollect(const AggregateOptions& options) {
  return std::make_shared<Collect>(options.is_distinct);
}

}  // namespace headrace
