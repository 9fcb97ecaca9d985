#include "columns/text/time_text.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>
#include <string>
#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "columns/text/full_width.h"
#include "columns/text/iso_time.h"
#include "types/calendar.h"

namespace headrace {
namespace {

constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                     "august", "september", "october", "november", "december"});
constexpr auto kWeekdays = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

// The words of Chinese, Japanese and Korean.
using Words = std::span<const std::string_view>;
constexpr auto kYearWords = std::to_array<std::string_view>({"年", "년"});
constexpr auto kMonthWords = std::to_array<std::string_view>({"月", "월"});
constexpr auto kDayWords = std::to_array<std::string_view>({"日", "号", "號", "일"});
constexpr auto kHourWords = std::to_array<std::string_view>({"时", "時", "시"});
constexpr auto kSpokenHourWords = std::to_array<std::string_view>({"点", "點"});
constexpr auto kMinuteWords = std::to_array<std::string_view>({"分", "분"});
constexpr auto kSecondWords = std::to_array<std::string_view>({"秒", "초"});
constexpr auto kAmWords = std::to_array<std::string_view>({"上午", "午前", "오전"});
constexpr auto kPmWords = std::to_array<std::string_view>({"下午", "午後", "오후"});
constexpr auto kWeekWords = std::to_array<std::string_view>({"星期", "周", "週"});
constexpr auto kWeekdayWords = std::to_array<std::string_view>({"曜日", "요일"});
constexpr auto kWeekdaySigns = std::to_array<std::string_view>(
    {"一", "二", "三", "四", "五", "六", "日", "天", "月", "火", "水",
     "木", "金", "土", "월", "화", "수", "목", "금", "토", "일"});

bool HasOnlyAscii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

int64_t NanosOf(int hour, int minute, int second) {
  return ((hour * 3600) + (minute * 60) + second) * int64_t{1'000'000'000};
}

// Negative unless all of `text` is digits.
int DigitsValue(std::string_view text) {
  unsigned value = 0;
  bool is_number = true;
  for (const char c : text) {
    value = (value * 10) + static_cast<unsigned>(c - '0');
    is_number &= IsDigit(c);
  }
  return is_number ? static_cast<int>(value) : -1;
}

class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  bool has_day_word() const { return has_day_word_; }

  bool TakeDate(Moment& moment) {
    if (const bool is_negative = Skip('-'); is_negative || Skip('+'))
      return TakeSignedYear(moment, is_negative);
    if (TakeName(kWeekdays) > 0) SkipGap();
    if (const int month = TakeName(kMonths); month > 0) {
      SkipGap();
      const Number day = TakeNumber();
      SkipOrdinal();
      return day.is_short() && SkipGap() && TakeYear(moment, month, day.value, /*may_swap=*/false);
    }
    const Number first = TakeNumber();
    if (first.size == 8 || first.size == 4) return TakeAfterYear(moment, first);
    SkipOrdinal();
    const std::string_view gap = rest_.substr(0, 1);
    if (!first.is_short() || !SkipGap()) return false;
    if (const int month = TakeName(kMonths); month > 0)
      return SkipGap() && TakeYear(moment, month, first.value, /*may_swap=*/false);
    const Number second = TakeNumber();
    return second.is_short() && gap != " " && gap != "," && rest_.starts_with(gap) && SkipGap() &&
           TakeYear(moment, second.value, first.value, /*may_swap=*/true);
  }

  // As in "星期四", "(木)" and "목요일". Like an English weekday, it is not checked.
  void SkipEastAsianWeekday() {
    TimeScanner after = *this;
    after.SkipSpaces();
    const bool has_bracket = after.Skip('(');
    const bool has_start = after.SkipAny(kWeekWords);
    if (!after.SkipAny(kWeekdaySigns)) return;
    const bool has_end = after.SkipAny(kWeekdayWords);
    if (has_bracket ? after.Skip(')') : has_start || has_end) rest_ = after.rest_;
  }

  bool SkipToTime() { return Skip('T') || Skip('t') || (Skip(','), SkipSpaces()) || has_day_word_; }

  std::optional<int64_t> TakeTime() {
    std::optional<bool> is_pm = TakeEastAsianHalf();
    SkipSpaces();
    Clock clock = {TakeNumber()};
    if (!(Skip(':') ? TakeAfterColon(clock) : TakeAfterHourWord(clock))) return std::nullopt;
    SkipSpaces();
    if (!is_pm) is_pm = TakeEastAsianHalf();
    int hour = clock.hour.value;
    if (is_pm) {
      // Japanese counts these hours from 0, and "下午 14:30" is common too.
      if (hour > (*is_pm ? 23 : 12)) return std::nullopt;
      // Programs write "上午 12:00" for midnight, but people mean noon by "上午12点".
      if (hour == 12 && !*is_pm && clock.is_spoken) return std::nullopt;
    } else if (const bool has_pm = SkipWord("pm"); has_pm || SkipWord("am")) {
      if (hour < 1 || hour > 12) return std::nullopt;
      is_pm = has_pm;
    }
    if (is_pm) hour = (hour % 12) + (*is_pm ? 12 : 0);
    if (!clock.hour.is_short() || hour > 23 || clock.minute.value > 59 || clock.second.value > 59)
      return std::nullopt;
    has_seconds_ = clock.second.size > 0;
    return NanosOf(hour, clock.minute.value, clock.second.value) + clock.nanos;
  }

  // Whether what follows the time may be the end of a span, as in "9:00-10:00".
  bool MayEndSpan() const { return !has_seconds_ && Trim(rest_).starts_with('-'); }

  bool TakeOffset(Moment& moment) {
    SkipSpaces();
    if (SkipWord("z") || SkipWord("utc") || SkipWord("gmt")) moment.offset_seconds = 0;
    const bool is_west = Skip('-');
    if (!is_west && !Skip('+')) return true;
    Number hours = TakeNumber();
    Number minutes = Skip(':') ? TakeNumber() : Number{0, 2};
    if (hours.size == 4 && minutes.value == 0) {
      minutes.value = hours.value % 100;
      hours = {hours.value / 100, 2};
    }
    moment.offset_seconds =
        ((hours.value % 100 * 60) + (minutes.value % 100)) * (is_west ? -60 : 60);
    return hours.is_short() && hours.value <= 18 && minutes.size == 2 && minutes.value <= 59;
  }

 private:
  struct Number {
    bool is_short() const { return size == 1 || size == 2; }

    int value = 0;
    int size = 0;
  };

  struct Clock {
    Number hour;
    Number minute = {};
    Number second = {};
    int64_t nanos = 0;
    bool is_spoken = false;
  };

  bool TakeAfterColon(Clock& clock) {
    clock.minute = TakeNumber();
    return clock.minute.size == 2 && (!Skip(':') || (TakeSeconds(clock) && clock.second.size == 2));
  }

  bool TakeAfterHourWord(Clock& clock) {
    clock.is_spoken = SkipAny(kSpokenHourWords);
    if (!clock.is_spoken && !SkipAny(kHourWords)) return false;
    if (!SkipToDigit()) return true;
    clock.minute = TakeNumber();
    if (!clock.minute.is_short() || !SkipAny(kMinuteWords)) return false;
    return !SkipToDigit() ||
           (TakeSeconds(clock) && clock.second.is_short() && SkipAny(kSecondWords));
  }

  bool TakeSeconds(Clock& clock) {
    clock.second = TakeNumber();
    if (!Skip('.') && !Skip(',')) return true;
    const Number fraction = TakeNumber();
    clock.nanos = fraction.value;
    for (int digits = fraction.size; digits < 9; ++digits) clock.nanos *= 10;
    return fraction.size > 0;
  }

  // Whether the time is after noon, if a word says so.
  std::optional<bool> TakeEastAsianHalf() {
    if (SkipAny(kPmWords)) return true;
    return SkipAny(kAmWords) ? std::optional(false) : std::nullopt;
  }

  Number TakeNumber() {
    Number number;
    for (; number.size < 9 && !rest_.empty() && IsDigit(rest_[0]); rest_.remove_prefix(1))
      number = {(number.value * 10) + (rest_[0] - '0'), number.size + 1};
    return number;
  }

  // ISO 8601 gives a sign to the years before 0 and after 9999, as in +10000-01-01.
  bool TakeSignedYear(Moment& moment, bool is_negative) {
    constexpr int kYearsPerEra = 400;
    constexpr int64_t kDaysPerEra = 146'097;
    const Number digits = TakeNumber();
    const Number month = Skip('-') ? TakeNumber() : Number();
    const Number day = Skip('-') ? TakeNumber() : Number();
    if (digits.size < (is_negative ? 4 : 5) || month.size != 2 || day.size != 2) return false;
    const int year = is_negative ? -digits.value : digits.value;
    const std::optional<int32_t> in_era = DaysOf(year % kYearsPerEra, month.value, day.value);
    const int64_t days = in_era.value_or(0) + (year / kYearsPerEra * kDaysPerEra);
    if (!in_era || !std::in_range<int32_t>(days)) return false;
    moment.day_first = moment.month_first = static_cast<int32_t>(days);
    return true;
  }

  bool TakeAfterYear(Moment& moment, Number first) {
    if (first.size == 8) {
      moment.day_first = DaysOf(first.value / 10'000, first.value / 100 % 100, first.value % 100);
    } else if (SkipSpacesAndAny(kYearWords)) {
      moment.day_first = TakeMonthAndDay(first.value, kMonthWords, kDayWords);
    } else if (rest_.starts_with(". ") && Skip('.')) {
      constexpr auto kPoint = std::to_array<std::string_view>({"."});  // Korea's "2026. 3. 5."
      moment.day_first = TakeMonthAndDay(first.value, kPoint, kPoint);
    } else {
      const char gap = rest_.empty() ? ' ' : rest_[0];
      if (!Skip('-') && !Skip('/') && !Skip('.')) return false;
      const int name = TakeName(kMonths);
      const Number month = name > 0 ? Number{name, 2} : TakeNumber();
      const Number day = Skip(gap) ? TakeNumber() : Number();
      if (month.is_short() && day.is_short())
        moment.day_first = DaysOf(first.value, month.value, day.value);
    }
    moment.month_first = moment.day_first;
    return moment.day_first.has_value();
  }

  std::optional<int32_t> TakeMonthAndDay(int year, Words after_month, Words after_day) {
    const auto take = [this](Words after) {
      SkipSpaces();
      const Number number = TakeNumber();
      return number.is_short() && SkipSpacesAndAny(after) ? number.value : 0;
    };
    const int month = take(after_month);
    const int day = take(after_day);
    has_day_word_ = true;
    return DaysOf(year, month, day);
  }

  bool TakeYear(Moment& moment, int month, int day, bool may_swap) {
    moment.has_open_order = may_swap;
    Number year = TakeNumber();
    moment.lacks_century = year.size == 2;
    if (moment.lacks_century) year = {year.value + (year.value < 69 ? 2000 : 1900), 4};
    if (year.size != 4) return false;
    const std::array<int, 2> swapped = {day, month};
    moment.day_first = DaysOf(year.value, month, day);
    moment.month_first = may_swap ? DaysOf(year.value, swapped[0], swapped[1]) : moment.day_first;
    return moment.day_first || moment.month_first;
  }

  // Counts from 1. A name may be cut down to three letters.
  int TakeName(std::span<const std::string_view> names) {
    if (rest_.empty() || IsDigit(rest_[0])) return 0;
    const auto is_letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
    const std::string word =
        AsciiLower({rest_.begin(), std::ranges::find_if_not(rest_, is_letter)});
    const auto name =
        std::ranges::find_if(names, [&](std::string_view one) { return one.starts_with(word); });
    if (word.size() < 3 || name == names.end()) return 0;
    rest_.remove_prefix(word.size());
    return static_cast<int>(name - names.begin()) + 1;
  }

  bool Skip(char mark) {
    const bool is_next = rest_.starts_with(mark);
    rest_.remove_prefix(is_next ? 1 : 0);
    return is_next;
  }

  bool SkipWord(std::string_view lower) {
    const bool is_next = std::ranges::equal(rest_.substr(0, lower.size()), lower,
                                            [](char a, char b) { return (a | 0x20) == b; });
    rest_.remove_prefix(is_next ? lower.size() : 0);
    return is_next;
  }

  bool SkipAny(Words words) {
    const auto word =
        std::ranges::find_if(words, [&](std::string_view one) { return rest_.starts_with(one); });
    if (word != words.end()) rest_.remove_prefix(word->size());
    return word != words.end();
  }

  // Skips nothing unless one of the words comes.
  bool SkipSpacesAndAny(Words words) {
    const std::string_view before = rest_;
    SkipSpaces();
    const bool is_next = SkipAny(words);
    if (!is_next) rest_ = before;
    return is_next;
  }

  bool SkipToDigit() {
    SkipSpaces();
    return !rest_.empty() && IsDigit(rest_[0]);
  }

  bool SkipOrdinal() {
    return SkipWord("st") || SkipWord("nd") || SkipWord("rd") || SkipWord("th");
  }

  bool SkipSpaces() {
    constexpr std::string_view kNarrowSpace = "\u202F";
    const size_t size = rest_.size();
    if (rest_.starts_with(kNarrowSpace)) rest_.remove_prefix(kNarrowSpace.size());
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    return rest_.size() < size;
  }

  bool SkipGap() {
    const bool has_mark = Skip('-') || Skip('/') || Skip('.') || Skip(',');
    return SkipSpaces() || has_mark;
  }

  std::string_view rest_;
  bool has_day_word_ = false;  // The time may then follow without a space.
  bool has_seconds_ = false;
};

// "20260102150405" has no offset, since "20260102150405-01" is more likely the number of an order.
// "20260102T150405" is the basic format of ISO 8601.
bool ParseCompact(std::string_view text, Moment& moment) {
  const bool is_basic_iso = text.size() >= 15 && text[8] == 'T';
  if (text.size() != 14 && !is_basic_iso) return false;
  const std::string_view time = text.substr(is_basic_iso ? 9 : 8);
  if (DigitsValue(text.substr(0, 8)) < 0 || DigitsValue(time.substr(0, 6)) < 0) return false;
  const std::optional<Moment> spelt_out = Moment::Parse(Format(
      "{} {}:{}:{}", text.substr(0, 8), time.substr(0, 2), time.substr(2, 2), time.substr(4)));
  if (spelt_out) moment = *spelt_out;
  return spelt_out.has_value();
}

bool ParseAnySpelling(std::string_view text, Moment& moment) {
  TimeScanner scanner(text);
  if (!scanner.TakeDate(moment)) return false;
  if (!HasOnlyAscii(text)) scanner.SkipEastAsianWeekday();
  if (scanner.at_end()) return true;
  if (scanner.SkipToTime()) moment.nanos_of_day = scanner.TakeTime();
  // Beside East Asian words, that is far likelier than an offset west of Greenwich.
  if (scanner.MayEndSpan() && (scanner.has_day_word() || !HasOnlyAscii(text))) return false;
  return moment.nanos_of_day && scanner.TakeOffset(moment) && scanner.at_end();
}

}  // namespace

std::optional<Moment> Moment::Parse(std::string_view text) {
  std::optional<Moment> moment(std::in_place);
  if (ParseIso(text, *moment)) return moment;
  const std::string narrow = HasOnlyAscii(text) ? "" : NarrowFullWidth(text);
  if (!narrow.empty()) text = Trim(narrow);
  if (!ParseCompact(text, *moment) && !ParseAnySpelling(text, *moment)) moment.reset();
  return moment;
}

std::optional<int64_t> ParseTimeOfDay(std::string_view text) {
  const std::string narrow = HasOnlyAscii(text) ? "" : NarrowFullWidth(text);
  TimeScanner scanner(narrow.empty() ? text : Trim(narrow));
  const std::optional<int64_t> nanos = scanner.TakeTime();
  return scanner.at_end() ? nanos : std::nullopt;
}

}  // namespace headrace
