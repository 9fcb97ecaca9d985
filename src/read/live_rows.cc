#include "read/live_rows.h"

#include <utility>

#include <arrow/array.h>

#include "columns/column_buffer.h"
#include "index/deletion_file.h"
#include "read/group_scan.h"

namespace headrace {
namespace {

class LiveRowScan final : public ColumnSource {
 public:
  LiveRowScan(std::unique_ptr<FileSource> all, Bitmap deleted)
      : all_(std::move(all)), deleted_(std::move(deleted)) {}

  Result<BatchPtr> Next() override {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, all_->Next());
    return rows ? WithoutRows(rows, all_->position() - rows->num_rows(), deleted_) : nullptr;
  }

 private:
  std::unique_ptr<FileSource> all_;
  Bitmap deleted_;
};

}  // namespace

Result<Bitmap> DeletedRowsOf(const TableContext& table, const FileGroup& group) {
  const FileGroup::File* anchor = group.Anchor();
  if (anchor == nullptr || !anchor->deletions) return Bitmap();
  return ReadDeletionVector(table, *anchor->deletions, group.row_count);
}

BatchPtr WithoutRows(const BatchPtr& rows, int64_t first, const Bitmap& deleted) {
  const PodVector<uint32_t> gaps = deleted.Between(first, first + rows->num_rows());
  if (gaps.empty()) return rows;
  const int64_t row_count = rows->num_rows() - std::ssize(gaps);
  arrow::ArrayDataVector columns = rows->column_data();
  for (auto& column : columns) {
    if (column->type->id() == arrow::Type::NA) {
      column = column->Slice(0, row_count);
      continue;
    }
    const auto kept = ColumnBuffer::Make(column->type);
    int64_t begin = 0;
    for (size_t i = 0; i <= gaps.size(); ++i) {
      const int64_t end = i < gaps.size() ? gaps[i] - first : rows->num_rows();
      if (begin < end) kept->Append(*column, {begin, end - begin});
      begin = end + 1;
    }
    column = kept->Finish();
  }
  return arrow::RecordBatch::Make(rows->schema(), row_count, std::move(columns));
}

Result<std::unique_ptr<ColumnSource>> ScanLiveRows(const ScanContext& context,
                                                   const FileGroup& group,
                                                   const std::vector<int>& columns,
                                                   const Filter* filter) {
  ARROW_ASSIGN_OR_RAISE(Bitmap deleted, DeletedRowsOf(*context.view->table, group));
  ARROW_ASSIGN_OR_RAISE(auto all, ScanGroup(context, group, columns, filter));
  return std::make_unique<LiveRowScan>(std::move(all), std::move(deleted));
}

}  // namespace headrace
