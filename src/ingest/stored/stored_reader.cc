#include "ingest/stored/stored_reader.h"

#include <algorithm>
#include <utility>

#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "columns/layout_checks.h"
#include "format/avro/reader.h"
#include "format/orc/reader.h"
#include "ingest/new_columns.h"
#include "ingest/stored/legacy_calendar.h"
#include "ingest/stored/parquet_input.h"
#include "types/fields.h"

namespace headrace {
namespace {

using File = std::shared_ptr<arrow::io::RandomAccessFile>;

struct Batches {
  std::shared_ptr<arrow::Schema> schema;
  std::function<Result<BatchPtr>()> next;
  std::optional<int64_t> row_count = {};
  bool has_far_timestamps = false;
  LegacyCalendar calendar = {};
};

Batches BatchesOf(const std::shared_ptr<arrow::RecordBatchReader>& stream,
                  std::optional<int64_t> row_count = {}, bool has_far_timestamps = false) {
  return {stream->schema(), [stream] { return stream->Next(); }, row_count, has_far_timestamps};
}

Result<Batches> OpenArrowBatches(const File& file) {
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchFileReader::Open(file));
  const auto next = [reader, index = 0]() mutable -> Result<BatchPtr> {
    return index < reader->num_record_batches() ? reader->ReadRecordBatch(index++) : BatchPtr();
  };
  ARROW_ASSIGN_OR_RAISE(const int64_t row_count, reader->CountRows());
  return Batches{reader->schema(), next, row_count};
}

// An instant that came without a zone would be taken for a wall clock of the load's zone.
Result<Batches> OpenBatches(std::string_view format, const File& file, bool marks_instants) {
  if (format == "arrow") return OpenArrowBatches(file);
  if (format == "orc") {
    ARROW_ASSIGN_OR_RAISE(const ForeignOrcRows orc, OpenForeignOrc(file, marks_instants));
    return BatchesOf(orc.rows, orc.row_count, orc.has_far_timestamps);
  }
  if (format == "avro") {
    ARROW_ASSIGN_OR_RAISE(const auto stream, OpenForeignAvro(file));
    return BatchesOf(stream);
  }
  ARROW_ASSIGN_OR_RAISE(const ForeignParquetRows parquet, OpenForeignParquet(file, marks_instants));
  return BatchesOf(parquet.rows, parquet.row_count, parquet.has_far_timestamps);
}

// Our own readers report damage as that of a table. Here it is the fault of the user's file.
template <typename Body>
auto BlamingFile(std::string_view format, const Body& body) -> decltype(body()) {
  auto result = CatchExceptions(body);
  if (result.ok() || result.status().IsCancelled() || result.status().IsOutOfMemory())
    return result;
  return Error(ErrorKind::kInvalidData, "it cannot be read as {}: {}", format,
               result.status().message());
}

class StoredReader final : public InputReader {
 public:
  StoredReader(std::string_view format, Batches batches, const LoadOptions& options)
      : format_(format),
        options_(&options),
        batches_(std::move(batches)),
        schema_(options.add_columns ? WithRepeatsRenamed(*batches_.schema) : batches_.schema) {}

  Status Describe(ColumnSurvey& survey, const std::function<Status()>& /*on_step*/) override {
    const int index = schema_->GetFieldIndex(kPandasIndex);
    ARROW_ASSIGN_OR_RAISE(const auto columns,
                          IsRowNumbers(index) ? schema_->RemoveField(index) : schema_);
    survey.AddStored(*columns, batches_.has_far_timestamps);
    return Status::OK();
  }

  Status Start(const std::vector<DataField>& table,
               const std::vector<std::string>& /*primary_keys*/) override {
    const int index = schema_->GetFieldIndex(kPandasIndex);
    if (!IsRowNumbers(index) || FindField(table, kPandasIndex)) return Status::OK();
    dropped_column_ = index;
    Warn(*options_,
         "pandas' index of whole numbers has no name, and is left out; naming it keeps it");
    return Status::OK();
  }

  Result<std::optional<InputRows>> Next() override {
    ARROW_ASSIGN_OR_RAISE(BatchPtr batch,
                          std::exchange(is_first_, false)
                              ? MakeEmptyBatch(schema_)
                              : BlamingFile(format_, [&] { return ReadChecked(); }));
    if (!batch) return std::nullopt;
    row_count_ += batch->num_rows();
    ARROW_ASSIGN_OR_RAISE(batch, batches_.calendar.ToGregorian(batch));
    batch = arrow::RecordBatch::Make(schema_, batch->num_rows(), batch->columns());
    if (dropped_column_) {
      ARROW_ASSIGN_OR_RAISE(batch, batch->RemoveColumn(*dropped_column_));
    }
    return InputRows{std::move(batch)};
  }

  std::optional<double> fraction_read() const override {
    if (batches_.row_count.value_or(0) <= 0) return std::nullopt;
    return static_cast<double>(row_count_) / static_cast<double>(*batches_.row_count);
  }

 private:
  // pandas stores a filtered frame's row numbers under this name. Writing the frame itself drops
  // them too.
  static constexpr const char* kPandasIndex = "__index_level_0__";

  bool IsRowNumbers(int column) const {
    return column >= 0 && arrow::is_integer(*schema_->field(column)->type());
  }

  // Arrow's own format is mapped without decoding, so its offsets must be checked.
  Result<BatchPtr> ReadChecked() const {
    ARROW_ASSIGN_OR_RAISE(BatchPtr batch, batches_.next());
    if (batch && format_ == "arrow") ARROW_RETURN_NOT_OK(CheckLayouts(*batch));
    return batch;
  }

  std::string format_;
  const LoadOptions* options_;
  Batches batches_;
  std::shared_ptr<arrow::Schema> schema_;
  std::optional<int> dropped_column_;
  bool is_first_ = true;
  int64_t row_count_ = 0;
};

}  // namespace

Result<std::unique_ptr<InputReader>> OpenStoredFile(std::string_view format, const File& file,
                                                    const LoadOptions& options) {
  ARROW_ASSIGN_OR_RAISE(Batches batches, BlamingFile(format, [&] {
                          return OpenBatches(format, file, options.time_zone.has_value());
                        }));
  ARROW_ASSIGN_OR_RAISE(batches.calendar,
                        BlamingFile(format, [&] { return LegacyCalendar::Of(format, file); }));
  return std::make_unique<StoredReader>(format, std::move(batches), options);
}

Result<std::unique_ptr<InputReader>> OpenArrowStream(
    const std::shared_ptr<arrow::io::InputStream>& stream, const LoadOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const auto reader, BlamingFile("arrow", [&] {
                          return arrow::ipc::RecordBatchStreamReader::Open(stream);
                        }));
  return std::make_unique<StoredReader>("arrow", BatchesOf(reader), options);
}

}  // namespace headrace
