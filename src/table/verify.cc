// Table::Verify.

#include <algorithm>

#include <arrow/io/interfaces.h>

#include "base/error.h"
#include "format/blob/reader.h"
#include "format/blob/record.h"
#include "format/file_format.h"
#include "format/video/reader.h"
#include "headrace/table.h"
#include "metadata/file_inventory.h"
#include "types/placement.h"

namespace headrace {
namespace {

Result<int64_t> CountBlobs(Storage& storage, const std::string& path, const DataType& type,
                           const InterruptCheck& interrupt_check) {
  ARROW_ASSIGN_OR_RAISE(const auto file, storage.Open(path));
  const bool is_video = path.ends_with(".video");
  ARROW_ASSIGN_OR_RAISE(const auto rows, is_video
                                             ? OpenVideoFile(*file, path)
                                             : OpenBlobFile(file, path, type, BlobForm::kContent));
  for (int64_t row = 0; row < rows->row_count() && !is_video; ++row) {
    if (rows->IsUnchanged(row)) continue;
    ARROW_ASSIGN_OR_RAISE(const Value value, rows->Read(row));
    const auto* descriptor = std::get_if<Bytes>(&value);
    if (descriptor == nullptr) continue;
    ARROW_ASSIGN_OR_RAISE(const BlobDescriptor blob, BlobDescriptor::Parse(descriptor->data));
    ARROW_RETURN_NOT_OK(Annotate(StreamBlobPayload(*file, {blob.offset, blob.length},
                                                   [&](auto) { return Poll(interrupt_check); }),
                                 Format("row {}", row)));
  }
  return rows->row_count();
}

// Every column is decoded, which also checks the checksums that the format has.
Result<int64_t> CountRows(const std::string& path, const FileInventory::Content& content,
                          const InterruptCheck& interrupt_check) {
  const TableContext& table = *content.branch;
  ARROW_ASSIGN_OR_RAISE(const TableSchema schema, table.schemas().Read(content.schema_id));
  const bool is_blob_file = RoleOfFile(path) == FileRole::kBlob;
  ReadRequest request{{}, table.schema.options};
  for (const DataField& field : schema.fields) {
    const auto& listed = content.write_columns;
    if ((listed && std::ranges::count(*listed, field.name) == 0) ||
        IsInBlobSidecar(PlacementOf(field, schema.options)) != is_blob_file)
      continue;
    if (is_blob_file)
      return Annotate(CountBlobs(table.storage(), path, field.type, interrupt_check), path);
    request.columns.push_back(AsStoredInline(field));
  }
  ARROW_ASSIGN_OR_RAISE(const FileRows rows, OpenDataFile(table.storage(), path, request));
  int64_t row_count = 0;
  for (const auto& batch : *rows) {
    ARROW_RETURN_NOT_OK(Blame(batch.status(), ErrorKind::kCorruptTable, path));
    ARROW_RETURN_NOT_OK(Poll(interrupt_check));
    row_count += (*batch)->num_rows();
  }
  return row_count;
}

Status Check(Storage& storage, const std::string& location, const FileInventory::File& file,
             const InterruptCheck& interrupt_check) {
  ARROW_RETURN_NOT_OK(Poll(interrupt_check));
  ARROW_ASSIGN_OR_RAISE(const std::string path, ResolvePath(location));
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> size_bytes, storage.FileSize(path));
  if (!size_bytes) return Error(ErrorKind::kCorruptTable, "{}: it is missing", path);
  if (file.size_bytes && file.size_bytes != size_bytes) {
    return Error(ErrorKind::kCorruptTable, "{}: it has {} bytes instead of {}", path, *size_bytes,
                 *file.size_bytes);
  }
  if (!file.content) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const int64_t row_count, CountRows(path, *file.content, interrupt_check));
  if (row_count == file.content->row_count) return Status::OK();
  return Error(ErrorKind::kCorruptTable, "{}: it has {} rows instead of {}", path, row_count,
               file.content->row_count);
}

}  // namespace

Result<VerifyReport> Table::Verify(const InterruptCheck& interrupt_check) const {
  FileInventory inventory(context_, interrupt_check);
  ARROW_RETURN_NOT_OK(CatchExceptions([&] { return inventory.AddEverything(); }));
  std::vector<const std::pair<const std::string, FileInventory::File>*> files;
  files.reserve(inventory.files().size());
  for (const auto& file : inventory.files()) files.push_back(&file);

  std::vector<Status> faults(files.size());
  WorkerPool& pool = *context_->environment.pool;
  const InterruptCheck check = pool.ForCallersThread(interrupt_check);
  ARROW_RETURN_NOT_OK(pool.ParallelFor(files.size(), [&](size_t i) {
    faults[i] = CatchExceptions(
        [&] { return Check(context_->storage(), files[i]->first, files[i]->second, check); });
    return faults[i].IsCancelled() ? faults[i] : Status::OK();
  }));
  faults.insert(faults.begin(), inventory.faults().begin(), inventory.faults().end());

  VerifyReport report = {std::ssize(files), {}};
  for (const Status& fault : faults) {
    if (!fault.ok()) report.problems.push_back(fault.message());
  }
  return report;
}

}  // namespace headrace
