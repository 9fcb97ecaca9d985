#include "format/avro/writer.h"

#include <utility>

#include <arrow/io/interfaces.h>

#include "base/bytes.h"
#include "columns/data_size.h"
#include "columns/stats_collector.h"
#include "format/avro/container.h"
#include "format/avro/encoder.h"
#include "format/avro/schema.h"
#include "format/output_file.h"

namespace headrace {
namespace {

using Sink = std::shared_ptr<arrow::io::OutputStream>;

// A block ends with the row that fills it, and values take at most four times their size in memory.
// So with these limits, every block that we write is one that we read.
constexpr int64_t kMaxRowBytes = kMaxAvroBlockBytes * 3 / 16;
constexpr int64_t kMaxBlockOptionBytes = kMaxAvroBlockBytes / 16;

// Two varints and the marker.
constexpr size_t kMaxBlockFrameBytes = 20 + kAvroMarkerBytes;

// Blocks wait in memory up to this size, so that a small file is not kept open.
constexpr int64_t kMaxUnwrittenBytes = int64_t{8} << 20;

// What all files of one schema share.
struct Blueprint {
  std::vector<DataField> fields;
  Environment environment;
  BlockCodec codec;
  int64_t block_bytes = kAvroBlockBytes;
  std::string suffix = {};
  std::vector<StatsMode> stats_modes = {};
  std::string schema_json = {};
};

class AvroWriter final : public FileWriter {
 public:
  AvroWriter(const Blueprint& blueprint, std::string path)
      : blueprint_(&blueprint),
        file_(blueprint.environment.storage, std::move(path)),
        stats_(blueprint.fields, blueprint.stats_modes),
        marker_(AvroMarkerOf(blueprint.environment.new_uuid())) {}

  Status Write(const arrow::RecordBatch& batch) override {
    std::vector<Run> ranges;
    for (int64_t begin = 0; begin < batch.num_rows(); begin = ranges.back().end) {
      ranges.push_back({begin, begin + RowsReaching(batch, begin, blueprint_->block_bytes)});
    }
    std::vector<ByteVector> blocks(ranges.size());
    ARROW_RETURN_NOT_OK(blueprint_->environment.pool->ParallelForIf(
        ranges.size() > 1, stats_.column_count() + ranges.size(), [&](size_t task) {
          if (task < ranges.size()) return EncodeBlock(batch, ranges[task], blocks[task]);
          stats_.Add(batch, task - ranges.size());
          return Status::OK();
        }));

    for (ByteVector& block : blocks) {
      unwritten_bytes_ += std::ssize(block);
      unwritten_.push_back(std::move(block));
    }
    row_count_ += batch.num_rows();
    return unwritten_bytes_ < kMaxUnwrittenBytes ? Status::OK() : Flush();
  }

  Status Flush() override {
    return file_.Append([&](const Sink& sink) { return Drain(sink); });
  }

  WriterLoad load() const override {
    constexpr int64_t kOverheadBytesPerBlock = 256;
    return {file_.size_bytes() + unwritten_bytes_,
            unwritten_bytes_ + (kOverheadBytesPerBlock * std::ssize(unwritten_)),
            file_.is_open() ? 1 : 0};
  }

  Status Finish() override {
    return file_.Finish([&](const Sink& sink) { return Drain(sink); });
  }

  void MoveFilesTo(std::vector<WrittenFile>& out) override {
    out.push_back(file_.Take(row_count_, stats_.Finish()));
  }

 private:
  Status EncodeBlock(const arrow::RecordBatch& batch, Run rows, ByteVector& block) const {
    ByteVector records;
    records.Reserve(DataBytes(batch, rows.begin, rows.end));
    PutAvroRecords(batch, blueprint_->fields, rows, records);
    ByteVector compressed;
    ARROW_RETURN_NOT_OK(
        CompressAvroBlock(blueprint_->codec, AsText(records.data(), records.size()), compressed));
    block.Reserve(compressed.size() + kMaxBlockFrameBytes);
    PutAvroBlock(rows.end - rows.begin, compressed, marker_, block);
    return Status::OK();
  }

  Status Drain(const Sink& sink) {
    if (file_.size_bytes() == 0) {
      ByteVector header;
      PutAvroHeader(blueprint_->schema_json, blueprint_->codec, marker_, header);
      ARROW_RETURN_NOT_OK(sink->Write(header.Release()));
    }
    for (const ByteVector& block : std::exchange(unwritten_, {}))
      ARROW_RETURN_NOT_OK(sink->Write(block.data(), std::ssize(block)));
    unwritten_bytes_ = 0;
    return Status::OK();
  }

  const Blueprint* blueprint_;
  OutputFile file_;
  FileStats stats_;
  std::string marker_;
  std::vector<ByteVector> unwritten_;
  int64_t unwritten_bytes_ = 0;
  int64_t row_count_ = 0;
};

class AvroFormat final : public FileFormat {
 public:
  explicit AvroFormat(Blueprint blueprint) : blueprint_(std::move(blueprint)) {}

  std::string suffix() const override { return blueprint_.suffix; }
  RowLimits limits() const override { return {.max_row_bytes = kMaxRowBytes}; }

  std::unique_ptr<FileWriter> NewWriter(std::string path) const override {
    return std::make_unique<AvroWriter>(blueprint_, std::move(path));
  }

 private:
  Blueprint blueprint_;
};

}  // namespace

Result<std::unique_ptr<FileFormat>> MakeAvroFormat(const FileSchema& schema,
                                                   const Environment& environment) {
  const DataFileOptions& options = schema.options;
  Blueprint blueprint{schema.fields, environment, BlockCodec::Of(options.compression)};
  blueprint.suffix = options.suffix;
  // A block is a unit of compression, not of reading, so a larger one would gain nothing.
  if (options.block_bytes)
    blueprint.block_bytes = std::min(*options.block_bytes, kMaxBlockOptionBytes);
  blueprint.stats_modes = options.stats.ModesOf(schema.fields);
  ARROW_ASSIGN_OR_RAISE(blueprint.schema_json, AvroSchemaJson(blueprint.fields));
  return std::make_unique<AvroFormat>(std::move(blueprint));
}

}  // namespace headrace
