#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <arrow/io/type_fwd.h>

#include "base/background_loop.h"
#include "base/piece_store.h"
#include "base/pod_vector.h"
#include "format/output_file.h"

namespace headrace {

/// A row group that has ended, with the memory that its pieces lie in.
struct EndedRowGroup {
  Status WriteTo(arrow::io::OutputStream& file) const;

  PodVector<std::string_view> pieces;
  PieceStore store;
  ByteVector bloom_filters;
};

/// Writes a row group to its file in the background, so that the next need not wait for storage.
class RowGroupOutput {
 public:
  /// It must not be busy. Nothing else may use `file` until Wait has returned.
  void Start(EndedRowGroup row_group, int64_t size_bytes, OutputFile& file, WorkerPool& pool);

  /// Does nothing if no row group is on its way. A failure is returned by every later call too.
  Status Wait();

  /// This and the next do not change until Wait, so that nothing depends on how fast storage is.
  bool is_busy() const { return loop_.has_value(); }
  int64_t memory_bytes() const { return memory_bytes_; }

 private:
  EndedRowGroup row_group_;
  int64_t memory_bytes_ = 0;
  std::optional<BackgroundLoop> loop_;  // It is declared last, since it uses the row group.
};

}  // namespace headrace
