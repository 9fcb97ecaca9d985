#pragma once

#include <memory>
#include <vector>

#include "write/table_writer.h"

namespace headrace {

/// The one writer of a batch or, in a stream, one for each prepare. Each of those opens at its
/// first row, on the snapshot that is then the latest, so a stream takes turns with other writers.
class WriterSeries {
 public:
  static Result<std::unique_ptr<WriterSeries>> Open(TablePtr table, WriteRequest request);

  const WriteRequest& request() const { return request_; }
  Result<TableWriter*> Current();
  Result<NewChanges> Prepare();
  void Abort();

 private:
  TablePtr table_;
  WriteRequest request_;
  std::unique_ptr<TableWriter> writer_;
  std::vector<std::weak_ptr<const PreparedChange>> handed_over_;
  bool is_closed_ = false;
};

}  // namespace headrace
