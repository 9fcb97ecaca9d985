#include "format/avro/reader.h"

#include <map>
#include <utility>

#include <arrow/builder.h>
#include <arrow/io/interfaces.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/last_parsed.h"
#include "base/process_local.h"
#include "columns/conform.h"
#include "format/avro/container.h"
#include "format/avro/decoder.h"

namespace headrace {
namespace {

// The part of a file that is not yet read.
class FileCursor {
 public:
  FileCursor(std::shared_ptr<arrow::io::RandomAccessFile> file, int64_t size_bytes)
      : file_(std::move(file)), size_bytes_(size_bytes) {}

  bool at_end() const { return position_ == size_bytes_; }

  /// The view lasts until the next call.
  Result<std::string_view> Fixed(int64_t size) {
    ARROW_ASSIGN_OR_RAISE(const std::string_view bytes, Peek(size));
    if (std::ssize(bytes) != size) return DamagedAvro();
    position_ += size;
    return bytes;
  }

  Result<int64_t> Long() {
    constexpr int64_t kMaxBytes = 10;
    ARROW_ASSIGN_OR_RAISE(const std::string_view bytes,
                          Peek(std::min(kMaxBytes, size_bytes_ - position_)));
    AvroDecoder decoder(bytes);
    ARROW_ASSIGN_OR_RAISE(const int64_t value, decoder.Long());
    position_ += std::ssize(bytes) - std::ssize(decoder.rest());
    return value;
  }

  Result<std::string_view> Bytes() {
    ARROW_ASSIGN_OR_RAISE(const int64_t size, Long());
    return Fixed(size);
  }

 private:
  Result<std::string_view> Peek(int64_t size) {
    constexpr int64_t kWindowBytes = int64_t{256} << 10;
    const int64_t left = size_bytes_ - position_;
    if (size < 0 || size > std::min(left, 2 * kMaxAvroBlockBytes)) return DamagedAvro();
    if (!window_ || position_ + size > window_start_ + window_->size()) {
      ARROW_ASSIGN_OR_RAISE(window_,
                            file_->ReadAt(position_, std::clamp(kWindowBytes, size, left)));
      window_start_ = position_;
    }
    return std::string_view(*window_).substr(position_ - window_start_, size);
  }

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  int64_t size_bytes_;
  int64_t position_ = 0;
  std::shared_ptr<arrow::Buffer> window_;
  int64_t window_start_ = 0;
};

struct Header {
  AvroType type;
  BlockCodec codec;
  std::string marker;
};

Result<std::map<std::string, std::string>> ReadMetadata(FileCursor& file) {
  if (file.Fixed(std::ssize(kAvroMagic)).ValueOr("") != kAvroMagic) {
    return Error(ErrorKind::kCorruptTable, "it is not an Avro file");
  }
  std::map<std::string, std::string> metadata = {{"avro.codec", "null"}};
  while (true) {
    ARROW_ASSIGN_OR_RAISE(int64_t count, file.Long());
    if (count == 0) return metadata;
    if (count < 0) ARROW_RETURN_NOT_OK(file.Long());
    for (const int step = count < 0 ? 1 : -1; count != 0; count += step) {
      ARROW_ASSIGN_OR_RAISE(const std::string_view key, file.Bytes());
      std::string& value = metadata[std::string(key)];
      ARROW_ASSIGN_OR_RAISE(value, file.Bytes());
    }
  }
}

Result<Header> ReadHeader(FileCursor& file, bool follows_avro_spec) {
  ARROW_ASSIGN_OR_RAISE(auto metadata, ReadMetadata(file));
  ARROW_ASSIGN_OR_RAISE(const std::string_view marker, file.Fixed(kAvroMarkerBytes));
  ARROW_ASSIGN_OR_RAISE(const BlockCodec codec, AvroCodecNamed(metadata["avro.codec"]));
  const std::string& schema = metadata["avro.schema"];
  // The many small manifests of a table have one schema, which takes longer to parse than they do.
  ARROW_ASSIGN_OR_RAISE(AvroType type, follows_avro_spec ? AvroType::ParseForeign(schema)
                                                         : ProcessLocal<LastParsed<AvroType>>().Of(
                                                               schema, AvroType::Parse));
  if (type.arrow_type->id() != arrow::Type::STRUCT) return DamagedAvro();
  return Header{std::move(type), codec, std::string(marker)};
}

class AvroStream final : public arrow::RecordBatchReader {
 public:
  AvroStream(FileCursor file, Header header, int64_t batch_bytes)
      : file_(std::move(file)), header_(std::move(header)), batch_bytes_(batch_bytes) {}

  // If `columns` is null, all columns are selected.
  Status Select(const std::vector<DataField>* columns) {
    arrow::FieldVector fields;
    for (const auto& field : header_.type.arrow_type->fields()) {
      builders_.push_back(nullptr);
      if (columns != nullptr && std::ranges::count(*columns, field->name(), &DataField::name) == 0)
        continue;
      ARROW_ASSIGN_OR_RAISE(auto builder, arrow::MakeBuilder(field->type()));
      builders_.back() = builder.get();
      selected_.push_back(std::move(builder));
      fields.push_back(field);
    }
    schema_ = arrow::schema(std::move(fields));
    return Status::OK();
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  Status ReadNext(BatchPtr* batch) override {
    *batch = nullptr;
    int64_t row_count = 0;
    for (int64_t size_bytes = 0; size_bytes < batch_bytes_ && row_count < kMaxBatchRows;
         ++row_count) {
      while (records_left_ == 0 && !file_.at_end()) ARROW_RETURN_NOT_OK(ReadBlock());
      if (records_left_ == 0) break;
      ARROW_ASSIGN_OR_RAISE(const int64_t row_bytes, records_.Record(header_.type, builders_));
      size_bytes += row_bytes;
      if (--records_left_ == 0 && !records_.rest().empty()) return DamagedAvro();
    }
    if (row_count == 0) return Status::OK();
    arrow::ArrayVector columns(selected_.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(columns[i], selected_[i]->Finish());
    }
    *batch = arrow::RecordBatch::Make(schema_, row_count, std::move(columns));
    return Status::OK();
  }

 private:
  Status ReadBlock() {
    ARROW_ASSIGN_OR_RAISE(records_left_, file_.Long());
    ARROW_ASSIGN_OR_RAISE(const std::string_view compressed, file_.Bytes());
    block_.Truncate(0);
    ARROW_RETURN_NOT_OK(DecompressAvroBlock(header_.codec, compressed, block_));
    records_ = AvroDecoder(AsText(block_.data(), block_.size()));
    ARROW_ASSIGN_OR_RAISE(const std::string_view marker, file_.Fixed(kAvroMarkerBytes));
    const bool counts_fit = records_left_ > 0 || (records_left_ == 0 && block_.empty());
    return counts_fit && marker == header_.marker ? Status::OK() : DamagedAvro();
  }

  FileCursor file_;
  Header header_;
  int64_t batch_bytes_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::unique_ptr<arrow::ArrayBuilder>> selected_;
  std::vector<arrow::ArrayBuilder*> builders_;  // For each field of the file.
  ByteVector block_;
  AvroDecoder records_;
  int64_t records_left_ = 0;
};

Result<FileRows> Open(std::shared_ptr<arrow::io::RandomAccessFile> file,
                      const std::vector<DataField>* columns, int64_t batch_bytes) {
  ARROW_ASSIGN_OR_RAISE(const int64_t size_bytes, file->GetSize());
  FileCursor cursor(std::move(file), size_bytes);
  ARROW_ASSIGN_OR_RAISE(Header header,
                        ReadHeader(cursor, /*follows_avro_spec=*/columns == nullptr));
  auto stream = std::make_shared<AvroStream>(std::move(cursor), std::move(header), batch_bytes);
  ARROW_RETURN_NOT_OK(stream->Select(columns));
  return stream;
}

}  // namespace

Result<FileRows> OpenAvro(std::shared_ptr<arrow::io::RandomAccessFile> file,
                          const ReadRequest& request) {
  return Open(std::move(file), &request.columns, request.batch_bytes);
}

Result<FileRows> OpenForeignAvro(std::shared_ptr<arrow::io::RandomAccessFile> file) {
  return Open(std::move(file), nullptr, kReadBatchBytes);
}

Result<std::map<std::string, std::string>> AvroHeaderEntries(
    std::shared_ptr<arrow::io::RandomAccessFile> file) {
  ARROW_ASSIGN_OR_RAISE(const int64_t size_bytes, file->GetSize());
  FileCursor cursor(std::move(file), size_bytes);
  return ReadMetadata(cursor);
}

}  // namespace headrace
