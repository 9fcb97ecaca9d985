#include "maintenance/rewrite/cut_rows.h"

#include <vector>

#include "maintenance/rewrite/blob_rewrite.h"
#include "maintenance/rewrite/column_rewrite.h"

namespace headrace {
namespace {

std::vector<Run> RunsBetween(const Bitmap& deleted, Run rows) {
  std::vector<Run> runs;
  const PodVector<uint32_t> gaps = deleted.Between(rows.begin, rows.end);
  for (const int64_t gap : gaps.span()) {
    if (rows.begin < gap) runs.push_back({rows.begin, gap});
    rows.begin = gap + 1;
  }
  if (rows.begin < rows.end) runs.push_back(rows);
  return runs;
}

Status CutColumns(FileOutput& output, const StoredGroup& stored, const Bitmap& deleted) {
  ARROW_ASSIGN_OR_RAISE(const auto rewrite, ColumnRewrite::Open(output, {&stored, 1}));
  for (const ManifestEntry* entry : rewrite->old_files()) output.Remove(entry->file);
  RowCursor cursor = rewrite->CursorOf(stored.group);
  for (const Run run : RunsBetween(deleted, {0, stored.group.row_count})) {
    rewrite->Begin();
    ARROW_RETURN_NOT_OK(cursor.ForEachBatch(
        run, [&](const BatchPtr& rows, int64_t /*first*/) { return rewrite->Write(rows); }));
    ARROW_RETURN_NOT_OK(rewrite->End(stored.group.first_row_id.value() + run.begin));
  }
  return Status::OK();
}

Status CutBlobFile(FileOutput& output, const StoredGroup& alone, const Bitmap& deleted) {
  const FileGroup::File& file = alone.group.files[0];
  if (deleted.Between(file.rows.begin, file.rows.end).empty()) {
    output.Keep(alone.entries[0]->file);
    return Status::OK();
  }
  output.Remove(alone.entries[0]->file);
  const std::optional<int> column = ColumnOfBlobFile(output.context().table(), file);
  if (!column) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto rewrite,
                        BlobRewrite::Open(output, alone, *column, /*is_partial=*/true));
  for (const Run run : RunsBetween(deleted, file.rows))
    ARROW_RETURN_NOT_OK(rewrite->Copy(run, deleted));
  return Status::OK();
}

}  // namespace

Status CutRows(FileOutput& output, const StoredGroup& stored, const Bitmap& deleted) {
  ARROW_RETURN_NOT_OK(CutColumns(output, stored, deleted));
  for (size_t i = 0; i < stored.entries.size(); ++i) {
    if (stored.group.files[i].role == FileRole::kBlob)
      ARROW_RETURN_NOT_OK(CutBlobFile(output, stored.Only(i), deleted));
  }
  return Status::OK();
}

}  // namespace headrace
