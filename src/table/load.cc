#include "table/load.h"

#include <utility>

#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "format/blob/container.h"
#include "table/table_access.h"
#include "types/options.h"
#include "types/placement.h"
#include "types/table_schema.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

Status CheckKeys(const std::vector<std::string>& given, const std::vector<std::string>& stored,
                 std::string_view noun) {
  if (given.empty() || given == stored) return Status::OK();
  return Error(ErrorKind::kInvalidArgument, "the {} keys [{}] differ from the table's [{}]", noun,
               JoinText(given, ", "), JoinText(stored, ", "));
}

Status CheckAreBlobs(const std::vector<std::string>& names, const Schema& stored) {
  for (const std::string& name : names) {
    ARROW_ASSIGN_OR_RAISE(const int column, PositionOfField(stored.fields, name));
    const DataType& type = stored.fields[column].type;
    if (!ContainsKind(type, TypeKind::kBlob)) {
      return Error(ErrorKind::kInvalidArgument, "column {} of the table is {}, and holds no blobs",
                   Quote(name), type.ToString());
    }
  }
  return Status::OK();
}

// Who asks for data evolution follows pypaimon, where large_binary stands for BLOB.
Result<Schema> SchemaOfStream(const arrow::Schema& columns, const Options& options) {
  ARROW_ASSIGN_OR_RAISE(Schema schema, Schema::FromArrow(columns));
  if (AsciiLower(OptionReader(options).Text("data-evolution.enabled")) != "true") return schema;
  ARROW_ASSIGN_OR_RAISE(const Schema theirs, Schema::FromArrow(columns, ArrowMapping::kPypaimon));
  for (size_t i = 0; i < schema.fields.size(); ++i) {
    if (CheckIsBlobColumn(theirs.fields[i].type).ok()) schema.fields[i] = theirs.fields[i];
  }
  return schema;
}

}  // namespace

Result<Table> OpenForLoad(std::string_view location, const LoadOptions& options,
                          const std::function<Result<Schema>()>& infer_schema) {
  ARROW_ASSIGN_OR_RAISE(Location resolved, ResolveLocation(location, options.storage_options));
  const Result<Table> table = TableAccess::Open(resolved);
  if (table.ok()) {
    const Schema& stored = table->schema();
    ARROW_RETURN_NOT_OK(CheckKeys(options.partition_keys, stored.partition_keys, "partition"));
    ARROW_RETURN_NOT_OK(CheckKeys(options.primary_keys, stored.primary_keys, "primary"));
    ARROW_RETURN_NOT_OK(CheckAreBlobs(options.blob_columns, stored));
    return table->Copy(options.options);
  }
  if (KindOf(table.status()) != ErrorKind::kTableNotFound || options.deletes) return table.status();

  ARROW_ASSIGN_OR_RAISE(Schema schema, infer_schema());
  schema.partition_keys = options.partition_keys;
  schema.primary_keys = options.primary_keys;
  schema.options = options.options;
  ARROW_RETURN_NOT_OK(AdoptSidecars(schema, options.blob_columns));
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
                          return SchemaOfStream(*stream.schema(), options.options);
                        }));
  ARROW_ASSIGN_OR_RAISE(Transaction transaction, BeginLoad(table, options));
  BatchTableWrite& writer = transaction.writer();
  ARROW_RETURN_NOT_OK(options.deletes ? writer.Delete(stream) : writer.Write(stream));
  return transaction.Commit();
}

}  // namespace headrace
