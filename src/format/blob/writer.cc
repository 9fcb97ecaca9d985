#include "format/blob/writer.h"

#include <algorithm>
#include <atomic>
#include <deque>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/column_stats.h"
#include "columns/layouts.h"
#include "encoding/blob_value.h"
#include "encoding/delta_varint.h"
#include "format/blob/container.h"
#include "format/gathering_file.h"

namespace headrace {
namespace {

// A record whose checksum is worth another thread's while, since its blob is large and in memory.
class LargeRecord {
 public:
  static constexpr size_t kMinContentBytes = size_t{64} << 10;

  LargeRecord(int64_t row, std::string_view content) : row_(row), content_(content) {}

  int64_t row() const { return row_; }
  std::string_view content() const { return content_; }
  int64_t length() const { return std::ssize(content_) + kBlobRecordOverheadBytes; }

  // Thread-safe. Nobody waits: a thread that finds no checksum yet computes it.
  uint32_t Checksum() {
    if (const int64_t known = checksum_; known >= 0) return static_cast<uint32_t>(known);
    const int64_t record_bytes = length();
    const uint32_t checksum =
        UpdateCrc(UpdateCrc(UpdateCrc(0, kBlobRecordMagic), content_), BytesOf(record_bytes));
    checksum_ = checksum;
    return checksum;
  }

 private:
  int64_t row_;
  std::string_view content_;
  std::atomic<int64_t> checksum_ = -1;
};

std::deque<LargeRecord> LargeRecordsOf(const arrow::RecordBatch& batch, const DataType& type) {
  std::deque<LargeRecord> records;
  if (type.kind() != TypeKind::kBlob) return records;
  const arrow::BinaryArray cells(batch.column_data(0));
  for (int64_t row = 0; row < cells.length(); ++row) {
    const std::string_view value = cells.GetView(row);
    if (value.size() < LargeRecord::kMinContentBytes || cells.IsNull(row) ||
        KeepsOlderBlob(batch, row))
      continue;
    if (const std::optional<std::string_view> content = ContentOf(value))
      records.emplace_back(row, *content);
  }
  return records;
}

class BlobWriter final : public FileWriter {
 public:
  BlobWriter(const BlobSettings& settings, const Environment& environment, const std::string& path)
      : settings_(&settings),
        pool_(environment.pool.get()),
        path_(path),
        file_(environment.storage, path) {}

  // Only one thread can append to a file, so others compute the checksums ahead of it.
  Status Write(const arrow::RecordBatch& batch) override {
    std::deque<LargeRecord> large = LargeRecordsOf(batch, type());
    std::atomic<bool> is_over = false;
    const auto write = [&] {
      Status status = WriteRows(batch, large);
      is_over = true;
      return status;
    };
    return pool_->ParallelForBeside(write, large.size(), [&](size_t i) {
      if (!is_over) large[i].Checksum();
      return Status::OK();
    });
  }

  // The sizes are known up to the first row whose blob can be measured only by writing it.
  std::optional<int64_t> RowsToGrowBy(const arrow::RecordBatch& batch, int64_t begin,
                                      int64_t size_bytes) const override {
    if (type().kind() != TypeKind::kBlob) return 1;
    const arrow::BinaryArray cells(batch.column_data(0));
    int64_t end = begin;
    for (; end < cells.length() && size_bytes > 0; ++end) {
      if (cells.IsNull(end)) continue;
      const std::optional<std::string_view> content = ContentOf(cells.GetView(end));
      size_bytes -= content ? std::ssize(*content) + kBlobRecordOverheadBytes : size_bytes;
    }
    return end - begin;
  }

  Status Flush() override { return file_.Flush(); }

  WriterLoad load() const override {
    WriterLoad load = file_.load();
    load.memory_bytes += lengths_.memory_bytes();
    return load;
  }

  Status Finish() override {
    ByteVector tail;
    PutDeltaVarints(lengths_.span(), tail);
    const auto index_bytes = static_cast<int32_t>(tail.size());
    StoreBytes(tail.Extend(sizeof(index_bytes)), index_bytes);
    tail.Push(kBlobVersion);
    ARROW_RETURN_NOT_OK(file_.Finish(AsText(tail.data(), tail.size())));
    if (settings_->is_handed_out) file_.file().Disown();
    return Status::OK();
  }

  void MoveFilesTo(std::vector<WrittenFile>& out) override {
    out.push_back(file_.file().Take(std::ssize(lengths_), {ColumnStats()}));
  }

 private:
  const std::string& name() const { return settings_->field.name; }
  const DataType& type() const { return settings_->field.type; }

  Status WriteRows(const arrow::RecordBatch& batch, std::deque<LargeRecord>& large) {
    const ArrayPtr cells = batch.column(0);
    auto next_large = large.begin();
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      if (KeepsOlderBlob(batch, row)) {
        lengths_.Push(kUnchangedBlob);
      } else if (cells->IsNull(row)) {
        lengths_.Push(kNullBlob);
        if (settings_->listener) ARROW_RETURN_NOT_OK(settings_->listener(name(), std::nullopt));
      } else {
        const bool is_large = next_large != large.end() && next_large->row() == row;
        ARROW_RETURN_NOT_OK(is_large ? WriteLargeRecord(*next_large++) : WriteRecord(*cells, row));
        ARROW_RETURN_NOT_OK(TellListener());
      }
    }
    return Status::OK();
  }

  Status WriteLargeRecord(LargeRecord& record) {
    const int64_t length = record.length();
    lengths_.Push(length);
    ARROW_RETURN_NOT_OK(file_.Put(kBlobRecordMagic));
    if (settings_->listener) untold_.push_back({file_.position(), std::ssize(record.content())});
    ARROW_RETURN_NOT_OK(file_.Put(record.content()));
    ARROW_RETURN_NOT_OK(file_.Put(BytesOf(length)));
    const uint32_t checksum = record.Checksum();
    return file_.Put(BytesOf(checksum));
  }

  Status WriteRecord(const arrow::Array& cells, int64_t row) {
    const int64_t start = file_.position();
    crc_ = 0;
    ARROW_RETURN_NOT_OK(Put(kBlobRecordMagic));
    if (type().kind() == TypeKind::kBlob) {
      ARROW_RETURN_NOT_OK(PutBlob(static_cast<const arrow::BinaryArray&>(cells).GetView(row)));
    } else {
      ARROW_RETURN_NOT_OK(PutBlobContainer(*cells.data(), row, type(),
                                           std::bind_front(&BlobWriter::Put, this),
                                           std::bind_front(&BlobWriter::PutBlob, this)));
    }
    const int64_t length = file_.position() - start + int64_t{sizeof(length) + sizeof(crc_)};
    lengths_.Push(length);
    ARROW_RETURN_NOT_OK(Put(BytesOf(length)));
    return file_.Put(BytesOf(crc_));
  }

  Result<int64_t> PutBlob(std::string_view value) {
    const int64_t start = file_.position();
    ARROW_ASSIGN_OR_RAISE(const auto blob, settings_->sources->Interpret(value));
    if (const auto* source = std::get_if<BlobDescriptor>(&blob)) {
      ARROW_RETURN_NOT_OK(
          Annotate(settings_->sources->Read(*source, std::bind_front(&BlobWriter::Put, this)),
                   "column " + Quote(name())));
    } else {
      ARROW_RETURN_NOT_OK(Put(std::get<std::string_view>(blob)));
    }
    if (settings_->listener) untold_.push_back({start, file_.position() - start});
    return file_.position() - start;
  }

  Status Put(std::string_view bytes) {
    crc_ = UpdateCrc(crc_, bytes);
    return file_.Put(bytes);
  }

  Status TellListener() {
    if (settings_->is_handed_out) {
      ARROW_RETURN_NOT_OK(file_.Flush());
      file_.file().Disown();
    }
    for (const Extent blob : std::exchange(untold_, {})) {
      ARROW_RETURN_NOT_OK(
          settings_->listener(name(), BlobDescriptor{path_, blob.offset, blob.length}));
    }
    return Status::OK();
  }

  const BlobSettings* settings_;
  WorkerPool* pool_;
  std::string path_;
  GatheringFile file_;
  PodVector<int64_t> lengths_;
  uint32_t crc_ = 0;  // The checksum of the current record so far.
  // The blobs of the current record that the listener has not been told of.
  std::vector<Extent> untold_;
};

Status CheckDescriptors(const arrow::ArrayData& array, const DataType& type, Run rows,
                        const BlobSources& sources) {
  const PodVector<std::string_view> blobs = BlobsIn(array, type, rows);
  for (const std::string_view value : blobs.span()) {
    ARROW_ASSIGN_OR_RAISE(const auto blob, sources.Interpret(value));
    if (const auto* source = std::get_if<BlobDescriptor>(&blob))
      ARROW_RETURN_NOT_OK(sources.Check(*source));
  }
  return Status::OK();
}

// Java would refuse to read them.
Status RefuseRepeatedKeys(const arrow::ArrayData& array, const DataType& type, Run rows) {
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const Run cell = {row, row + 1};
    const PodVector<Run> entries = ChildRuns(array, type, {&cell, 1});
    List keys;
    for (const Run run : entries.span()) {
      for (int64_t i = run.begin; i < run.end; ++i) {
        keys.push_back(ValueAt(*array.child_data[0]->child_data[0], i, type.children()[0].type));
      }
    }
    std::ranges::sort(keys, ValueLess);
    if (const auto twice = std::ranges::adjacent_find(keys); twice != keys.end()) {
      return Error(ErrorKind::kInvalidData, "a map of blobs has the key {} twice",
                   twice->ToString());
    }
  }
  return Status::OK();
}

class BlobFormat final : public FileFormat {
 public:
  BlobFormat(BlobSettings settings, Environment environment)
      : settings_(std::move(settings)), environment_(std::move(environment)) {}

  std::string suffix() const override { return ".blob"; }

  RowLimits limits() const override {
    const auto check = [sources = settings_.sources](const arrow::ArrayData& array,
                                                     const DataType& type, Runs runs) {
      for (const Run rows : runs) {
        ARROW_RETURN_NOT_OK(type.kind() == TypeKind::kBlob
                                ? CheckDescriptors(array, type, rows, *sources)
                                : RefuseRepeatedKeys(array, type, rows));
      }
      return Status::OK();
    };
    return {.watched_kinds = {TypeKind::kBlob, TypeKind::kMap}, .check_values = check};
  }

  std::unique_ptr<FileWriter> NewWriter(std::string path) const override {
    return std::make_unique<BlobWriter>(settings_, environment_, path);
  }

 private:
  BlobSettings settings_;
  Environment environment_;
};

}  // namespace

std::unique_ptr<FileFormat> MakeBlobFormat(BlobSettings settings, const Environment& environment) {
  return std::make_unique<BlobFormat>(std::move(settings), environment);
}

bool KeepsOlderBlob(const arrow::RecordBatch& batch, int64_t row) {
  if (batch.num_columns() == 1) return false;
  const arrow::ArrayData& marks = *batch.column_data()[1];
  return arrow::bit_util::GetBit(marks.buffers[1]->data(), marks.offset + row);
}

}  // namespace headrace
