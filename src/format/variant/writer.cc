#include "format/variant/writer.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/memory.h"
#include "columns/column_buffer.h"
#include "columns/conform.h"
#include "columns/data_size.h"
#include "format/variant/inference.h"
#include "format/variant/layout.h"
#include "format/variant/shredder.h"
#include "types/arrow_mapping.h"
#include "types/fields.h"
#include "types/nesting.h"

namespace headrace {
namespace {

// A sample, and a window of rows that are shredded at once, are about as large as a writer's chunk.
// A window makes a page of every column, and small pages compress badly.
constexpr int64_t kSamplesPerBudget = 16;
constexpr int64_t kMinSampleBytes = int64_t{64} << 10;
constexpr int64_t kMinVariantWindowBytes = int64_t{2} << 20;
constexpr int64_t kMaxSampleBytes = int64_t{16} << 20;
// A file has no size while its sample is gathered, so the sample must be small beside its target.
constexpr int64_t kSamplesPerFile = 4;

// The position of a column, and then of a field in each ROW on the way to a variant.
using VariantPath = std::vector<int>;

void FindVariants(const std::vector<DataField>& fields, VariantPath path,
                  std::vector<VariantPath>& found) {
  path.push_back(0);
  for (const DataField& field : fields) {
    if (field.type.kind() == TypeKind::kVariant) found.push_back(path);
    if (field.type.kind() == TypeKind::kRow && std::ssize(path) < kMaxColumnDepth)
      FindVariants(field.type.children(), path, found);
    ++path.back();
  }
}

std::vector<DataField> WithTypeAt(std::vector<DataField> fields, std::span<const int> path,
                                  const DataType& replacement) {
  DataType& type = fields[path[0]].type;
  type = path.size() == 1
             ? replacement.WithNullable(type.nullable())
             : WithChildren(type, WithTypeAt(type.children(), path.subspan(1), replacement));
  return fields;
}

Result<ArrayPtr> WithArrayAt(const ArrayPtr& array, std::span<const int> path,
                             const ArrayPtr& replacement) {
  if (path.empty()) return replacement;
  const auto& rows = static_cast<const arrow::StructArray&>(*array);
  std::vector<ArrayPtr> children = rows.fields();
  arrow::FieldVector fields = rows.type()->fields();
  ArrayPtr& child = children[path[0]];
  ARROW_ASSIGN_OR_RAISE(child, WithArrayAt(child, path.subspan(1), replacement));
  fields[path[0]] = fields[path[0]]->WithType(child->type());
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityFromZero(rows));
  return arrow::StructArray::Make(children, fields, std::move(validity));
}

// The variants at one path of a batch. Those beneath a null ROW are null.
class VariantCells {
 public:
  static Result<VariantCells> At(const arrow::RecordBatch& batch, const VariantPath& path) {
    ArrayPtr array = batch.column(path[0]);
    for (const int field : std::span(path).subspan(1)) {
      ARROW_ASSIGN_OR_RAISE(array, static_cast<const arrow::StructArray&>(*array).GetFlattenedField(
                                       field, DataPool()));
    }
    return VariantCells(std::static_pointer_cast<arrow::StructArray>(array));
  }

  bool IsNull(int64_t row) const { return variants_->IsNull(row); }
  std::string_view value(int64_t row) const { return values_->GetView(row); }
  std::string_view metadata(int64_t row) const { return metadata_->GetView(row); }

 private:
  explicit VariantCells(std::shared_ptr<arrow::StructArray> variants)
      : variants_(std::move(variants)),
        values_(std::static_pointer_cast<arrow::BinaryArray>(variants_->field(0))),
        metadata_(std::static_pointer_cast<arrow::BinaryArray>(variants_->field(1))) {}

  std::shared_ptr<arrow::StructArray> variants_;
  std::shared_ptr<arrow::BinaryArray> values_;
  std::shared_ptr<arrow::BinaryArray> metadata_;
};

// What all files of a format share.
struct VariantPlan {
  FileSchema schema;
  Environment environment;
  std::vector<VariantPath> paths = {};
  std::vector<DataType> given_shapes = {};  // For each path, unless the shapes are inferred.
  int64_t sample_bytes = 0;
  int64_t window_bytes = 0;
};

// Writes a file whose shapes are known.
class ShapedWriter final : public FileWriter {
 public:
  ShapedWriter(const VariantPlan& plan, std::vector<DataType> shapes, std::string path)
      : plan_(&plan), shapes_(std::move(shapes)), path_(std::move(path)) {}

  Status Write(const arrow::RecordBatch& batch) override {
    if (!inner_) ARROW_RETURN_NOT_OK(Open());
    // Shredders are made anew, so that the many writers of a table hold no memory between calls.
    std::vector<Shredding> shreddings;
    for (size_t i = 0; i < shapes_.size(); ++i) {
      if (shapes_[i].kind() == TypeKind::kVariant) continue;
      ARROW_ASSIGN_OR_RAISE(VariantCells cells, VariantCells::At(batch, plan_->paths[i]));
      ARROW_ASSIGN_OR_RAISE(auto shredder, VariantShredder::Make(shapes_[i]));
      shreddings.push_back({plan_->paths[i], std::move(cells), std::move(shredder)});
    }
    for (int64_t begin = 0; begin < batch.num_rows();) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr window, ShredWindow(batch, begin, shreddings));
      ARROW_RETURN_NOT_OK(inner_->Write(*window));
      begin += window->num_rows();
    }
    return Status::OK();
  }

  Status Flush() override { return inner_ ? inner_->Flush() : Status::OK(); }
  WriterLoad load() const override { return inner_ ? inner_->load() : WriterLoad(); }
  Status Finish() override { return inner_->Finish(); }
  void MoveFilesTo(std::vector<WrittenFile>& out) override { inner_->MoveFilesTo(out); }

 private:
  struct Shredding {
    std::span<const int> path;
    VariantCells cells;
    std::unique_ptr<VariantShredder> shredder;
  };

  Status Open() {
    FileSchema stored = plan_->schema;
    for (size_t i = 0; i < shapes_.size(); ++i) {
      if (shapes_[i].kind() == TypeKind::kVariant) continue;
      stored.fields =
          WithTypeAt(std::move(stored.fields), plan_->paths[i], ShreddedVariantType(shapes_[i]));
    }
    schema_ = ToArrowSchema(stored.fields);
    ARROW_ASSIGN_OR_RAISE(format_, MakeFileFormat(stored, plan_->environment));
    inner_ = format_->NewWriter(path_);
    return Status::OK();
  }

  Result<BatchPtr> ShredWindow(const arrow::RecordBatch& batch, int64_t begin,
                               const std::vector<Shredding>& shreddings) const {
    int64_t end = begin;
    for (int64_t bytes = 0; end < batch.num_rows() && bytes < plan_->window_bytes; ++end) {
      bytes = 0;
      for (const auto& [path, cells, shredder] : shreddings) {
        ARROW_RETURN_NOT_OK(cells.IsNull(end)
                                ? shredder->AppendNull()
                                : shredder->Append(cells.value(end), cells.metadata(end)));
        bytes += shredder->size_bytes();
      }
    }
    std::vector<ArrayPtr> columns = batch.Slice(begin, end - begin)->columns();
    for (const auto& [path, cells, shredder] : shreddings) {
      ARROW_ASSIGN_OR_RAISE(const ArrayPtr shredded, shredder->Finish());
      ARROW_ASSIGN_OR_RAISE(columns[path[0]],
                            WithArrayAt(columns[path[0]], path.subspan(1), shredded));
    }
    return arrow::RecordBatch::Make(schema_, end - begin, std::move(columns));
  }

  const VariantPlan* plan_;
  std::vector<DataType> shapes_;
  std::string path_;
  std::shared_ptr<arrow::Schema> schema_;
  std::unique_ptr<FileFormat> format_;
  std::unique_ptr<FileWriter> inner_;
};

// Holds back the first rows of a file, and infers its shapes from them.
class SamplingWriter final : public FileWriter {
 public:
  SamplingWriter(const VariantPlan& plan, std::shared_ptr<ShapeInference> inference,
                 std::string path)
      : plan_(&plan), inference_(std::move(inference)), path_(std::move(path)) {}

  Status Write(const arrow::RecordBatch& batch) override {
    if (inner_) return inner_->Write(batch);
    const int64_t count = std::min(inference_->sample_rows() - row_count_,
                                   RowsReaching(batch, 0, plan_->sample_bytes - data_bytes_));
    schema_ = batch.schema();
    for (int i = 0; i < batch.num_columns(); ++i) {
      if (row_count_ == 0) sample_.push_back(ColumnBuffer::Make(schema_->field(i)->type()));
      sample_[i]->Append(*batch.column_data(i), {0, count});
    }
    row_count_ += count;
    data_bytes_ += DataBytes(batch, 0, count);
    if (row_count_ < inference_->sample_rows() && data_bytes_ < plan_->sample_bytes)
      return Status::OK();
    ARROW_RETURN_NOT_OK(EndSample());
    return count < batch.num_rows() ? inner_->Write(*batch.Slice(count)) : Status::OK();
  }

  Status Flush() override {
    ARROW_RETURN_NOT_OK(EndSample());
    return inner_ ? inner_->Flush() : Status::OK();
  }

  WriterLoad load() const override {
    WriterLoad load = inner_ ? inner_->load() : WriterLoad();
    for (const auto& column : sample_) load.memory_bytes += column->memory_bytes();
    return load;
  }

  Status Finish() override {
    if (lost_rows_.ok()) lost_rows_ = CatchExceptions([&] { return EndSample(); });
    ARROW_RETURN_NOT_OK(lost_rows_);
    return inner_->Finish();
  }

  void MoveFilesTo(std::vector<WrittenFile>& out) override { inner_->MoveFilesTo(out); }

 private:
  Status EndSample() {
    if (sample_.empty()) return Status::OK();
    arrow::ArrayDataVector arrays;
    for (const auto& column : std::exchange(sample_, {})) arrays.push_back(column->Finish());
    const BatchPtr rows = arrow::RecordBatch::Make(schema_, row_count_, std::move(arrays));
    for (size_t i = 0; i < plan_->paths.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(const VariantCells cells, VariantCells::At(*rows, plan_->paths[i]));
      for (int64_t row = 0; row < row_count_; ++row) {
        if (!cells.IsNull(row)) inference_->Add(i, cells.value(row), cells.metadata(row));
      }
    }
    inner_ = std::make_unique<ShapedWriter>(*plan_, inference_->Choose(), path_);
    return inner_->Write(*rows);
  }

  const VariantPlan* plan_;
  std::shared_ptr<ShapeInference> inference_;
  std::string path_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::unique_ptr<ColumnBuffer>> sample_;
  int64_t row_count_ = 0;
  int64_t data_bytes_ = 0;
  std::unique_ptr<FileWriter> inner_;  // Null until the sample ends.
  Status lost_rows_;
};

class VariantShreddingFormat final : public FileFormat {
 public:
  VariantShreddingFormat(std::unique_ptr<FileFormat> plain, VariantPlan plan,
                         std::optional<VariantInferenceOptions> inference)
      : plain_(std::move(plain)), plan_(std::move(plan)), inference_(inference) {}

  std::string suffix() const override { return plain_->suffix(); }
  RowLimits limits() const override { return plain_->limits(); }

  std::unique_ptr<FileWriter> NewWriter(std::string path) const override {
    return NewSeries()(std::move(path));
  }

  FileSeries NewSeries() const override {
    if (!inference_) {
      return [this](std::string path) {
        return std::make_unique<ShapedWriter>(plan_, plan_.given_shapes, std::move(path));
      };
    }
    const auto inference = std::make_shared<ShapeInference>(plan_.paths.size(), *inference_);
    return [this, inference](std::string path) {
      return std::make_unique<SamplingWriter>(plan_, inference, std::move(path));
    };
  }

 private:
  std::unique_ptr<FileFormat> plain_;
  VariantPlan plan_;
  std::optional<VariantInferenceOptions> inference_;
};

}  // namespace

Result<std::unique_ptr<FileFormat>> MakeVariantShreddingFormat(const FileSchema& schema,
                                                               const VariantOptions& variants,
                                                               const WriteOptions& write,
                                                               const Environment& environment) {
  ARROW_ASSIGN_OR_RAISE(auto plain, MakeFileFormat(schema, environment));
  if (!variants.schema && !variants.inference) return plain;
  VariantPlan plan = {schema, environment};
  if (variants.schema) {
    ARROW_ASSIGN_OR_RAISE(const std::vector<DataField> shapes, ParseShapes(*variants.schema));
    for (const DataField& shape : shapes) {
      const std::optional<int> column = FindField(schema.fields, shape.name);
      if (!column || schema.fields[*column].type.kind() != TypeKind::kVariant) continue;
      plan.paths.push_back({*column});
      plan.given_shapes.push_back(shape.type);
    }
  } else {
    FindVariants(schema.fields, {}, plan.paths);
  }
  if (plan.paths.empty()) return plain;
  const int64_t chunk_bytes =
      std::clamp(write.buffer_bytes / kSamplesPerBudget, kMinSampleBytes, kMaxSampleBytes);
  plan.sample_bytes =
      std::clamp<int64_t>(write.target_file_bytes / kSamplesPerFile, 1, chunk_bytes);
  plan.window_bytes = std::max(chunk_bytes, kMinVariantWindowBytes);
  return std::make_unique<VariantShreddingFormat>(std::move(plain), std::move(plan),
                                                  variants.inference);
}

}  // namespace headrace
