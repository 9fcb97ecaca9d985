#include "columns/text/time_pattern.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/time/time.h>

#include <algorithm>
#include <array>
#include <clocale>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"
#include "columns/text/full_width.h"

namespace headrace {
namespace {

struct Directive {
  char letter;
  std::string_view meaning;  // A pattern may have each only once.
  std::string_view parsed_as;
  std::string_view printed_as;
};

constexpr auto kDirectives = std::to_array<Directive>({{'Y', "year", "%E4Y", "%E4Y"},
                                                       {'y', "year", "%y", "%y"},
                                                       {'m', "month", "%m", "%m"},
                                                       {'b', "month", "%b", "%B"},
                                                       {'B', "month", "%B", "%B"},
                                                       {'d', "day", "%d", "%d"},
                                                       {'a', "weekday", "%a", "%A"},
                                                       {'A', "weekday", "%A", "%A"},
                                                       {'H', "hour", "%H", "%H"},
                                                       {'I', "hour", "%I", "%I"},
                                                       {'p', "AM or PM", "%p", "%p"},
                                                       {'M', "minute", "%M", "%M"},
                                                       {'S', "second", "%S", "%S"},
                                                       {'f', "fraction", "%E*f", "%E9f"},
                                                       {'z', "offset", "%E*z", ""}});

const Directive* DirectiveOf(char letter) {
  const auto* found = std::ranges::find(kDirectives, letter, &Directive::letter);
  return found == kDirectives.end() ? nullptr : found;
}

bool IsOneOf(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

// Abseil leaves names to the C library, which would take them from the program's locale.
class PlainLocaleScope {
 public:
  PlainLocaleScope() {
    static auto* const plain = newlocale(LC_ALL_MASK, "C", nullptr);
    previous_ = uselocale(plain);
  }
  ~PlainLocaleScope() { uselocale(previous_); }
  PlainLocaleScope(const PlainLocaleScope&) = delete;
  PlainLocaleScope& operator=(const PlainLocaleScope&) = delete;

 private:
  locale_t previous_;
};

std::optional<absl::Time> ParseAsUtc(const std::string& format, const std::string& text) {
  absl::Time time;
  const bool is_time = absl::ParseTime(format, text, &time, nullptr) &&
                       time != absl::InfiniteFuture() && time != absl::InfinitePast();
  return is_time ? std::optional(time) : std::nullopt;
}

bool TakeInAnyCase(std::string_view& text, std::string_view start) {
  const bool has =
      absl::StartsWithIgnoreCase({text.data(), text.size()}, {start.data(), start.size()});
  if (has) text.remove_prefix(start.size());
  return has;
}

std::string_view TakeAllOf(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

std::string_view WithoutLastZeros(std::string_view digits) {
  return digits.substr(0, digits.find_last_not_of('0') + 1);
}

// "Z", or a sign and then pairs of digits, perhaps with colons between them.
bool TakeUtcOffset(std::string_view& text) {
  if (TakeInAnyCase(text, "z")) return true;
  if (!TakeInAnyCase(text, "+") && !TakeInAnyCase(text, "-")) return false;
  while (text.size() > 1 && (IsDigit(text[0]) || (text[0] == ':' && IsDigit(text[1]))))
    text.remove_prefix(text[0] == ':' ? 1 : 2);
  return true;
}

// The offset that a pattern's plain text states with "Z", "UTC", "GMT+8", "+08" or "-0500". A bare
// "-05" is more likely a fixed minute or a serial number.
std::optional<int32_t> OffsetInText(std::string_view text) {
  constexpr std::string_view kGaps = " \t()[],;_\"'";
  for (TakeAllOf(text, kGaps); !text.empty(); TakeAllOf(text, kGaps)) {
    std::string_view word = text.substr(0, text.find_first_of(kGaps));
    text.remove_prefix(word.size());
    TakeAllOf(word, ":.0");  // Fixed seconds, as in "%H:%M:00.000Z".
    if (word.starts_with('-') && word.size() < 5) continue;
    const std::optional<Moment> moment = Moment::Parse(Format("1970-01-01 00:00 {}", word));
    if (moment && moment->offset_seconds) return moment->offset_seconds;
  }
  return std::nullopt;
}

}  // namespace

Result<TimePattern> TimePattern::Compile(std::string_view pattern) {
  TimePattern compiled;
  ARROW_RETURN_NOT_OK(compiled.AddParts(Trim(NarrowFullWidth(pattern))));
  ARROW_RETURN_NOT_OK(compiled.CheckIsComplete());
  compiled.literal_offset_seconds_ = compiled.FindLiteralOffset();
  std::vector<Part>& parts = compiled.parts_;
  const auto is_number = [&](size_t i) {
    return i < parts.size() && (IsOneOf(parts[i].letter, "YymdHIMSf") || IsDigit(parts[i].literal));
  };
  for (size_t i = 0; i < parts.size(); ++i) {
    Part& part = parts[i];
    // Minutes keep both digits: 14.3 is what a spreadsheet makes of 14.30.
    part.may_be_short =
        IsOneOf(part.letter, "mdHI") && (i == 0 || !is_number(i - 1)) && !is_number(i + 1);
    if (const Directive* directive = DirectiveOf(part.letter)) {
      compiled.parse_format_ += directive->parsed_as;
      compiled.print_format_.append(directive->printed_as).append("|");
    } else {
      compiled.parse_format_.append(part.literal == '%' ? 2 : 1, part.literal);
    }
  }
  return compiled;
}

Status TimePattern::AddParts(std::string_view pattern) {
  while (!pattern.empty()) {
    if (TakeInAnyCase(pattern, "%%")) {
      parts_.push_back({.literal = '%'});
    } else if (!TakeInAnyCase(pattern, "%")) {
      parts_.push_back({.literal = pattern[0]});
      pattern.remove_prefix(1);
    } else {
      TakeInAnyCase(pattern, "-");  // As in "%-d", which prints no leading zero.
      const char letter = pattern.empty() ? '%' : pattern[0];
      const Directive* directive = DirectiveOf(letter == 'e' ? 'd' : letter);
      if (letter == 'F' || letter == 'T') {
        ARROW_RETURN_NOT_OK(AddParts(letter == 'F' ? "%Y-%m-%d" : "%H:%M:%S"));
      } else if (directive == nullptr) {
        return Error(ErrorKind::kInvalidArgument,
                     "{} is not one of %Y %y %m %b %B %d %e %a %A %H %I %p %M %S %f %z %F %T %%",
                     Quote(Format("%{}", FirstCodePoints(pattern, 1))));
      } else if (std::ranges::any_of(letters_, [&](char earlier) {
                   return DirectiveOf(earlier)->meaning == directive->meaning;
                 })) {
        return Error(ErrorKind::kInvalidArgument,
                     "it has the {} twice; %m is the month, and %M the minute", directive->meaning);
      } else {
        parts_.push_back({.letter = directive->letter});
        letters_ += directive->letter;
      }
      pattern.remove_prefix(1);
    }
  }
  return Status::OK();
}

Status TimePattern::CheckIsComplete() const {
  std::string_view fault;
  if (letters_.empty()) {
    fault = "it has no directive; a pattern is like '%d.%m.%Y %H:%M:%S'";
  } else if (Has("YymbBdaAz") && (!Has("Yy") || !Has("mbB") || !Has("d"))) {
    fault = "a date needs a year, a month and a day";
  } else if ((Has("Mz") && !Has("HI")) || (Has("S") && !Has("M")) || (Has("f") && !Has("S"))) {
    fault = "a time needs an hour, and each unit down to its smallest";
  } else if (Has("I") != Has("p")) {
    fault = "%I and %p go together";
  } else {
    return Status::OK();
  }
  return Error(ErrorKind::kInvalidArgument, "{}", fault);
}

std::optional<int32_t> TimePattern::FindLiteralOffset() const {
  if (!has_date() || Has("z")) return std::nullopt;
  const auto is_hour = [](const Part& part) { return IsOneOf(part.letter, "HI"); };
  std::string after_hour;
  for (auto part = std::ranges::find_if(parts_, is_hour); part != parts_.end(); ++part)
    after_hour += part->letter == 0 ? part->literal : ' ';
  return OffsetInText(after_hour);
}

std::optional<Moment> TimePattern::Parse(std::string_view text) const {
  const PlainLocaleScope locale;
  const std::string narrow = NarrowFullWidth(text);
  const std::optional<absl::Time> instant = ParseAsUtc(parse_format_, narrow);
  // Abseil does not tell the offset. But a second one overrules it, which gives the wall clock.
  const std::optional<absl::Time> wall_clock =
      instant && Has("z") ? ParseAsUtc(parse_format_ + "|%Ez", narrow + "|Z") : instant;
  if (!instant || !wall_clock ||
      !IsSpellingOf(Trim(narrow),
                    absl::FormatTime(print_format_, *wall_clock, absl::UTCTimeZone())))
    return std::nullopt;

  constexpr int64_t kDaySeconds = 86'400;
  const int64_t day = FloorDiv(absl::ToUnixSeconds(*wall_clock), kDaySeconds);
  Moment moment;
  moment.day_first = moment.month_first = static_cast<int32_t>(day);
  if (Has("HI")) {
    moment.nanos_of_day =
        absl::ToInt64Nanoseconds(*wall_clock - absl::FromUnixSeconds(day * kDaySeconds));
  }
  moment.offset_seconds = Has("z")
                              ? static_cast<int32_t>(absl::ToInt64Seconds(*wall_clock - *instant))
                              : literal_offset_seconds_;
  return moment;
}

bool TimePattern::IsSpellingOf(std::string_view text, std::string_view printed) const {
  const std::string_view whole = text;
  const auto take = [&](const Part& part) {
    if (absl::ascii_isspace(static_cast<unsigned char>(part.literal))) {
      TakeAllOf(text, " \t");
      // Only between digits is the space needed: "1/114:30" may be on the 1st or the 11th.
      const size_t next = whole.size() - text.size();
      return next == 0 || text.empty() || !IsDigit(whole[next - 1]) || !IsDigit(text[0]);
    }
    if (part.letter == 0) return TakeInAnyCase(text, {&part.literal, 1});
    const std::string_view value = printed.substr(0, printed.find('|'));
    printed.remove_prefix(value.size() + 1);
    if (part.letter == 'z') return TakeUtcOffset(text);
    if (part.letter == 'f')
      return WithoutLastZeros(TakeAllOf(text, "0123456789")) == WithoutLastZeros(value);
    if (value.starts_with('-')) return false;  // Abseil counts a minus among a year's four digits.
    return TakeInAnyCase(text, value) ||
           (IsOneOf(part.letter, "bBaA") && TakeInAnyCase(text, value.substr(0, 3))) ||
           (part.may_be_short && value[0] == '0' && TakeInAnyCase(text, value.substr(1)));
  };
  return std::ranges::all_of(parts_, take) && text.empty();
}

}  // namespace headrace
