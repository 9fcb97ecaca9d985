#include "format/parquet/row_group_output.h"

#include <cassert>
#include <utility>

#include "base/error.h"
#include "format/gathering_stream.h"

namespace headrace {

Status EndedRowGroup::WriteTo(arrow::io::OutputStream& file) const {
  ARROW_ASSIGN_OR_RAISE(const int64_t position, file.Tell());
  GatheringStream sink(file, position);
  for (const std::string_view piece : pieces.span()) ARROW_RETURN_NOT_OK(sink.Write(piece));
  return sink.Close();
}

void RowGroupOutput::Start(EndedRowGroup row_group, int64_t size_bytes, OutputFile& file,
                           WorkerPool& pool) {
  assert(!is_busy());
  row_group_ = std::move(row_group);
  memory_bytes_ = size_bytes;
  loop_.emplace(pool, 1, [this, &file](size_t /*index*/) {
    const EndedRowGroup written = std::exchange(row_group_, {});
    return file.Append([&](const auto& stream) { return written.WriteTo(*stream); });
  });
}

Status RowGroupOutput::Wait() {
  if (!loop_) return Status::OK();
  ARROW_RETURN_NOT_OK(loop_->Wait());
  loop_.reset();
  memory_bytes_ = 0;
  return Status::OK();
}

}  // namespace headrace
