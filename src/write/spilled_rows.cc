#include "write/spilled_rows.h"

#include <utility>

#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "base/memory.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// A map is two levels to Arrow.
constexpr int kMaxArrowDepth = 2 * (kMaxNestingDepth + 1);

}  // namespace

Result<std::optional<ScratchFile::Extent>> SpillBatch(ScratchFile& scratch,
                                                      const arrow::RecordBatch& rows) {
  auto options = arrow::ipc::IpcWriteOptions::Defaults();
  options.memory_pool = DataPool();
  options.max_recursion_depth = kMaxArrowDepth;
  ARROW_ASSIGN_OR_RAISE(const auto bytes, arrow::ipc::SerializeRecordBatch(rows, options));
  return scratch.Put(*bytes);
}

Result<BatchPtr> TakeSpilledBatch(ScratchFile& scratch, const ScratchFile::Extent& extent,
                                  const std::shared_ptr<arrow::Schema>& schema) {
  auto options = arrow::ipc::IpcReadOptions::Defaults();
  options.max_recursion_depth = kMaxArrowDepth;
  const arrow::ipc::DictionaryMemo no_dictionaries;
  ARROW_ASSIGN_OR_RAISE(const auto bytes, scratch.Take(extent));
  arrow::io::BufferReader reader(bytes);
  return arrow::ipc::ReadRecordBatch(schema, &no_dictionaries, options, &reader);
}

Result<bool> SpilledRows::Add(const arrow::RecordBatch& rows) {
  ARROW_ASSIGN_OR_RAISE(const auto extent, SpillBatch(*scratch_, rows));
  if (!extent) return false;
  extents_.push_back(*extent);
  size_bytes_ += extent->size_bytes;
  return true;
}

Result<BatchPtr> SpilledRows::TakeWith(BatchPtr newer) {
  if (empty()) return newer;
  arrow::RecordBatchVector batches;
  size_bytes_ = 0;
  for (const ScratchFile::Extent& extent : std::exchange(extents_, {})) {
    ARROW_ASSIGN_OR_RAISE(batches.emplace_back(),
                          TakeSpilledBatch(*scratch_, extent, newer->schema()));
  }
  if (newer->num_rows() > 0) batches.push_back(std::move(newer));
  return arrow::ConcatenateRecordBatches(batches, DataPool());
}

}  // namespace headrace
