// The public VariantEncoder. It checks what VariantBuilder trusts its callers with.

#include <optional>
#include <variant>

#include "base/error.h"
#include "base/text.h"
#include "columns/variant_builder.h"
#include "columns/variant_encoding.h"
#include "columns/variant_json.h"
#include "headrace/variant.h"
#include "types/decimals.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

bool RequireUtf8(std::string_view text, VariantBuilder& builder) {
  if (IsUtf8(text)) return true;
  builder.Fail(Error(ErrorKind::kInvalidData, "{} is not UTF-8", Quote(text)));
  return false;
}

struct VariantOfValue {
  void operator()(std::monostate /*null*/) const { builder->AppendNull(); }
  void operator()(bool value) const { builder->AppendBoolean(value); }
  void operator()(int64_t value) const { builder->AppendInteger(value); }
  void operator()(double value) const { builder->AppendDouble(value); }
  void operator()(const Bytes& value) const { builder->AppendBinary(value.data); }
  void operator()(const std::string& value) const { encoder->AppendString(value); }

  void operator()(const Decimal& value) const {
    const std::optional<Int128> whole = value.scale < 0 ? Rescaled(value, 0) : std::nullopt;
    builder->AppendDecimal(whole.value_or(ToInt128(value.unscaled)), whole ? 0 : value.scale);
  }

  void operator()(const Date& value) const {
    builder->AppendInteger(VariantType::kDate, value.days_since_epoch);
  }

  void operator()(const Time& value) const { Refuse(value, "a time of day"); }

  void operator()(const Timestamp& value) const {
    const Result<int64_t> micros = TicksOf(NanosSinceEpoch(value), 1'000'000);
    if (!micros.ok() || value.nanos_of_milli % 1000 != 0) {
      Refuse(value, micros.ok() ? "nanoseconds" : "a year so far away");
    } else {
      builder->AppendInteger(value.zoned ? VariantType::kTimestamp : VariantType::kTimestampNtz,
                             *micros);
    }
  }

  void operator()(const List& values) const {
    builder->StartArray();
    for (const Value& value : values) encoder->Append(value);
    builder->End();
  }

  void operator()(const Entries& entries) const {
    builder->StartObject();
    for (size_t i = 0; i < entries.keys.size(); ++i) {
      const auto* key = std::get_if<std::string>(&entries.keys[i]);
      if (key == nullptr || entries.keys.size() != entries.values.size()) {
        builder->Fail(Error(ErrorKind::kInvalidData, "an object needs a string for each key"));
        return;
      }
      encoder->Key(*key);
      encoder->Append(entries.values[i]);
    }
    builder->End();
  }

  void Refuse(const Value& value, std::string_view what) const {
    builder->Fail(Error(ErrorKind::kInvalidData,
                        "Java cannot read a VARIANT with {}, so give {} as a string", what,
                        value.ToString()));
  }

  VariantEncoder* encoder;
  VariantBuilder* builder;
};

}  // namespace

VariantEncoder::VariantEncoder() : builder_(std::make_unique<VariantBuilder>(kMaxEncodedValues)) {}
VariantEncoder::~VariantEncoder() = default;

VariantBuilder& VariantEncoder::builder() {
  if (is_finished_) builder_->Reset();
  is_finished_ = false;
  return *builder_;
}

bool VariantEncoder::has_fault() const { return !is_finished_ && !builder_->status().ok(); }

void VariantEncoder::Append(const Value& value) {
  if (!has_fault())
    std::visit(VariantOfValue{this, &builder()}, static_cast<const Value::variant&>(value));
}

void VariantEncoder::AppendString(std::string_view text) {
  if (RequireUtf8(text, builder())) builder().AppendString(text);
}

void VariantEncoder::AppendUuid(std::string_view big_endian_bytes) {
  if (big_endian_bytes.size() != 16)
    builder().Fail(Error(ErrorKind::kInvalidData, "a UUID has 16 bytes"));
  builder().AppendUuid(big_endian_bytes);
}

void VariantEncoder::AppendJson(std::string_view json) { AppendJsonToVariant(json, builder()); }

void VariantEncoder::AppendEncoded(const EncodedVariant& variant) {
  builder().Fail(variant.Check());
  if (has_fault()) return;
  const VariantMetadata metadata(variant.metadata);
  builder().Append({variant.value, metadata});
}

void VariantEncoder::StartObject() { builder().StartObject(); }
void VariantEncoder::StartArray() { builder().StartArray(); }

void VariantEncoder::Key(std::string_view key) {
  if (RequireUtf8(key, builder())) builder().Key(key);
}

void VariantEncoder::End() { builder().End(); }

Result<EncodedVariant> VariantEncoder::Finish() {
  const Result<std::string_view> value = builder().FinishValue();
  is_finished_ = true;
  ARROW_RETURN_NOT_OK(value);
  return EncodedVariant{*value, builder_->FinishMetadata()};
}

}  // namespace headrace
