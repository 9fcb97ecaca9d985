// Creates a partitioned table, publishes several batches as one snapshot, and reads them back.
//
//   write_orders WAREHOUSE
#include <cstdint>
#include <iostream>
#include <memory>
#include <string>

#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <headrace/headrace.h>

namespace {

using headrace::Result;
using headrace::Status;

std::shared_ptr<arrow::Schema> Columns() {
  return arrow::schema({arrow::field("id", arrow::int64()), arrow::field("day", arrow::utf8())});
}

Result<std::shared_ptr<arrow::RecordBatch>> Orders(int64_t first_id, int64_t count) {
  arrow::Int64Builder ids;
  arrow::StringBuilder days;
  for (int64_t id = first_id; id < first_id + count; ++id) {
    ARROW_RETURN_NOT_OK(ids.Append(id));
    ARROW_RETURN_NOT_OK(days.Append(id % 2 == 0 ? "2026-03-02" : "2026-03-03"));
  }
  ARROW_ASSIGN_OR_RAISE(auto id_column, ids.Finish());
  ARROW_ASSIGN_OR_RAISE(auto day_column, days.Finish());
  return arrow::RecordBatch::Make(Columns(), count, {id_column, day_column});
}

Result<headrace::Table> CreateTable(const std::string& warehouse) {
  ARROW_ASSIGN_OR_RAISE(const auto catalog, headrace::Catalog::Open({{"warehouse", warehouse}}));
  ARROW_RETURN_NOT_OK(catalog.CreateDatabase("shop"));
  ARROW_ASSIGN_OR_RAISE(auto schema, headrace::Schema::FromArrow(*Columns()));
  schema.partition_keys = {"day"};
  return catalog.CreateTable({"shop", "orders"}, schema);
}

Status Run(const std::string& warehouse) {
  ARROW_ASSIGN_OR_RAISE(const auto table, CreateTable(warehouse));

  // On an early return, the transaction deletes the files it has written.
  ARROW_ASSIGN_OR_RAISE(auto transaction,
                        headrace::Transaction::Begin(table.NewBatchWriteBuilder()));
  for (int64_t first_id = 0; first_id < 3000; first_id += 1000) {
    ARROW_ASSIGN_OR_RAISE(const auto batch, Orders(first_id, 1000));
    ARROW_RETURN_NOT_OK(transaction.writer().Write(*batch));
  }
  ARROW_ASSIGN_OR_RAISE(const auto summary, transaction.Commit());

  ARROW_ASSIGN_OR_RAISE(const auto stream, table.NewReadBuilder().WithProjection({"id"}).Read());
  ARROW_ASSIGN_OR_RAISE(const auto rows, stream->ToTable());
  std::cout << "Snapshot " << summary.snapshot_id.value_or(0) << " has " << rows->num_rows()
            << " rows in " << summary.file_count << " files\n";
  return Status::OK();
}

}  // namespace

int main(int argc, char** argv) {
  const Status status = argc == 2 ? Run(argv[1]) : Status::Invalid("usage: write_orders WAREHOUSE");
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
