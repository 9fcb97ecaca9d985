#include "format/avro/writer.h"

#include <string>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "base/bytes.h"
#include "encoding/varint.h"
#include "format/avro/schema.h"
#include "format/output_file.h"

namespace headrace {
namespace {

using Sink = std::shared_ptr<arrow::io::OutputStream>;

constexpr size_t kBlockBytes = size_t{64} << 10;

void PutLong(int64_t value, ByteVector& out) { PutVarint(ZigZag(value), out); }

void PutBytes(std::string_view bytes, ByteVector& out) {
  PutLong(std::ssize(bytes), out);
  out.Append(AsBytes(bytes), bytes.size());
}

void PutValue(const arrow::ArrayData& array, int64_t row, const DataType& type, ByteVector& out);

void PutFields(const arrow::ArrayDataVector& arrays, int64_t row,
               const std::vector<DataField>& fields, ByteVector& out) {
  for (size_t i = 0; i < fields.size(); ++i) PutValue(*arrays[i], row, fields[i].type, out);
}

void PutValue(const arrow::ArrayData& array, int64_t row, const DataType& type, ByteVector& out) {
  if (type.nullable()) {
    PutLong(array.IsNull(row) ? 0 : 1, out);  // The branch of ["null", type].
    if (array.IsNull(row)) return;
  }
  switch (array.type->id()) {
    case arrow::Type::INT8:
      return PutLong(array.GetValues<int8_t>(1)[row], out);
    case arrow::Type::INT16:
      return PutLong(array.GetValues<int16_t>(1)[row], out);
    case arrow::Type::INT32:
      return PutLong(array.GetValues<int32_t>(1)[row], out);
    case arrow::Type::STRING:
    case arrow::Type::BINARY: {
      const int32_t* offsets = array.GetValues<int32_t>(1) + row;
      return PutBytes(AsText(array.GetValues<uint8_t>(2, offsets[0]), offsets[1] - offsets[0]),
                      out);
    }
    case arrow::Type::LIST: {
      // Blocks of items, each after its count, and then a count of 0.
      const int32_t* offsets = array.GetValues<int32_t>(1) + row;
      if (offsets[1] > offsets[0]) PutLong(offsets[1] - offsets[0], out);
      for (int32_t item = offsets[0]; item < offsets[1]; ++item) {
        PutValue(*array.child_data[0], item, type.children()[0].type, out);
      }
      return PutLong(0, out);
    }
    case arrow::Type::STRUCT:
      return PutFields(array.child_data, array.offset + row, type.children(), out);
    default:
      return PutLong(array.GetValues<int64_t>(1)[row], out);
  }
}

// What all files of one schema share.
struct Blueprint {
  std::vector<DataField> fields;
  std::string schema_json;
  AvroCodec codec;
  Environment environment;
};

class AvroWriter final : public FileWriter {
 public:
  AvroWriter(const Blueprint& blueprint, std::string path)
      : blueprint_(&blueprint), file_(blueprint.environment.storage, std::move(path)) {
    std::string uuid = blueprint.environment.new_uuid();
    std::erase(uuid, '-');
    marker_ = uuid.substr(uuid.size() - kAvroMarkerBytes);

    unwritten_.Append(AsBytes(kAvroMagic), kAvroMagic.size());
    PutLong(2, unwritten_);
    PutBytes("avro.schema", unwritten_);
    PutBytes(blueprint.schema_json, unwritten_);
    PutBytes("avro.codec", unwritten_);
    PutBytes(NameOf(blueprint.codec), unwritten_);
    PutLong(0, unwritten_);
    unwritten_.Append(AsBytes(marker_), marker_.size());
  }

  Status Write(const arrow::RecordBatch& batch) override {
    ByteVector records;
    int64_t record_count = 0;
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      PutFields(batch.column_data(), row, blueprint_->fields, records);
      ++record_count;
      if (records.size() >= kBlockBytes || row + 1 == batch.num_rows()) {
        ARROW_RETURN_NOT_OK(AddBlock(records, std::exchange(record_count, 0)));
        records.Truncate(0);
      }
    }
    return Status::OK();
  }

  Status Flush() override {
    return file_.Append([&](const Sink& sink) { return Drain(sink); });
  }

  WriterLoad load() const override {
    return {file_.size_bytes() + std::ssize(unwritten_), unwritten_.memory_bytes(),
            file_.is_open() ? 1 : 0};
  }

  Status Finish() override {
    return file_.Finish([&](const Sink& sink) { return Drain(sink); });
  }

  void MoveFilesTo(std::vector<WrittenFile>& out) override {
    out.push_back(file_.Take(row_count_, {}));
  }

 private:
  Status AddBlock(const ByteVector& records, int64_t record_count) {
    ARROW_ASSIGN_OR_RAISE(
        const ByteVector block,
        CompressAvroBlock(blueprint_->codec, AsText(records.data(), records.size())));
    PutLong(record_count, unwritten_);
    PutBytes(AsText(block.data(), block.size()), unwritten_);
    unwritten_.Append(AsBytes(marker_), marker_.size());
    row_count_ += record_count;
    return Status::OK();
  }

  Status Drain(const Sink& sink) { return sink->Write(unwritten_.Release()); }

  const Blueprint* blueprint_;
  OutputFile file_;
  std::string marker_;
  ByteVector unwritten_;
  int64_t row_count_ = 0;
};

class AvroFormat final : public FileFormat {
 public:
  explicit AvroFormat(Blueprint blueprint) : blueprint_(std::move(blueprint)) {}

  std::string suffix() const override { return ".avro"; }

  std::unique_ptr<FileWriter> NewWriter(std::string path) const override {
    return std::make_unique<AvroWriter>(blueprint_, std::move(path));
  }

 private:
  Blueprint blueprint_;
};

}  // namespace

Result<std::unique_ptr<FileFormat>> MakeAvroFormat(const std::vector<DataField>& fields,
                                                   AvroCodec codec,
                                                   const Environment& environment) {
  ARROW_ASSIGN_OR_RAISE(std::string schema_json, AvroSchemaJson(fields));
  return std::make_unique<AvroFormat>(
      Blueprint{fields, std::move(schema_json), codec, environment});
}

}  // namespace headrace
