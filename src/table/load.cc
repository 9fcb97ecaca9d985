#include "table/load.h"

#include <utility>

#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "table/table_access.h"

namespace headrace {
namespace {

Status CheckKeys(const std::vector<std::string>& given, const std::vector<std::string>& stored,
                 std::string_view noun) {
  if (given.empty() || given == stored) return Status::OK();
  return Error(ErrorKind::kInvalidArgument, "the {} keys [{}] differ from the table's [{}]", noun,
               JoinText(given, ", "), JoinText(stored, ", "));
}

}  // namespace

Result<Table> OpenForLoad(std::string_view location, const LoadOptions& options,
                          const std::function<Result<Schema>()>& infer_schema) {
  ARROW_ASSIGN_OR_RAISE(Location resolved, ResolveLocation(location));
  const Result<Table> table = TableAccess::Open(resolved);
  if (table.ok()) {
    const Schema& stored = table->schema();
    ARROW_RETURN_NOT_OK(CheckKeys(options.partition_keys, stored.partition_keys, "partition"));
    ARROW_RETURN_NOT_OK(CheckKeys(options.primary_keys, stored.primary_keys, "primary"));
    return table->Copy(options.options);
  }
  if (KindOf(table.status()) != ErrorKind::kTableNotFound) return table.status();

  ARROW_ASSIGN_OR_RAISE(Schema schema, infer_schema());
  schema.partition_keys = options.partition_keys;
  schema.primary_keys = options.primary_keys;
  schema.options = options.options;
  return TableAccess::Draft(std::move(resolved), std::move(schema));
}

Result<Transaction> BeginLoad(const Table& table, const LoadOptions& options) {
  for (const std::string& warning : table.Warnings()) {
    if (options.on_warning) options.on_warning(warning);
  }
  BatchWriteBuilder builder = table.NewBatchWriteBuilder();
  if (options.overwrite) builder.Overwrite();
  return Transaction::Begin(builder.WithInterruptCheck(options.interrupt_check));
}

Result<CommitSummary> Load(std::string_view location, arrow::RecordBatchReader& stream,
                           const LoadOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const Table table, OpenForLoad(location, options, [&] {
                          return Schema::FromArrow(*stream.schema());
                        }));
  ARROW_ASSIGN_OR_RAISE(Transaction transaction, BeginLoad(table, options));
  ARROW_RETURN_NOT_OK(transaction.writer().Write(stream));
  return transaction.Commit();
}

}  // namespace headrace
