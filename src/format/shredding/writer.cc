#include "format/shredding/writer.h"

#include <map>
#include <mutex>
#include <numeric>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/conform.h"
#include "columns/data_size.h"
#include "format/shredding/shredder.h"
#include "format/shredding/slot_history.h"
#include "format/shredding/stored_arrays.h"
#include "types/arrow_mapping.h"

namespace headrace {
namespace {

// Readers refuse a footer of about 100 MB.
constexpr int64_t kMaxFooterBytes = int64_t{16} << 20;
// An update cannot end its file early. Protobuf, which ORC uses, reads no more than 64 MiB.
constexpr int64_t kMaxReadableFooterBytes = int64_t{60} << 20;

// Rows are shredded a window at a time. A window is about as large as one chunk of a writer, but
// each makes a page of every slot, and small pages compress badly.
constexpr int64_t kWindowsPerBudget = 16;
constexpr int64_t kMinWindowBytes = int64_t{2} << 20;
constexpr int64_t kMaxWindowBytes = int64_t{16} << 20;

// An empty slot of a sparse array takes one bit, and four bytes in the rare mapping that has no
// dictionary. The window of such a mapping is then twice as large as others.
constexpr int64_t kSparseSlotBytes = 2;

// What a null takes in a canonical array.
int64_t NullBytes(const arrow::DataType& type) {
  if (type.id() != arrow::Type::STRUCT) return std::max(type.byte_width(), 4);
  int64_t size_bytes = 0;
  for (const auto& field : type.fields()) size_bytes += NullBytes(*field->type());
  return size_bytes;
}

// What all files with the same numbers of slots share.
struct Shape {
  std::vector<DataField> fields;
  std::shared_ptr<arrow::Schema> schema;
  std::unique_ptr<FileFormat> format;
  int64_t window_rows = 0;
};

class ShreddingFormat final : public FileFormat {
 public:
  ShreddingFormat(FileSchema schema, Environment environment, std::vector<ShreddedColumn> columns,
                  FormatMaker make_inner)
      : schema_(std::move(schema)),
        environment_(std::move(environment)),
        columns_(std::move(columns)),
        make_inner_(std::move(make_inner)) {}

  // Checks the table's own types and options, so that no file can fail on them.
  Status Open() {
    const ShreddingOptions& options = schema_.options.shredding;
    codec_.kind = options.footer_codec;
    window_bytes_ = std::clamp(options.write_buffer_bytes / kWindowsPerBudget, kMinWindowBytes,
                               kMaxWindowBytes);
    return make_inner_(schema_, environment_).Value(&plain_);
  }

  std::string suffix() const override { return plain_->suffix(); }
  RowLimits limits() const override { return plain_->limits(); }
  std::unique_ptr<FileWriter> NewWriter(std::string path) const override {
    return NewSeries()(std::move(path));
  }
  FileSeries NewSeries() const override;

  const std::vector<ShreddedColumn>& columns() const { return columns_; }
  WorkerPool& pool() const { return *environment_.pool; }
  BlockCodec codec() const { return codec_; }
  int64_t window_bytes() const { return window_bytes_; }

  Result<std::shared_ptr<const Shape>> ShapeFor(const std::vector<int32_t>& slot_counts) const {
    const std::scoped_lock lock(mutex_);
    if (auto known = shapes_[slot_counts].lock()) return known;
    std::erase_if(shapes_, [](const auto& entry) { return entry.second.expired(); });
    ARROW_ASSIGN_OR_RAISE(auto shape, MakeShape(slot_counts));
    shapes_[slot_counts] = shape;
    return shape;
  }

 private:
  Result<std::shared_ptr<const Shape>> MakeShape(const std::vector<int32_t>& slot_counts) const {
    FileSchema stored = schema_;
    // Only Parquet's encoders take sparse arrays.
    const bool is_sparse = schema_.options.format == "parquet";
    int64_t row_bytes = 0;
    for (size_t i = 0; i < columns_.size(); ++i) {
      DataField& field = stored.fields[columns_[i].position];
      const ArrowTypePtr value_type = ToArrowType(field.type.children()[1].type);
      row_bytes += slot_counts[i] * (is_sparse ? kSparseSlotBytes : 4 + NullBytes(*value_type));
      std::vector<int32_t> slots(slot_counts[i]);
      std::iota(slots.begin(), slots.end(), 0);
      field = ShreddedField(field, slot_counts[i], slots, /*with_overflow=*/true);
    }
    arrow::FieldVector arrays = ToArrowSchema(stored.fields)->fields();
    for (const ShreddedColumn& column : columns_) {
      auto& field = arrays[column.position];
      if (is_sparse) field = field->WithType(SparseStoredType(field->type()));
    }
    ARROW_ASSIGN_OR_RAISE(auto format, make_inner_(stored, environment_));
    return std::make_shared<const Shape>(Shape{
        stored.fields, arrow::schema(std::move(arrays)), std::move(format),
        std::clamp<int64_t>(window_bytes_ / std::max<int64_t>(row_bytes, 1), 1, kMaxBatchRows)});
  }

  FileSchema schema_;
  Environment environment_;
  std::vector<ShreddedColumn> columns_;
  FormatMaker make_inner_;
  std::unique_ptr<FileFormat> plain_;
  BlockCodec codec_;
  int64_t window_bytes_ = 0;
  mutable std::mutex mutex_;
  mutable std::map<std::vector<int32_t>, std::weak_ptr<const Shape>> shapes_;
};

using Histories = std::shared_ptr<std::vector<SlotHistory>>;  // For each shredded column.

class ShreddingWriter final : public FileWriter {
 public:
  ShreddingWriter(const ShreddingFormat& format, Histories histories, std::string path)
      : format_(&format), histories_(std::move(histories)), path_(std::move(path)) {}

  Status Write(const arrow::RecordBatch& batch) override {
    if (!inner_) ARROW_RETURN_NOT_OK(Open());
    for (int64_t begin = 0; begin < batch.num_rows();) {
      const int64_t count =
          std::min(shape_->window_rows, RowsReaching(batch, begin, format_->window_bytes()));
      arrow::ArrayDataVector arrays = batch.Slice(begin, count)->column_data();
      for (size_t i = 0; i < shredders_.size(); ++i) {
        auto& array = arrays[format_->columns()[i].position];
        ARROW_ASSIGN_OR_RAISE(array,
                              shredders_[i].Shred(*arrow::MakeArray(array), format_->pool()));
      }
      ARROW_RETURN_NOT_OK(
          inner_->Write(*arrow::RecordBatch::Make(shape_->schema, count, std::move(arrays))));
      begin += count;
    }
    return Status::OK();
  }

  void AllowBacklog(const BacklogLimits& limits) override { backlog_limits_ = limits; }
  Status ClearBacklog() override { return inner_ ? inner_->ClearBacklog() : Status::OK(); }

  Status Flush() override { return inner_ ? inner_->Flush() : Status::OK(); }

  WriterLoad load() const override {
    WriterLoad load = inner_ ? inner_->load() : WriterLoad();
    int64_t footer_bytes = 0;
    for (const Shredder& shredder : shredders_) {
      load.memory_bytes += shredder.memory_bytes();
      footer_bytes += shredder.footer_bytes();
    }
    load.size_bytes += footer_bytes / 2;
    load.is_full = footer_bytes >= kMaxFooterBytes;
    return load;
  }

  Status Finish() override {
    if (!shredders_.empty()) ARROW_RETURN_NOT_OK(DescribeMaps());
    return inner_->Finish();
  }

  void MoveFilesTo(std::vector<WrittenFile>& out) override { inner_->MoveFilesTo(out); }

 private:
  Status Open() {
    std::vector<int32_t> slot_counts;
    for (const SlotHistory& history : *histories_) slot_counts.push_back(history.NextSlotCount());
    ARROW_ASSIGN_OR_RAISE(shape_, format_->ShapeFor(slot_counts));
    for (const ShreddedColumn& column : format_->columns())
      shredders_.emplace_back(shape_->schema->field(column.position)->type(), column.policy);
    inner_ = shape_->format->NewWriter(path_);
    inner_->AllowBacklog(backlog_limits_);
    return Status::OK();
  }

  // This happens once, however often Finish is retried.
  Status DescribeMaps() {
    ShreddingInfos infos;
    for (size_t i = 0; i < shredders_.size(); ++i)
      infos[shape_->fields[format_->columns()[i].position].name] = shredders_[i].info();
    ARROW_ASSIGN_OR_RAISE(std::string footer,
                          EncodeShreddingFooter(shape_->fields, infos, format_->codec()));
    if (std::ssize(footer) > kMaxReadableFooterBytes) {
      return Error(ErrorKind::kInvalidArgument,
                   "the distinct keys of shredded column {} take {} MiB in the footer of one file, "
                   "which is more than readers accept",
                   Quote(shape_->fields[format_->columns()[0].position].name), footer.size() >> 20);
    }
    ARROW_RETURN_NOT_OK(inner_->AddFooterEntry(kArrowSchemaKey, footer));
    for (size_t i = 0; i < shredders_.size(); ++i)
      (*histories_)[i].AddFile(shredders_[i].info().max_row_width);
    shredders_.clear();
    return Status::OK();
  }

  const ShreddingFormat* format_;
  Histories histories_;
  std::string path_;
  BacklogLimits backlog_limits_;
  std::shared_ptr<const Shape> shape_;
  std::vector<Shredder> shredders_;
  std::unique_ptr<FileWriter> inner_;
};

FileSeries ShreddingFormat::NewSeries() const {
  const Histories histories = std::make_shared<std::vector<SlotHistory>>();
  for (const ShreddedColumn& column : columns_) histories->emplace_back(column.max_slots);
  return [this, histories](std::string path) {
    return std::make_unique<ShreddingWriter>(*this, histories, std::move(path));
  };
}

}  // namespace

Result<std::unique_ptr<FileFormat>> MakeShreddingFormat(const FileSchema& schema,
                                                        const Environment& environment,
                                                        std::vector<ShreddedColumn> columns,
                                                        FormatMaker make_inner) {
  auto format = std::make_unique<ShreddingFormat>(schema, environment, std::move(columns),
                                                  std::move(make_inner));
  ARROW_RETURN_NOT_OK(format->Open());
  return format;
}

}  // namespace headrace
