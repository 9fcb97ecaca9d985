// The part of Avro's type system that manifests use.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/types.h"

namespace headrace {

struct AvroType {
  enum class Kind : uint8_t { kInt, kLong, kString, kBytes, kArray, kRecord };

  Kind kind = Kind::kRecord;
  /// Set if the type is in a union with null: the position of null there.
  std::optional<int> null_branch;
  std::string field_name;  ///< In its record.
  std::vector<AvroType> children;

  /// Logical types are dropped: a timestamp reads as its number.
  static Result<AvroType> Parse(std::string_view json);

  std::shared_ptr<arrow::DataType> ToArrow() const;
};

/// The schema that Java Paimon gives a record of these fields.
Result<std::string> AvroSchemaJson(const std::vector<DataField>& fields);

}  // namespace headrace
