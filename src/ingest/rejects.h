#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <arrow/io/type_fwd.h>

#include "headrace/error.h"

namespace headrace {

/// A CSV file of the rows that a load left out: `file`, `line`, `reason` and `record`.
class Rejects {
 public:
  /// Null if there is no path. A file that is there is replaced, unless the load `appends` to it.
  static Result<std::unique_ptr<Rejects>> Create(const std::optional<std::string>& path,
                                                 bool appends = false);

  /// Refuses a `path` that is another name of the file `input`, which is "-" for standard input.
  static Status CheckSpares(const std::optional<std::string>& path, const std::string& input);

  /// Until Open, the file is left alone, and a limited number of rejects are held in memory.
  explicit Rejects(std::string path) : path_(std::move(path)) {}

  Status Open(bool appends = false);

  Status Add(std::string_view file, int64_t line, std::string_view reason, std::string_view record);

  /// Call it before each commit, after which this file may be the only copy of the rejected rows.
  Status Sync();

  /// How many were added since this was last asked.
  int64_t TakeCount() { return std::exchange(count_, 0); }

 private:
  Status Flush();

  std::string path_;
  std::shared_ptr<arrow::io::FileOutputStream> file_;
  std::string waiting_;
  int64_t count_ = 0;
};

}  // namespace headrace
