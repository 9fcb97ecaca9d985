#include "ingest/load.h"

#include <algorithm>
#include <deque>
#include <utility>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "api/table_access.h"
#include "base/error.h"
#include "base/text.h"
#include "columns/conform.h"
#include "columns/layout_checks.h"
#include "ingest/given_partition.h"
#include "ingest/new_columns.h"
#include "ingest/zone_conversion.h"
#include "operations/alter.h"
#include "operations/create_table.h"
#include "operations/open_table.h"
#include "schema/placement.h"
#include "types/fields.h"

namespace headrace {
namespace {

Status CheckKeys(const std::vector<std::string>& given, const std::vector<std::string>& stored,
                 std::string_view noun) {
  if (given.empty() || given == stored) return Status::OK();
  return Error(ErrorKind::kInvalidArgument, "the {} keys [{}] differ from the table's [{}]", noun,
               JoinText(given, ", "), JoinText(stored, ", "));
}

Result<Table> Adapt(const Table& found, const LoadOptions& options, const DescribeInput& describe) {
  ARROW_ASSIGN_OR_RAISE(Table table, TableAccess::Wrap(OnBranchAmong(TableAccess::ContextOf(found),
                                                                     options.options)));
  ARROW_RETURN_NOT_OK(
      CheckKeys(options.partition_keys, table.schema().partition_keys, "partition"));
  ARROW_RETURN_NOT_OK(CheckKeys(options.primary_keys, table.schema().primary_keys, "primary"));
  if (options.add_columns) {
    ARROW_ASSIGN_OR_RAISE(const auto input, describe(table.schema().fields));
    ARROW_ASSIGN_OR_RAISE(const auto fields, NewColumns(*input, table.schema().fields, options));
    std::vector<SchemaChange> changes;
    changes.reserve(fields.size());
    for (const DataField& field : fields)
      changes.emplace_back(AddColumn{{field.name}, field.type, field.description});
    ARROW_ASSIGN_OR_RAISE(table,
                          TableAccess::Wrap(DraftChanges(TableAccess::ContextOf(table), changes)));
  }
  return table.Copy(options.options);
}

Result<Table> Draft(const LoadDestination& destination, const LoadOptions& options,
                    const DescribeInput& describe) {
  ARROW_ASSIGN_OR_RAISE(auto partition_keys, PartitionKeysOfNewTable(options));
  ARROW_ASSIGN_OR_RAISE(auto input, describe({}));
  ARROW_ASSIGN_OR_RAISE(input, WithPartitionFields(*input, options));
  ARROW_ASSIGN_OR_RAISE(auto fields, NewColumns(*input, {}, options));
  Schema schema = {std::move(fields), std::move(partition_keys), options.primary_keys,
                   options.options};
  ARROW_RETURN_NOT_OK(AdoptSidecars(schema, options.blob_columns));
  return destination.Draft(std::move(schema));
}

// A user's stream, which can be looked into before it is read.
class LoadStream final : public arrow::RecordBatchReader {
 public:
  LoadStream(arrow::RecordBatchReader& stream, const LoadOptions& options)
      : stream_(&stream),
        options_(&options),
        schema_(options.add_columns ? WithRepeatsRenamed(*stream.schema()) : stream.schema()) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  Status FillWith(GivenPartition partition) {
    partition_ = std::move(partition);
    ARROW_ASSIGN_OR_RAISE(BatchPtr no_rows, MakeEmptyBatch(schema_));
    ARROW_ASSIGN_OR_RAISE(no_rows, partition_.Fill(no_rows));
    schema_ = no_rows->schema();
    return Status::OK();
  }

  Status ReadNext(BatchPtr* batch) override {
    if (options_->on_progress && row_count_ > 0)
      ARROW_RETURN_NOT_OK(options_->on_progress({row_count_}));
    if (rest_ == nullptr) {
      if (ahead_.empty()) ARROW_RETURN_NOT_OK(ReadAhead());
      rest_ = std::move(ahead_.front());
      ahead_.pop_front();
    }
    // Progress is told between batches, and a whole frame may be one.
    const bool is_cut = options_->on_progress && rest_ && rest_->num_rows() > kMaxBatchRows;
    *batch = is_cut ? rest_->Slice(0, kMaxBatchRows) : rest_;
    rest_ = is_cut ? rest_->Slice(kMaxBatchRows) : nullptr;
    if (*batch == nullptr) return Status::OK();
    row_count_ += (*batch)->num_rows();
    return partition_.Fill(*batch).Value(batch);
  }

  Result<std::shared_ptr<arrow::Schema>> Describe(const std::vector<DataField>& existing) {
    arrow::FieldVector fields = schema()->fields();
    for (auto& field : fields) {
      if (std::ranges::count(options_->vector_columns, field->name()) == 0 ||
          FindField(existing, field->name()))
        continue;
      ARROW_ASSIGN_OR_RAISE(field, Annotate(AsVector(field), "column " + Quote(field->name())));
    }
    return arrow::schema(std::move(fields));
  }

 private:
  Status ReadAhead() {
    BatchPtr& batch = ahead_.emplace_back();
    ARROW_RETURN_NOT_OK(stream_->ReadNext(&batch));
    if (batch && options_->add_columns)
      batch = arrow::RecordBatch::Make(WithRepeatsRenamed(*batch->schema()), batch->num_rows(),
                                       batch->column_data());
    return Status::OK();
  }

  Result<std::shared_ptr<arrow::Field>> AsVector(const std::shared_ptr<arrow::Field>& field) {
    constexpr size_t kMaxBatchesAhead = 16;
    if (field->type()->id() == arrow::Type::EXTENSION)
      return field->WithType(
          static_cast<const arrow::ExtensionType&>(*field->type()).storage_type());
    if (!arrow::is_var_length_list(field->type()->id()) &&
        !arrow::is_list_view(field->type()->id()))
      return field;
    for (size_t i = 0; i < kMaxBatchesAhead; ++i) {
      if (i == ahead_.size()) ARROW_RETURN_NOT_OK(ReadAhead());
      if (ahead_[i]) ARROW_RETURN_NOT_OK(CheckLayouts(*ahead_[i]));
      const auto lists = ahead_[i] ? ahead_[i]->GetColumnByName(field->name()) : nullptr;
      if (!lists) break;
      for (int64_t row = 0; row < lists->length(); ++row) {
        if (lists->IsNull(row)) continue;
        ARROW_ASSIGN_OR_RAISE(const auto list, lists->GetScalar(row));
        const int64_t length = dynamic_cast<const arrow::BaseListScalar&>(*list).value->length();
        return field->WithType(
            arrow::fixed_size_list(field->type()->field(0), static_cast<int32_t>(length)));
      }
    }
    return Error(ErrorKind::kInvalidData,
                 "its first rows have no value to tell a length by; give its type instead, such as "
                 "VECTOR<FLOAT, 768>");
  }

  arrow::RecordBatchReader* stream_;
  const LoadOptions* options_;
  std::shared_ptr<arrow::Schema> schema_;
  GivenPartition partition_;
  std::deque<BatchPtr> ahead_;
  BatchPtr rest_;
  int64_t row_count_ = 0;
};

}  // namespace

Result<LoadTarget> OpenForLoad(const LoadDestination& destination, const LoadOptions& options,
                               const DescribeInput& describe) {
  return OpenForLoad(destination, destination.Open(), options, describe);
}

Result<LoadTarget> OpenForLoad(const LoadDestination& destination, const Result<Table>& found,
                               const LoadOptions& options, const DescribeInput& describe) {
  if (options.mode == LoadMode::kDelete && options.add_columns)
    return Error(ErrorKind::kInvalidArgument, "a delete cannot add columns");
  const bool may_create = options.may_create && options.mode != LoadMode::kDelete;
  const bool is_new = may_create && LoadDestination::IsMissing(found);
  if (!is_new) ARROW_RETURN_NOT_OK(found);
  ARROW_ASSIGN_OR_RAISE(Table table, is_new ? Draft(destination, options, describe)
                                            : Adapt(*found, options, describe));
  ARROW_RETURN_NOT_OK(CheckColumnOptions(table.schema().fields, options));
  for (const std::string& warning : table.Warnings()) Warn(options, warning);
  return LoadTarget{std::move(table), is_new};
}

Result<Transaction> BeginLoad(Table& table, const LoadOptions& options) {
  ARROW_ASSIGN_OR_RAISE(table, TableAccess::Wrap(PlaceDraft(TableAccess::ContextOf(table))));
  ARROW_ASSIGN_OR_RAISE(const Table written, WithScopeOfOverwrite(table, options));
  BatchWriteBuilder builder = written.NewBatchWriteBuilder();
  if (options.mode == LoadMode::kOverwrite) builder.Overwrite();
  builder.Within(options.partition).WithInterruptCheck(options.interrupt_check);
  return Transaction::Begin(builder);
}

Result<Table> WithScopeOfOverwrite(const Table& table, const LoadOptions& options) {
  constexpr const char* kIsDynamic = "dynamic-partition-overwrite";
  if (options.mode != LoadMode::kOverwrite || options.partition.empty() ||
      options.options.contains(kIsDynamic))
    return table;
  return table.Copy({{kIsDynamic, "false"}});
}

Result<CommitSummary> Load(std::string_view location, arrow::RecordBatchReader& stream,
                           const LoadOptions& options) {
  LoadStream rows(stream, options);
  ARROW_ASSIGN_OR_RAISE(LoadTarget target, CatchExceptions([&] {
                          return OpenForLoad({location, options}, options,
                                             std::bind_front(&LoadStream::Describe, &rows));
                        }));
  ARROW_ASSIGN_OR_RAISE(const LoadOptions parsed, WithPartitionParsed(target.table, options));
  ARROW_ASSIGN_OR_RAISE(Transaction transaction, BeginLoad(target.table, parsed));
  ARROW_ASSIGN_OR_RAISE(GivenPartition partition,
                        GivenPartition::Of(target.table, parsed.partition));
  ARROW_RETURN_NOT_OK(rows.FillWith(std::move(partition)));
  BatchTableWrite& writer = transaction.writer();
  ARROW_ASSIGN_OR_RAISE(const auto converted,
                        ConvertZones(rows, target.table.schema().fields, options));
  ARROW_RETURN_NOT_OK(options.mode == LoadMode::kDelete ? writer.Delete(*converted)
                                                        : writer.Write(*converted));
  return transaction.Commit();
}

}  // namespace headrace
