// Maps the records of manifests and manifest lists to and from the columns that files hold.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <arrow/type_fwd.h>

#include "columns/array_values.h"
#include "metadata/manifest.h"

namespace headrace {

/// `Record` is ManifestEntry, ManifestFileMeta or IndexEntry.
template <typename Record>
struct RecordColumns {
  /// Java's columns, in Java's order.
  static const std::vector<DataField>& Fields();

  static Result<std::shared_ptr<arrow::RecordBatch>> Write(std::span<const Record> records);

  /// Matches columns by name. Those that an older writer lacked read as absent.
  static Status Read(const arrow::StructArray& records, Run rows, std::vector<Record>& out);
};

}  // namespace headrace
