#include "headrace/value.h"

#include <algorithm>
#include <vector>

#include <arrow/util/string.h>

#include "base/format.h"
#include "base/text.h"
#include "types/calendar.h"
#include "types/decimals.h"

namespace headrace {
namespace {

struct Printer {
  std::string operator()(std::monostate /*null*/) const { return "null"; }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(int64_t value) const { return std::to_string(value); }
  std::string operator()(double value) const { return Format("{}", value); }
  std::string operator()(const Decimal& value) const { return DecimalText(value); }
  std::string operator()(const std::string& value) const { return Quote(value); }
  std::string operator()(const Bytes& value) const {
    return Format("x{}", Quote(arrow::HexEncode(value.data)));
  }
  std::string operator()(const Date& value) const { return IsoDate(value.days_since_epoch); }
  std::string operator()(const Time& value) const { return IsoTime(value.nanos_of_day); }
  std::string operator()(const Timestamp& value) const {
    return Format("{}T{}{}", IsoDate(DayOf(value)), IsoTime(NanosOfDay(value)),
                  value.zoned ? "Z" : "");
  }
  std::string operator()(const List& values) const {
    return Format("[{}]", Items(values.size(), [&](size_t i) { return values[i].ToString(); }));
  }
  std::string operator()(const Entries& entries) const {
    const auto entry = [&](size_t i) {
      return entries.keys[i].ToString() + ": " + entries.values[i].ToString();
    };
    return Format("{{{}}}", Items(std::min(entries.keys.size(), entries.values.size()), entry));
  }

  static std::string Items(size_t count, const auto& item) {
    constexpr size_t kShown = 16;
    std::vector<std::string> items(std::min(count, kShown));
    for (size_t i = 0; i < items.size(); ++i) items[i] = item(i);
    if (count > kShown) items.emplace_back("...");
    return JoinText(items, ", ");
  }
};

}  // namespace

bool Entries::operator==(const Entries&) const = default;

std::string Value::ToString() const {
  return std::visit(Printer(), static_cast<const variant&>(*this));
}

}  // namespace headrace
