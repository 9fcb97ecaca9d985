// JSON libraries round a number before they hand it over, or refuse the NaN that Python writes.

#include "columns/variant_json.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/text.h"
#include "base/text_scanner.h"
#include "columns/text/number_text.h"
#include "types/decimals.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// A JSON number. `whole` and `fraction` are the digits around its point.
struct JsonNumber {
  static std::optional<JsonNumber> Parse(std::string_view text) {
    TextScanner scanner(text);
    JsonNumber number{.text = text, .is_negative = scanner.Skip('-'), .whole = scanner.Digits()};
    if (number.whole.empty() || (number.whole.size() > 1 && number.whole[0] == '0')) return {};
    if (scanner.Skip('.')) {
      number.fraction = scanner.Digits();
      if (number.fraction.empty()) return {};
    }
    number.has_exponent = scanner.Skip('e') || scanner.Skip('E');
    if (number.has_exponent) {
      if (!scanner.Skip('+')) scanner.Skip('-');
      if (scanner.Digits().empty()) return {};
    }
    return scanner.matched() ? std::optional(number) : std::nullopt;
  }

  bool is_integer() const { return fraction.empty() && !has_exponent; }

  // The digits as one number, if there are few enough for a decimal.
  std::optional<Int128> Unscaled() const {
    if ((whole == "0" ? 0 : whole.size()) + fraction.size() > kMaxDecimalPrecision) return {};
    Int128 unscaled = 0;
    for (const char digit : whole) unscaled = (unscaled * 10) + (digit - '0');
    for (const char digit : fraction) unscaled = (unscaled * 10) + (digit - '0');
    return is_negative ? -unscaled : unscaled;
  }

  std::string_view text;
  bool is_negative = false;
  std::string_view whole;
  std::string_view fraction = {};
  bool has_exponent = false;
};

// As Java chooses: an integer, or a decimal with the scale that is written.
bool AppendAsWritten(const JsonNumber& number, VariantBuilder& builder) {
  const std::optional<Int128> unscaled = number.has_exponent ? std::nullopt : number.Unscaled();
  // Only a double has a negative zero.
  if (!unscaled || (*unscaled == 0 && number.is_negative)) return false;
  if (number.is_integer() && *unscaled == static_cast<int64_t>(*unscaled)) {
    builder.AppendInteger(static_cast<int64_t>(*unscaled));
  } else {
    builder.AppendDecimal(*unscaled, static_cast<int>(number.fraction.size()));
  }
  return true;
}

// A double keeps a number if it prints as the same digits again.
bool AppendAsDouble(const JsonNumber& number, VariantBuilder& builder) {
  constexpr size_t kMostDigitsOfDouble = 767;
  const std::optional<double> nearest = ParseNumber<double>(number.text);
  if (!nearest || (number.is_integer() && *nearest != 0)) return false;
  const std::string digits = SignificantDigits(number.text);
  const bool is_kept =
      digits == SignificantDigits(Format("{}", *nearest)) ||
      (digits.size() <= kMostDigitsOfDouble &&
       digits == SignificantDigits(Format("{:.{}e}", *nearest, digits.size() - 1)));
  if (is_kept) builder.AppendDouble(*nearest);
  return is_kept;
}

bool AppendAsRescaledDecimal(const JsonNumber& number, VariantBuilder& builder) {
  for (int scale = 0; scale <= kMaxDecimalPrecision; ++scale) {
    const std::optional<ScaledNumber> scaled = ScaleNumber(number.text, scale);
    if (!scaled || scaled->magnitude >= PowerOfTen(kMaxDecimalPrecision)) break;
    if (!scaled->is_exact) continue;
    builder.AppendDecimal(scaled->Signed(scaled->magnitude), scale);
    return true;
  }
  return false;
}

// The Take methods return false at the first fault, which is then in the builder.
class VariantJsonParser {
 public:
  VariantJsonParser(std::string_view json, VariantBuilder& builder)
      : size_(json.size()), rest_(json), builder_(&builder) {}

  void Parse() {
    if (TakeValue() && !AtEnd()) Expected("the end");
  }

 private:
  static bool IsSpace(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

  bool AtEnd() {
    while (!rest_.empty() && IsSpace(rest_[0])) rest_.remove_prefix(1);
    return rest_.empty();
  }

  bool Skip(char mark) {
    if (AtEnd() || rest_[0] != mark) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool Expected(std::string_view what) {
    builder_->Fail(Error(ErrorKind::kInvalidData, "not valid JSON: expected {} at byte {}, not {}",
                         what, size_ - rest_.size() + 1, rest_.empty() ? "the end" : Quote(rest_)));
    return false;
  }

  // The builder's limit on depth bounds the recursion.
  bool TakeValue() {
    if (Skip('{')) {
      builder_->StartObject();
      TakeMembers('}');
    } else if (Skip('[')) {
      builder_->StartArray();
      TakeMembers(']');
    } else if (!Skip('"')) {
      TakeWord();
    } else if (TakeString()) {
      builder_->AppendString(string_);
    }
    return builder_->status().ok();
  }

  void TakeMembers(char closer) {
    while (builder_->status().ok() && !Skip(closer)) {
      if ((closer == '}' && !TakeKey()) || !TakeValue()) return;
      if (!Skip(',') && !rest_.starts_with(closer)) Expected(Format("',' or '{}'", closer));
    }
    builder_->End();
  }

  bool TakeKey() {
    if (!Skip('"')) return Expected("a key in double quotes");
    if (!TakeString()) return false;
    builder_->Key(string_);
    return Skip(':') || Expected("':'");
  }

  // Takes what follows an opening quote, and leaves its text in `string_`.
  bool TakeString() {
    unescaped_.clear();
    while (true) {
      const auto* stop = std::ranges::find_if(rest_, [](char c) { return c == '"' || c == '\\'; });
      string_ = {rest_.begin(), stop};
      rest_.remove_prefix(string_.size());
      if (rest_.empty()) return Expected("a closing quote");
      if (rest_[0] == '"') break;
      unescaped_ += string_;
      if (!TakeEscape()) return false;
    }
    rest_.remove_prefix(1);
    if (!unescaped_.empty()) string_ = unescaped_.append(string_);
    return true;
  }

  bool TakeEscape() {
    const size_t known = std::string_view("\"\\/bfnrt").find(rest_.size() > 1 ? rest_[1] : 'u');
    if (known != std::string_view::npos) {
      unescaped_ += "\"\\/\b\f\n\r\t"[known];
      rest_.remove_prefix(2);
      return true;
    }
    const std::optional<char32_t> first = CodeUnitAt(0);
    if (!first) return Expected("one of JSON's escapes");
    char32_t code_point = *first;
    if (code_point >= 0xD800 && code_point < 0xE000) {
      const char32_t second = CodeUnitAt(kCodeUnitBytes).value_or(0);
      if (code_point >= 0xDC00 || second < 0xDC00 || second >= 0xE000)
        return Expected("both halves of a surrogate pair");
      code_point = 0x10000 + ((code_point - 0xD800) << 10) + (second - 0xDC00);
      rest_.remove_prefix(kCodeUnitBytes);
    }
    rest_.remove_prefix(kCodeUnitBytes);
    unescaped_ += EncodeUtf8({&code_point, 1});
    return true;
  }

  // Reads an escape such as \u00e9.
  std::optional<char32_t> CodeUnitAt(size_t offset) const {
    const std::string_view escape = rest_.substr(offset, kCodeUnitBytes);
    if (escape.size() < kCodeUnitBytes || !escape.starts_with("\\u")) return std::nullopt;
    uint16_t unit = 0;
    const char* end = escape.data() + escape.size();
    if (std::from_chars(&escape[2], end, unit, 16).ptr != end) return std::nullopt;
    return unit;
  }

  void TakeWord() {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const auto ends_word = [](char c) { return c == ',' || c == '}' || c == ']' || IsSpace(c); };
    const std::string_view word(rest_.begin(), std::ranges::find_if(rest_, ends_word));
    if (const std::optional<JsonNumber> number = JsonNumber::Parse(word)) {
      AppendNumber(*number);
    } else if (word == "null") {
      builder_->AppendNull();
    } else if (word == "true" || word == "false") {
      builder_->AppendBoolean(word == "true");
    } else if (word == "NaN") {
      builder_->AppendDouble(std::numeric_limits<double>::quiet_NaN());
    } else if (word == "Infinity" || word == "-Infinity") {
      builder_->AppendDouble(word == "Infinity" ? kInfinity : -kInfinity);
    } else {
      Expected("a value");
    }
    rest_.remove_prefix(word.size());
  }

  void AppendNumber(const JsonNumber& number) {
    // Far more than a double or a decimal can need. It bounds the work on one number.
    constexpr size_t kMaxNumberBytes = 1000;
    if (number.text.size() <= kMaxNumberBytes &&
        (AppendAsWritten(number, *builder_) || AppendAsDouble(number, *builder_) ||
         AppendAsRescaledDecimal(number, *builder_)))
      return;
    builder_->Fail(Error(ErrorKind::kInvalidData,
                         "neither a double nor a decimal of {} digits holds the number {} exactly",
                         kMaxDecimalPrecision, Quote(number.text)));
  }

  static constexpr size_t kCodeUnitBytes = 6;

  size_t size_;
  std::string_view rest_;
  VariantBuilder* builder_;
  std::string_view string_;
  std::string unescaped_;
};

}  // namespace

void AppendJsonToVariant(std::string_view json, VariantBuilder& builder) {
  if (IsUtf8(json)) {
    VariantJsonParser(json, builder).Parse();
  } else {
    builder.Fail(Error(ErrorKind::kInvalidData, "not valid JSON: it is not UTF-8"));
  }
}

}  // namespace headrace
