#include "format/parquet/reader.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/config.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>
#include <parquet/statistics.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "columns/conform.h"
#include "columns/scalar_cast.h"
#include "format/parquet/int96.h"
#include "types/arrow_mapping.h"
#include "types/fields.h"

namespace headrace {
namespace {

// Bounds that cannot be had as values of `type` are unknown.
ColumnStats StatsOf(const parquet::ColumnChunkMetaData& chunk, const DataType& type) {
  const std::shared_ptr<parquet::Statistics> statistics =
      chunk.is_stats_set() ? chunk.statistics() : nullptr;
  ColumnStats stats;
  if (statistics && statistics->HasNullCount()) stats.null_count = statistics->null_count();
  std::shared_ptr<arrow::Scalar> min;
  std::shared_ptr<arrow::Scalar> max;
  if (!statistics || !parquet::arrow::StatisticsAsScalars(*statistics, &min, &max).ok())
    return stats;
  const auto value_of = [&](const arrow::Scalar& scalar) -> Result<Value> {
    ARROW_ASSIGN_OR_RAISE(ArrayPtr array, arrow::MakeArrayFromScalar(scalar, 1));
    ARROW_ASSIGN_OR_RAISE(array, CastScalars(array, type, ToArrowType(type), Origin::kDataFile));
    return ValueAt(*array->data(), 0, type);
  };
  return {value_of(*min).ValueOr(Value()), value_of(*max).ValueOr(Value()), stats.null_count};
}

// Of a ROW, only the fields in its type.
bool IsRequested(const parquet::ColumnDescriptor& leaf, const std::vector<DataField>& columns) {
  const std::vector<std::string> path = leaf.path()->ToDotVector();
  const std::optional<int> column = FindField(columns, path[0]);
  if (!column) return false;
  const DataType& type = columns[*column].type;
  return type.kind() != TypeKind::kRow || path.size() == 1 || FindField(type.children(), path[1]);
}

class RowGroupStream final : public ParquetStream {
 public:
  RowGroupStream(std::unique_ptr<parquet::arrow::FileReader> file, std::vector<int> leaves,
                 ReadRequest request, FarInt96 far_int96)
      : file_(std::move(file)),
        leaves_(std::move(leaves)),
        request_(std::move(request)),
        far_int96_(far_int96) {}

  Status Start() {
    ARROW_ASSIGN_OR_RAISE(const auto no_rows, file_->GetRecordBatchReader({}, leaves_));
    schema_ = no_rows->schema();
    return Status::OK();
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  int64_t row_count() const override { return file_->parquet_reader()->metadata()->num_rows(); }

  std::unique_ptr<ParquetPicker> NewPicker() override {
    return ParquetPicker::Make(*file_->parquet_reader(), leaves_, schema_);
  }

  Status ReadNext(BatchPtr* batch) override {
    return CatchExceptions([&] {
      for (*batch = nullptr;;) {
        if (current_) ARROW_RETURN_NOT_OK(current_->ReadNext(batch));
        if (*batch) {
          FitBatchSize(arrow::util::TotalBufferSize(**batch), (*batch)->num_rows(), kMaxBatchRows);
        }
        if (*batch || next_row_group_ == file_->num_row_groups()) return Status::OK();
        ARROW_RETURN_NOT_OK(OpenRowGroup(next_row_group_++));
      }
    });
  }

 private:
  void FitBatchSize(int64_t size_bytes, int64_t row_count, int64_t max_rows) {
    file_->set_batch_size(request_.RowsPerBatch(size_bytes, row_count, max_rows));
  }

  bool IsWanted(const parquet::RowGroupMetaData& row_group) const {
    if (!request_.wants_part) return true;
    std::vector<ColumnStats> stats(request_.columns.size());
    for (const int leaf : leaves_) {
      const parquet::schema::Node& root = *row_group.schema()->GetColumnRoot(leaf);
      const std::optional<int> column = FindField(request_.columns, root.name());
      if (column && root.is_primitive() && IsScalar(request_.columns[*column].type.kind())) {
        stats[*column] = StatsOf(*row_group.ColumnChunk(leaf), request_.columns[*column].type);
      }
    }
    return request_.wants_part(row_group.num_rows(), stats);
  }

  Status OpenRowGroup(int index) {
    const auto row_group = file_->parquet_reader()->RowGroup(index);
    const parquet::RowGroupMetaData& metadata = *row_group->metadata();
    current_.reset();
    if (!IsWanted(metadata)) return Status::OK();
    // Nulls take next to nothing in the file, but have their places in an array.
    constexpr int64_t kSlotBytes = 8;
    int64_t slot_count = 0;
    for (const int leaf : leaves_) {
      if (metadata.schema()->Column(leaf)->max_repetition_level() > 0)
        slot_count += std::clamp<int64_t>(metadata.ColumnChunk(leaf)->num_values(), 0, INT32_MAX);
      if (far_int96_ == FarInt96::kRefuse &&
          metadata.schema()->Column(leaf)->physical_type() == parquet::Type::INT96) {
        ARROW_RETURN_NOT_OK(CheckInt96Range(*row_group, leaf));
      }
    }
    FitBatchSize(std::max(metadata.total_byte_size(), slot_count * kSlotBytes), metadata.num_rows(),
                 kFirstBatchRows);
    return file_->GetRecordBatchReader({index}, leaves_).Value(&current_);
  }

  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::vector<int> leaves_;
  ReadRequest request_;
  FarInt96 far_int96_;
  std::shared_ptr<arrow::Schema> schema_;
  int next_row_group_ = 0;
  std::unique_ptr<arrow::RecordBatchReader> current_;
};

}  // namespace

Result<std::shared_ptr<ParquetStream>> OpenParquet(
    const std::shared_ptr<arrow::io::RandomAccessFile>& file, std::optional<ReadRequest> request,
    FarInt96 far_int96) {
  return CatchExceptions([&]() -> Result<std::shared_ptr<ParquetStream>> {
    parquet::ReaderProperties file_properties(DataPool());
    file_properties.enable_buffered_stream();
    file_properties.set_page_checksum_verification(true);
#if ARROW_VERSION_MAJOR >= 26
    // Java shreds a variant 50 deep by default, in up to three levels each.
    constexpr int32_t kMaxDataFileLevels = 256;
    if (request) file_properties.set_schema_depth_limit(kMaxDataFileLevels);
#endif
    parquet::ArrowReaderProperties arrow_properties(/*use_threads=*/true);
    arrow_properties.set_pre_buffer(false);

    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Open(file, file_properties));
    ARROW_ASSIGN_OR_RAISE(auto reader,
                          builder.memory_pool(DataPool())->properties(arrow_properties)->Build());

    const auto metadata = reader->parquet_reader()->metadata();
    std::vector<int> leaves;
    for (int leaf = 0; leaf < metadata->num_columns(); ++leaf) {
      if (!request || IsRequested(*metadata->schema()->Column(leaf), request->columns))
        leaves.push_back(leaf);
    }
    auto stream =
        std::make_shared<RowGroupStream>(std::move(reader), std::move(leaves),
                                         std::move(request).value_or(ReadRequest()), far_int96);
    ARROW_RETURN_NOT_OK(stream->Start());
    return stream;
  });
}

Result<std::string> ParquetFooterEntry(const std::shared_ptr<arrow::io::RandomAccessFile>& file,
                                       const std::string& key) {
  return CatchExceptions([&]() -> Result<std::string> {
    const auto entries = parquet::ReadMetaData(file)->key_value_metadata();
    return entries ? entries->Get(key).ValueOr("") : "";
  });
}

}  // namespace headrace
