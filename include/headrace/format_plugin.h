#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/error.h"

namespace headrace {

/// The library of a file format that Headrace does not link. Headrace still checks types, rolls
/// files, takes statistics, and makes files durable. Any thread may call, and several at once.
class FormatPlugin {
 public:
  virtual ~FormatPlugin() = default;

  /// Asked when a writer opens, and before a file is read. An error says what to install.
  virtual Status CheckAvailable() { return Status::OK(); }

  /// Writes all of `rows`, which have the table's Arrow schema, as one file at a local path.
  virtual Status WriteFile(std::shared_ptr<arrow::RecordBatchReader> rows,
                           const std::string& path) = 0;

  /// Streams at least those of `columns` that a local file has, in any order and Arrow layout.
  virtual Result<std::shared_ptr<arrow::RecordBatchReader>> ReadFile(
      const std::string& path, const std::vector<std::string>& columns) = 0;
};

/// Lets this process write and read the format "lance" or "vortex". It replaces an earlier plugin
/// of that name; null removes it.
Status RegisterFormatPlugin(std::string_view format, std::shared_ptr<FormatPlugin> plugin);

}  // namespace headrace
