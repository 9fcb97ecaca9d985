#include "headrace/read.h"

#include <utility>

#include "base/error.h"
#include "metadata/schema_store.h"
#include "metadata/snapshot_store.h"
#include "read/scan.h"
#include "read/table_reader.h"
#include "types/options.h"

namespace headrace {
namespace {

// The snapshot that the caller or the table's options ask for. Nothing means the latest.
Result<std::optional<int64_t>> ChosenSnapshot(const TableContext& table,
                                              std::optional<int64_t> asked) {
  ARROW_RETURN_NOT_OK(CheckSupported(table.schema, Access::kRead));
  OptionReader reader(table.schema.options);
  if (!asked && reader.IsSet("scan.snapshot-id")) {
    asked = reader.Integer("scan.snapshot-id", 1, OptionReader::kMaxLong);
  }
  ARROW_RETURN_NOT_OK(reader.status());
  return asked;
}

Result<std::vector<DataField>> FieldsAt(const TableContext& table,
                                        std::optional<int64_t> snapshot_id) {
  if (!snapshot_id) return table.schema.fields;
  ARROW_ASSIGN_OR_RAISE(const SnapshotFile snapshot, SnapshotStore(table).Read(*snapshot_id));
  ARROW_ASSIGN_OR_RAISE(TableSchema schema,
                        SchemaStore(table.storage(), table.path).Read(snapshot.schema_id));
  return std::move(schema.fields);
}

Result<std::vector<DataField>> Project(const std::vector<DataField>& fields,
                                       const std::vector<std::string>& names) {
  std::vector<DataField> chosen;
  for (const std::string& name : names) {
    const std::optional<int> index = FindField(fields, name);
    if (!index) return Error(ErrorKind::kColumnNotFound, "there is no column {}", Quote(name));
    if (FindField(chosen, name)) {
      return Error(ErrorKind::kInvalidArgument, "column {} is asked for twice", Quote(name));
    }
    chosen.push_back(fields[*index]);
  }
  return chosen;
}

}  // namespace

Split::Split(std::shared_ptr<const BucketFiles> files) : files_(std::move(files)) {}

const List& Split::partition() const { return files_->partition; }
int32_t Split::bucket() const { return files_->bucket; }

int64_t Split::row_count() const {
  int64_t count = 0;
  for (const BucketFiles::File& file : files_->files) count += file.row_count;
  return count;
}

int64_t Split::file_size_bytes() const {
  int64_t size_bytes = 0;
  for (const BucketFiles::File& file : files_->files) size_bytes += file.size_bytes;
  return size_bytes;
}

std::vector<std::string> Split::file_paths() const {
  std::vector<std::string> paths;
  for (const BucketFiles::File& file : files_->files) paths.push_back(file.path);
  return paths;
}

ReadBuilder::ReadBuilder(std::shared_ptr<const TableContext> table) : table_(std::move(table)) {}

ReadBuilder& ReadBuilder::WithProjection(std::vector<std::string> columns) {
  columns_ = std::move(columns);
  return *this;
}

ReadBuilder& ReadBuilder::WithSnapshot(int64_t snapshot_id) {
  snapshot_id_ = snapshot_id;
  return *this;
}

ReadBuilder& ReadBuilder::WithLimit(int64_t row_count) {
  limit_ = row_count;
  return *this;
}

Result<std::vector<Split>> ReadBuilder::Plan() const {
  ARROW_ASSIGN_OR_RAISE(const auto snapshot_id, ChosenSnapshot(*table_, snapshot_id_));
  ARROW_ASSIGN_OR_RAISE(Splits buckets, PlanSplits(*table_, snapshot_id));
  std::vector<Split> splits;
  for (auto& files : buckets) splits.push_back(Split(std::move(files)));
  return splits;
}

Result<std::shared_ptr<arrow::RecordBatchReader>> ReadBuilder::Read() const {
  ARROW_ASSIGN_OR_RAISE(const std::vector<Split> splits, Plan());
  return Read(splits);
}

Result<std::shared_ptr<arrow::RecordBatchReader>> ReadBuilder::Read(
    const std::vector<Split>& splits) const {
  if (limit_ && *limit_ < 0) {
    return Error(ErrorKind::kInvalidArgument, "the limit {} is negative", *limit_);
  }
  ARROW_ASSIGN_OR_RAISE(const auto snapshot_id, ChosenSnapshot(*table_, snapshot_id_));
  ARROW_ASSIGN_OR_RAISE(auto fields, FieldsAt(*table_, snapshot_id));
  if (columns_) {
    ARROW_ASSIGN_OR_RAISE(fields, Project(fields, *columns_));
  }
  Splits buckets;
  for (const Split& split : splits) {
    if (split.files_->table_path != table_->path) {
      return Error(ErrorKind::kInvalidArgument, "a split is of {}, not of {}",
                   split.files_->table_path, table_->path);
    }
    buckets.push_back(split.files_);
  }
  return ReadSplits(table_, buckets, std::move(fields), limit_);
}

}  // namespace headrace
