#include "columns/text/number_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "base/bytes.h"
#include "base/format.h"
#include "base/text.h"
#include "base/text_scanner.h"

namespace headrace {
namespace {

constexpr std::string_view kUnicodeMinus = "\u2212";

bool TakePrefix(std::string_view& text, std::string_view prefix) {
  const bool has = text.starts_with(prefix);
  if (has) text.remove_prefix(prefix.size());
  return has;
}

// Takes an optional sign off `text`, and returns whether it is a minus.
bool TakeSign(std::string_view& text) {
  if (text.starts_with('(') && text.ends_with(')')) {
    text = text.substr(1, text.size() - 2);
    return true;
  }
  if (text.ends_with('-')) {
    text.remove_suffix(1);
    return true;
  }
  return !TakePrefix(text, "+") && (TakePrefix(text, "-") || TakePrefix(text, kUnicodeMinus));
}

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits = TextScanner(text).Digits();
  text.remove_prefix(digits.size());
  return digits;
}

// Groups have three digits or, as in India, two before a last of three.
bool TakeWholePart(std::string_view& text, char mark, std::string& plain) {
  const std::string_view first = TakeDigits(text);
  plain += first;
  const auto gaps = std::to_array<std::string_view>(
      {mark == '.' ? "," : ".", " ", "'", "\u2019", "\u00A0", "\u202F", "\u2009"});
  const auto* gap =
      std::ranges::find_if(gaps, [&](std::string_view one) { return text.starts_with(one); });
  if (gap == gaps.end()) return true;
  if (first.empty() || first.size() > 3 || first[0] == '0') return false;
  size_t size = 0;
  for (bool allows_pair = *gap == "," && first.size() < 3; TakePrefix(text, *gap);
       allows_pair &= size == 2) {
    const std::string_view group = TakeDigits(text);
    size = group.size();
    if (size != 3 && (size != 2 || !allows_pair)) return false;
    plain += group;
  }
  return size == 3;
}

std::string LowerIfShort(std::string_view text) { return text.size() <= 9 ? AsciiLower(text) : ""; }

}  // namespace

std::optional<std::string> PlainNumber(std::string_view text, char mark) {
  std::string plain = TakeSign(text) ? "-" : "";
  if (!TakeWholePart(text, mark, plain)) return std::nullopt;
  if (TakePrefix(text, {&mark, 1})) plain.append(".").append(TakeDigits(text));
  if (std::ranges::none_of(plain, IsDigit)) return std::nullopt;
  if (TakePrefix(text, "e") || TakePrefix(text, "E")) {
    plain += !TakePrefix(text, "+") && TakePrefix(text, "-") ? "e-" : "e+";
    const std::string_view exponent = TakeDigits(text);
    if (exponent.empty()) return std::nullopt;
    plain += exponent;
  }
  return text.empty() ? std::optional(plain) : std::nullopt;
}

bool FitsBothMarks(std::string_view text) {
  return text.find_first_of(".,") != std::string_view::npos && PlainNumber(text, '.') &&
         PlainNumber(text, ',');
}

bool IsOnlyANumber(std::string_view text) {
  const bool has_fraction = text.find_first_of(".,") != std::string_view::npos;
  if (!TakePrefix(text, "-") && !TakePrefix(text, kUnicodeMinus) && has_fraction)
    TakePrefix(text, "+");
  if (text.empty() || !IsDigit(text.back())) return false;
  if (!IsDigit(text[0])) return text[0] == '.';
  if (text[0] == '0' && text.size() > 1 && IsDigit(text[1])) return false;
  return has_fraction || text.find_first_of(" eE") == std::string_view::npos ||
         text.find_first_of("+-") != std::string_view::npos;
}

std::string SignificantDigits(std::string_view text) {
  std::string digits(text.substr(0, text.find_first_of("eE")));
  std::erase_if(digits, [](char c) { return c == '.' || c == '-'; });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

bool SurvivesAsDouble(std::string_view plain) {
  constexpr size_t kSafeDigits = std::numeric_limits<double>::digits10;
  const bool has_exponent = std::ranges::any_of(plain, [](char c) { return c == 'e' || c == 'E'; });
  if (plain.size() <= kSafeDigits && !has_exponent) return true;
  const std::optional<double> number = ParseNumber<double>(plain);
  if (!number) return false;
  if (!has_exponent && plain.find('.') == std::string_view::npos) {
    // A whole number beyond 64 bits is more likely an id than a quantity.
    const std::optional<int64_t> whole = ParseNumber<int64_t>(plain);
    return whole && static_cast<Int128>(*number) == *whole;
  }
  // Most programs write the fewest digits that give the double back.
  std::array<char, 32> shortest = {};
  char* end = std::to_chars(shortest.data(), shortest.data() + shortest.size(), *number).ptr;
  if (plain == std::string_view(shortest.data(), end)) return true;
  const std::string digits = SignificantDigits(plain);
  return digits.size() <= kSafeDigits || digits == SignificantDigits(Format("{}", *number)) ||
         digits == SignificantDigits(Format("{:.{}e}", *number, digits.size() - 1));
}

std::optional<double> ParseNonFinite(std::string_view text) {
  const double sign = !TakePrefix(text, "+") && TakePrefix(text, "-") ? -1 : 1;
  const std::string word = LowerIfShort(text);
  if (word == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (word == "inf" || word == "infinity") return sign * std::numeric_limits<double>::infinity();
  return std::nullopt;
}

bool IsTrueOrFalse(std::string_view text) {
  const std::string word = LowerIfShort(text);
  return word == "true" || word == "false";
}

std::optional<bool> ParseBoolean(std::string_view text) {
  constexpr auto kTrue = std::to_array<std::string_view>(
      {"true", "1", "t", "yes", "y", "on", "1.0", "wahr", "ja", "vrai", "oui", "verdadero", "vero",
       "waar", "是", "真", "はい", "예", "참"});
  constexpr auto kFalse = std::to_array<std::string_view>(
      {"false", "0",      "f",   "no", "n",  "off",    "0.0", "falsch", "nein",   "faux", "non",
       "falso", "onwaar", "nee", "否", "假", "いいえ", "偽",  "아니요", "아니오", "거짓"});
  const std::string word = LowerIfShort(text);
  if (std::ranges::find(kTrue, word) != kTrue.end()) return true;
  if (std::ranges::find(kFalse, word) != kFalse.end()) return false;
  return std::nullopt;
}

std::optional<std::string> ParseHex(std::string_view text) {
  if (!TakePrefix(text, "0x")) TakePrefix(text, "\\x");
  if (text.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (const char* pair = text.data(); pair != text.data() + text.size(); pair += 2) {
    uint8_t byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace headrace
