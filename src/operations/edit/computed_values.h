#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "headrace/row_edit.h"
#include "operations/edit/edit_context.h"
#include "operations/edit/row_fates.h"
#include "read/blob_resolver.h"

namespace headrace {

/// Shows rows to the caller's function, and checks the new values that it returns.
class ComputedValues {
 public:
  /// The arguments must outlive the result.
  static Result<std::unique_ptr<ComputedValues>> Bind(const EditContext& context,
                                                      const ComputedColumns& computed);

  const std::vector<int>& read_columns() const { return read_columns_; }
  const std::vector<int>& set_columns() const { return set_columns_; }

  /// The values of set_columns() for the first of those rows, and as many more as suit one call.
  Result<BatchPtr> ComputeSome(const ScannedRows& scanned, std::span<const int64_t> positions);

 private:
  const EditContext* context_ = nullptr;
  const ComputedColumns* computed_ = nullptr;
  std::vector<int> read_columns_;
  std::vector<int> set_columns_;
  std::vector<DataField> read_fields_;
  std::vector<DataField> set_fields_;
  BlobResolver blobs_;
  int64_t row_count_ = 0;  // The rows so far, by which messages number them.
};

}  // namespace headrace
