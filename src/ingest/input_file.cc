#include "ingest/input_file.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/io/file.h>

#include "base/error.h"
#include "base/text.h"
#include "format/parquet/reader.h"
#include "ingest/blob_files.h"
#include "ingest/csv_rows.h"

namespace headrace {
namespace {

class ParquetRows final : public InputRows {
 public:
  explicit ParquetRows(std::shared_ptr<ParquetStream> stream) : stream_(std::move(stream)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return stream_->schema(); }

  Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    ARROW_RETURN_NOT_OK(Blame(stream_->ReadNext(batch), ErrorKind::kInvalidData, "bad Parquet"));
    if (*batch) rows_read_ += (*batch)->num_rows();
    return Status::OK();
  }

  double fraction_read() const override {
    return static_cast<double>(rows_read_) /
           static_cast<double>(std::max<int64_t>(stream_->row_count(), 1));
  }

 private:
  std::shared_ptr<ParquetStream> stream_;
  int64_t rows_read_ = 0;
};

}  // namespace

Result<InputFile> InputFile::Find(const std::string& path) {
  std::error_code code;
  const auto size_bytes = static_cast<int64_t>(std::filesystem::file_size(path, code));
  if (code) {
    return Error(ErrorKind::kInvalidArgument, "cannot read {}: {}", path,
                 code == std::errc::not_supported ? "it is not a regular file" : code.message());
  }
  InputFile file{path, Kind::kCsv, size_bytes};
  const std::string extension = AsciiLower(std::filesystem::path(path).extension().string());
  if (extension == ".csv") return file;

  ARROW_ASSIGN_OR_RAISE(const auto bytes, file.OpenBytes());
  ARROW_ASSIGN_OR_RAISE(const auto magic, Annotate(bytes->Read(4), path));
  if (std::string_view(*magic) != "PAR1" && extension != ".parquet") {
    return Error(ErrorKind::kUnsupported, "{} is not Parquet, and its name does not end in .csv",
                 path);
  }
  file.kind = Kind::kParquet;
  return file;
}

Result<std::shared_ptr<arrow::io::RandomAccessFile>> InputFile::OpenBytes() const {
  return arrow::io::ReadableFile::Open(path);
}

Result<std::shared_ptr<InputRows>> InputFile::OpenRows(const Schema& table) const {
  if (kind == Kind::kFolderOfBlobs) return OpenFolderRows(path);
  ARROW_ASSIGN_OR_RAISE(auto bytes, OpenBytes());
  if (kind == Kind::kCsv) return OpenCsvRows(std::move(bytes), table.fields);
  ARROW_ASSIGN_OR_RAISE(
      auto stream, Blame(OpenParquet(bytes, std::nullopt), ErrorKind::kInvalidData, "bad Parquet"));
  return std::make_shared<ParquetRows>(std::move(stream));
}

}  // namespace headrace
