#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "columns/variant_dictionary.h"
#include "columns/variant_view.h"
#include "headrace/error.h"

namespace headrace {

/// Encodes one variant at a time, from its values in the order in which JSON would have them:
///
///   builder.Reset();
///   builder.StartObject();
///   builder.Key("a");
///   builder.AppendInteger(1);
///   builder.End();
///   ARROW_ASSIGN_OR_RAISE(const std::string_view value, builder.FinishValue());
///
/// Fields may come in any order. The first fault is kept, later calls do nothing, and FinishValue
/// returns it: a key twice in one object, a decimal of too many digits, or a variant past the
/// limits in variant_encoding.h. Strings and keys must be UTF-8, which is not checked here.
class VariantBuilder {
 public:
  /// More than `max_values` scalars, objects and arrays in one value are a fault.
  explicit VariantBuilder(size_t max_values = std::numeric_limits<size_t>::max())
      : max_values_(max_values) {}

  /// Starts a variant that has no keys yet. Memory is kept, so one builder should serve many rows.
  void Reset();
  /// Starts a variant in which the keys of `metadata` have their ids. Other keys are added after.
  void Reset(const VariantMetadata& metadata);
  /// Starts another value with the same dictionary, as the parts of a shredded variant have.
  void ResetValue();

  void AppendNull();
  void AppendBoolean(bool value);
  /// As the narrowest integer type that holds it.
  void AppendInteger(int64_t value);
  /// As exactly that type: an integer, date, time or timestamp, which must hold `value`.
  void AppendInteger(VariantType type, int64_t value);
  void AppendFloat(float value);
  void AppendDouble(double value);
  /// unscaled / 10^scale, as the narrowest decimal type that Java reads it from.
  void AppendDecimal(Int128 unscaled, int scale);
  void AppendString(std::string_view text);
  void AppendBinary(std::string_view bytes);
  /// Takes 16 big-endian bytes.
  void AppendUuid(std::string_view bytes);

  /// Copies an encoded value whose key ids, if it has any, are those of this dictionary. Its depth
  /// is not counted.
  void AppendRaw(std::string_view value);
  /// Copies a value of another dictionary.
  void Append(const VariantView& value);

  void StartObject() { Start(/*is_object=*/true); }
  void StartArray() { Start(/*is_object=*/false); }
  /// One of these comes before each value of an object.
  void Key(std::string_view key);
  void KeyId(size_t id) { next_key_id_ = static_cast<uint32_t>(id); }
  /// Ends the innermost object or array.
  void End();

  /// Keeps a fault of the caller's as if it were the builder's own. OK changes nothing.
  void Fail(const Status& fault) {
    if (status_.ok()) status_ = fault;
  }
  /// Lets a caller stop early.
  const Status& status() const { return status_; }

  /// Fails unless there is one whole value. The bytes are valid until the next reset.
  Result<std::string_view> FinishValue();
  /// Requires that FinishValue succeeded. The bytes are valid until this is called again.
  std::string_view FinishMetadata();

 private:
  struct Member {
    uint32_t key_id;
    uint32_t offset;
  };
  // The header of an object or array is known only at its end. Headers are kept apart and put in
  // their places at the finish, so that no byte moves once for each level around it.
  struct Header {
    uint32_t place_in_scalars;
    uint32_t start_in_headers;
    uint32_t size_bytes;
  };
  struct OpenContainer {
    bool is_object;
    size_t header_index;
    size_t first_member;
    size_t start;
  };

  size_t size_bytes() const { return scalars_.size() + header_bytes_.size(); }
  bool BeginValue(size_t value_bytes);
  void AppendPrimitive(VariantType type, std::string_view fixed, std::string_view rest = {});
  void Start(bool is_object);
  void SortFields(size_t first_member);

  size_t max_values_;
  size_t value_count_ = 0;
  Status status_;
  VariantDictionary dictionary_;
  std::optional<uint32_t> next_key_id_;
  std::string scalars_;
  std::string header_bytes_;
  std::vector<Header> headers_;  // In the order of their starts.
  std::vector<OpenContainer> open_;
  std::vector<Member> members_;  // Of the open containers.
  std::string value_;
  std::string metadata_;
};

}  // namespace headrace
