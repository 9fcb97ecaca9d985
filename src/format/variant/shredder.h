#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/type_fwd.h>

#include "columns/layouts.h"
#include "columns/variant_builder.h"
#include "headrace/types.h"

namespace headrace {

/// Deals the variants of one column out to the columns of ShreddedVariantType. A typed column gets
/// only a value that it gives back as it was: an integer stays an integer, and a decimal keeps its
/// scale. After a failure the shredder is fit only to be dropped.
class VariantShredder {
 public:
  /// The arrays in one variant may take this much in typed columns. Each element has a place in
  /// every column of its shape, so a small variant could fill any memory. An array that would pass
  /// the limit stays in binary.
  static constexpr int64_t kMaxElementBytes = int64_t{64} << 20;

  static Result<std::unique_ptr<VariantShredder>> Make(const DataType& shape);
  ~VariantShredder();

  /// Bytes that are no valid variant, which another writer's file may hold, are stored whole.
  Status Append(std::string_view value, std::string_view metadata);
  Status AppendNull();

  /// About how much memory the rows so far take.
  int64_t size_bytes() const { return size_bytes_; }

  /// Returns the rows so far, and starts afresh.
  Result<ArrayPtr> Finish();

 private:
  struct Node;

  explicit VariantShredder(DataType shape);
  Status Shred(Node& node, const VariantView& value);
  Status ShredObject(Node& node, const VariantMembers& fields);
  Status ShredArray(Node& node, const VariantMembers& elements);

  DataType shape_;
  std::unique_ptr<arrow::ArrayBuilder> columns_;
  std::unique_ptr<Node> root_;
  VariantBuilder leftover_;
  std::string metadata_of_leftover_;
  int64_t size_bytes_ = 0;
  int64_t element_bytes_ = 0;  // Of the current variant.
};

}  // namespace headrace
