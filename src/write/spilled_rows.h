#pragma once

#include <cstdint>
#include <vector>

#include "columns/conform.h"
#include "io/local/scratch_file.h"

namespace headrace {

/// Puts a batch in the scratch file. Returns nothing if there is no room.
Result<std::optional<ScratchFile::Extent>> SpillBatch(ScratchFile& scratch,
                                                      const arrow::RecordBatch& rows);

/// Reads a batch back, and gives its space back.
Result<BatchPtr> TakeSpilledBatch(ScratchFile& scratch, const ScratchFile::Extent& extent,
                                  const std::shared_ptr<arrow::Schema>& schema);

/// Rows of one bucket that wait on disk until there are enough of them to be worth a row group.
class SpilledRows {
 public:
  /// `scratch` must outlive this.
  explicit SpilledRows(ScratchFile& scratch) : scratch_(&scratch) {}

  bool empty() const { return extents_.empty(); }
  int64_t size_bytes() const { return size_bytes_; }

  /// Returns false, having taken nothing, if there is no room.
  Result<bool> Add(const arrow::RecordBatch& rows);

  /// Removes all of the rows, and returns them with `newer` at their end.
  Result<BatchPtr> TakeWith(BatchPtr newer);

 private:
  ScratchFile* scratch_;
  std::vector<ScratchFile::Extent> extents_;
  int64_t size_bytes_ = 0;
};

}  // namespace headrace
