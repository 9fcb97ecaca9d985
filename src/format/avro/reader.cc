#include "format/avro/reader.h"

#include <map>
#include <optional>

#include <arrow/array.h>
#include <arrow/builder.h>

#include "base/bytes.h"
#include "base/error.h"
#include "encoding/varint.h"
#include "format/avro/container.h"
#include "format/avro/schema.h"

namespace headrace {
namespace {

Status Damaged() { return Error(ErrorKind::kCorruptTable, "the Avro data is cut off or damaged"); }

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : bytes_(bytes) {}

  bool at_end() const { return bytes_.empty(); }

  Result<int64_t> Long() {
    const std::optional<uint64_t> value = TakeVarint(bytes_);
    if (!value) return Damaged();
    return UnZigZag(*value);
  }

  Result<std::string_view> Fixed(int64_t size) {
    if (size < 0 || size > std::ssize(bytes_)) return Damaged();
    const std::string_view value = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return value;
  }

  Result<std::string_view> Bytes() {
    ARROW_ASSIGN_OR_RAISE(const int64_t size, Long());
    return Fixed(size);
  }

  // Arrays and maps come in blocks. A negative count is followed by the block's size.
  template <typename ReadItem>
  Status Items(const ReadItem& read_item) {
    while (true) {
      ARROW_ASSIGN_OR_RAISE(int64_t count, Long());
      if (count == 0) return Status::OK();
      if (count < 0) ARROW_RETURN_NOT_OK(Long());
      for (const int step = count < 0 ? 1 : -1; count != 0; count += step) {
        ARROW_RETURN_NOT_OK(read_item());
      }
    }
  }

  Status AppendValue(const AvroType& type, arrow::ArrayBuilder& builder) {
    if (type.null_branch) {
      ARROW_ASSIGN_OR_RAISE(const int64_t branch, Long());
      if (branch == *type.null_branch) return builder.AppendNull();
      if (branch != 1 - *type.null_branch) return Damaged();
    }
    switch (type.kind) {
      case AvroType::Kind::kInt: {
        ARROW_ASSIGN_OR_RAISE(const int64_t value, Long());
        if (value != static_cast<int32_t>(value)) return Damaged();
        return static_cast<arrow::Int32Builder&>(builder).Append(static_cast<int32_t>(value));
      }
      case AvroType::Kind::kLong: {
        ARROW_ASSIGN_OR_RAISE(const int64_t value, Long());
        return static_cast<arrow::Int64Builder&>(builder).Append(value);
      }
      case AvroType::Kind::kString:
      case AvroType::Kind::kBytes: {
        ARROW_ASSIGN_OR_RAISE(const std::string_view value, Bytes());
        return static_cast<arrow::BinaryBuilder&>(builder).Append(value);
      }
      case AvroType::Kind::kArray: {
        auto& lists = static_cast<arrow::ListBuilder&>(builder);
        ARROW_RETURN_NOT_OK(lists.Append());
        return Items([&] { return AppendValue(type.children[0], *lists.value_builder()); });
      }
      case AvroType::Kind::kRecord:
        break;
    }
    auto& records = static_cast<arrow::StructBuilder&>(builder);
    for (int i = 0; i < std::ssize(type.children); ++i) {
      ARROW_RETURN_NOT_OK(AppendValue(type.children[i], *records.field_builder(i)));
    }
    return records.Append();
  }

 private:
  std::string_view bytes_;
};

struct Header {
  AvroType type;
  AvroCodec codec;
  std::string_view marker;
};

Result<Header> ReadHeader(Decoder& file) {
  if (file.Fixed(std::ssize(kAvroMagic)).ValueOr("") != kAvroMagic) {
    return Error(ErrorKind::kCorruptTable, "it is not an Avro file");
  }
  std::map<std::string_view, std::string_view> metadata = {{"avro.codec", "null"}};
  ARROW_RETURN_NOT_OK(file.Items([&] {
    ARROW_ASSIGN_OR_RAISE(const std::string_view key, file.Bytes());
    return file.Bytes().Value(&metadata[key]);
  }));
  ARROW_ASSIGN_OR_RAISE(const std::string_view marker, file.Fixed(kAvroMarkerBytes));
  ARROW_ASSIGN_OR_RAISE(const AvroCodec codec, AvroCodecNamed(metadata["avro.codec"]));
  ARROW_ASSIGN_OR_RAISE(AvroType type, AvroType::Parse(metadata["avro.schema"]));
  if (type.kind != AvroType::Kind::kRecord) return Damaged();
  return Header{std::move(type), codec, marker};
}

Status ReadBlock(Decoder& file, const Header& header, arrow::ArrayBuilder& builder) {
  ARROW_ASSIGN_OR_RAISE(const int64_t count, file.Long());
  ARROW_ASSIGN_OR_RAISE(const std::string_view block, file.Bytes());
  if (count < 0 || file.Fixed(kAvroMarkerBytes).ValueOr("") != header.marker) return Damaged();
  ARROW_ASSIGN_OR_RAISE(const ByteVector bytes, DecompressAvroBlock(header.codec, block));
  Decoder records(AsText(bytes.data(), bytes.size()));
  for (int64_t i = 0; i < count; ++i) {
    ARROW_RETURN_NOT_OK(records.AppendValue(header.type, builder));
  }
  return records.at_end() ? Status::OK() : Damaged();
}

}  // namespace

Result<std::shared_ptr<arrow::StructArray>> ReadAvro(std::string_view file) {
  Decoder decoder(file);
  ARROW_ASSIGN_OR_RAISE(const Header header, ReadHeader(decoder));
  ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(header.type.ToArrow()));
  while (!decoder.at_end()) ARROW_RETURN_NOT_OK(ReadBlock(decoder, header, *builder));
  ARROW_ASSIGN_OR_RAISE(const auto records, builder->Finish());
  return std::static_pointer_cast<arrow::StructArray>(records);
}

}  // namespace headrace
