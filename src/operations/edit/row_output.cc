#include "operations/edit/row_output.h"

#include <utility>
#include <vector>

#include "maintenance/compaction/placement.h"
#include "maintenance/rewrite/file_output.h"
#include "maintenance/stored_values.h"
#include "read/keyed_scan.h"

namespace headrace {

RowOutput::RowOutput(const EditContext& context) : context_(&context), request_(context.request) {
  request_.write_type.reset();
  request_.scan_keys = ScanPrimaryKeys;
  request_.has_stored_blobs = true;
}

Status RowOutput::Use(const TablePtr& table) {
  if (table == table_) return Status::OK();
  ARROW_RETURN_NOT_OK(Finish());
  ARROW_ASSIGN_OR_RAISE(writer_, RoutingWriter::Open(table, request_));
  table_ = table;
  return writer_->CheckAvailable();
}

Status RowOutput::Write(BatchPtr rows) {
  ARROW_ASSIGN_OR_RAISE(Routes routes, writer_->router().Route(*rows, 0));
  return writer_->Write({std::move(rows), std::move(routes)});
}

// Rows that keep their ids go to other files than those that get one from the commit.
Status RowOutput::WriteChanged(BatchPtr rows) {
  const CompactionContext& files = context_->files;
  ARROW_RETURN_NOT_OK(Use(files.rows_store_ids() ? files.file_table : files.view.table));
  ARROW_RETURN_NOT_OK(CheckStoredValuesFit(
      rows, files.table().schema.fields,
      files.keyed ? writer_->LimitsOfRecords() : files.plan.limits(), context_->rules()));
  return Write(std::move(rows));
}

Status RowOutput::WriteNew(BatchPtr rows) {
  ARROW_RETURN_NOT_OK(Use(context_->files.view.table));
  ARROW_ASSIGN_OR_RAISE(rows, context_->kinds.AddKinds(rows, 0));
  return Write(std::move(rows));
}

Status RowOutput::Finish() {
  if (!writer_) return Status::OK();
  ARROW_RETURN_NOT_OK(writer_->Finish());
  NewChanges& all = changes_.changes();
  for (auto& change : std::exchange(writer_, nullptr)->HandOver()) {
    all.push_back(std::move(change));
    if (table_ == context_->files.view.table) continue;
    // The commit gives the files its snapshot's id in place of these zeros.
    PreparedChange& moved = *all.back();
    moved.files.table = context_->files.view.table;
    moved.descriptions.clear();
    for (DataFileMeta& file : moved.files.added) {
      DescribeForTable(context_->files, file);
      file.min_sequence_number = file.max_sequence_number = 0;
      moved.descriptions.push_back(file.Describe(context_->table().schema.fields));
    }
  }
  table_.reset();
  return SpreadNewPartitions(all, request_);
}

}  // namespace headrace
