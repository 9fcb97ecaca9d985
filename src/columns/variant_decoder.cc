// The public EncodedVariant: a variant's parts for a visitor, and as JSON.

#include <absl/strings/escaping.h>

#include <cmath>
#include <string>
#include <variant>

#include "base/error.h"
#include "columns/uuid_text.h"
#include "columns/variant_encoding.h"
#include "columns/variant_view.h"
#include "headrace/variant.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// A small variant can name one long key many times, so its size does not bound that of its text.
constexpr size_t kMaxVariantJsonBytes = size_t{256} << 20;

Value ScalarOfVariant(const VariantView& view) {
  const VariantType type = view.type();
  if (IsInteger(type)) return view.integer();
  if (IsDecimal(type)) return Decimal{ToDecimal128(view.unscaled()), view.scale()};
  switch (type) {
    case VariantType::kBoolean:
      return view.boolean();
    case VariantType::kDouble:
      return view.float64();
    case VariantType::kBinary:
      return Bytes{std::string(view.bytes())};
    case VariantType::kDate:
      return Date{static_cast<int32_t>(view.integer())};
    case VariantType::kTime:
      return Time{view.integer() * 1000};
    case VariantType::kTimestamp:
    case VariantType::kTimestampNtz:
      return TimestampFromTicks(view.integer(), 1'000'000, type == VariantType::kTimestamp);
    case VariantType::kTimestampNanos:
    case VariantType::kTimestampNtzNanos:
      return TimestampFromTicks(view.integer(), 1'000'000'000,
                                type == VariantType::kTimestampNanos);
    default:
      return {};
  }
}

void VisitVariant(const VariantView& view, VariantVisitor& visitor) {
  const VariantType type = view.type();
  if (type == VariantType::kObject || type == VariantType::kArray) {
    const bool is_object = type == VariantType::kObject;
    is_object ? visitor.OnObject() : visitor.OnArray();
    const VariantMembers members = view.members();
    for (size_t i = 0; i < members.size(); ++i) {
      if (is_object) visitor.OnKey(members.key_id(i), members.key(i));
      VisitVariant(members.value(i), visitor);
    }
    visitor.OnEnd();
  } else if (type == VariantType::kString) {
    visitor.OnString(view.bytes());
  } else if (type == VariantType::kFloat) {
    visitor.OnFloat(view.float32());
  } else if (type == VariantType::kUuid) {
    visitor.OnUuid(view.bytes());
  } else {
    visitor.OnScalar(ScalarOfVariant(view));
  }
}

class VariantJsonPrinter final : public VariantVisitor {
 public:
  void OnScalar(const Value& value) override {
    if (const auto* number = std::get_if<double>(&value)) {
      PrintFloating(*number);
    } else if (const auto* bytes = std::get_if<Bytes>(&value)) {
      OnString(absl::Base64Escape({bytes->data.data(), bytes->data.size()}));
    } else if (std::holds_alternative<Date>(value) || std::holds_alternative<Time>(value) ||
               std::holds_alternative<Timestamp>(value)) {
      OnString(value.ToString());
    } else {
      PrintItem(value.ToString());
    }
  }

  void OnString(std::string_view text) override {
    PrintItem("\"");
    size_t printed = 0;
    for (size_t i = 0; i < text.size() && !is_too_large_; ++i) {
      const char c = text[i];
      if (c != '"' && c != '\\' && static_cast<uint8_t>(c) >= ' ') continue;
      Print(text.substr(printed, i - printed));
      Print(EscapeOf(c));
      printed = i + 1;
    }
    Print(text.substr(printed));
    Print("\"");
  }

  void OnFloat(float value) override { PrintFloating(value); }

  void OnUuid(std::string_view big_endian_bytes) override { OnString(UuidText(big_endian_bytes)); }

  void OnObject() override { Open("{", '}'); }
  void OnArray() override { Open("[", ']'); }

  void OnKey(size_t /*id*/, std::string_view key) override {
    OnString(key);
    Print(":");
    needs_comma_ = false;
  }

  void OnEnd() override {
    Print({&closers_.back(), 1});
    closers_.pop_back();
    needs_comma_ = true;
  }

  Result<std::string> Finish() {
    if (!is_too_large_) return std::move(json_);
    return Error(ErrorKind::kUnsupported, "a VARIANT takes more than {} MiB as JSON",
                 kMaxVariantJsonBytes >> 20);
  }

 private:
  static std::string EscapeOf(char c) {
    const size_t known = std::string_view("\"\\\n\r\t").find(c);
    if (known == std::string_view::npos) return Format("\\u{:04x}", static_cast<int>(c));
    return {'\\', "\"\\nrt"[known]};
  }

  void Print(std::string_view text) {
    is_too_large_ |= json_.size() + text.size() > kMaxVariantJsonBytes;
    if (!is_too_large_) json_ += text;
  }

  void PrintItem(std::string_view text) {
    if (needs_comma_) Print(",");
    Print(text);
    needs_comma_ = true;
  }

  void Open(std::string_view opener, char closer) {
    PrintItem(opener);
    closers_ += closer;
    needs_comma_ = false;
  }

  // JSON has no number that is not finite, so those are strings, as Java spells them.
  template <typename Floating>
  void PrintFloating(Floating number) {
    if (std::isnan(number)) {
      OnString("NaN");
    } else if (std::isinf(number)) {
      OnString(number < 0 ? "-Infinity" : "Infinity");
    } else {
      const std::string text = Format("{}", number);
      PrintItem(text);
      if (text.find_first_of(".e") == std::string::npos) Print(".0");
    }
  }

  std::string json_;
  std::string closers_;
  bool needs_comma_ = false;
  bool is_too_large_ = false;
};

}  // namespace

Status EncodedVariant::Check() const { return CheckVariant(value, metadata); }

Status EncodedVariant::Visit(VariantVisitor& visitor) const {
  ARROW_RETURN_NOT_OK(Check());
  const VariantMetadata keys(metadata);
  VisitVariant({value, keys}, visitor);
  return Status::OK();
}

Result<std::string> EncodedVariant::ToJson() const {
  VariantJsonPrinter printer;
  ARROW_RETURN_NOT_OK(Visit(printer));
  return printer.Finish();
}

}  // namespace headrace
