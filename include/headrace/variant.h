// The values of a VARIANT column, as docs/variants.md describes them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "headrace/error.h"
#include "headrace/value.h"

namespace headrace {

class VariantBuilder;

/// Is told the parts of a variant in the order in which JSON has them.
class VariantVisitor {
 public:
  virtual ~VariantVisitor() = default;

  /// Any scalar but the three below.
  virtual void OnScalar(const Value& value) = 0;
  virtual void OnString(std::string_view text) = 0;
  virtual void OnFloat(float value) = 0;
  virtual void OnUuid(std::string_view big_endian_bytes) = 0;

  virtual void OnObject() = 0;
  virtual void OnArray() = 0;
  /// Comes before each value of an object. Within one variant, an `id` always has the same key.
  virtual void OnKey(size_t id, std::string_view key) = 0;
  /// Ends the innermost object or array.
  virtual void OnEnd() = 0;
};

/// A view of the two fields of a VARIANT. The methods fail with kInvalidData, and visit nothing,
/// unless the bytes are a variant.
struct EncodedVariant {
  Status Check() const;
  Status Visit(VariantVisitor& visitor) const;
  /// Fails with kUnsupported if the text would be larger than 256 MiB.
  Result<std::string> ToJson() const;

  std::string_view value;
  std::string_view metadata;
};

/// Makes variants that Java can read, one after another. Give it one value, which may be an object
/// or array with all its members, and then call Finish. After a fault, calls do nothing until
/// Finish has returned it.
class VariantEncoder {
 public:
  VariantEncoder();
  ~VariantEncoder();

  /// A string stays a string, and Entries are an object. A Time, and a Timestamp that is finer
  /// than microseconds, are faults.
  void Append(const Value& value);
  void AppendString(std::string_view text);
  void AppendUuid(std::string_view big_endian_bytes);
  void AppendJson(std::string_view json);
  void AppendEncoded(const EncodedVariant& variant);

  void StartObject();
  void StartArray();
  /// Must come before each value of an object.
  void Key(std::string_view key);
  /// Ends the innermost object or array.
  void End();

  /// Lets a caller stop early, as one must whose objects may hold themselves.
  bool has_fault() const;

  /// The result is valid until the next call of any method.
  Result<EncodedVariant> Finish();

 private:
  VariantBuilder& builder();

  std::unique_ptr<VariantBuilder> builder_;
  bool is_finished_ = false;
};

}  // namespace headrace
