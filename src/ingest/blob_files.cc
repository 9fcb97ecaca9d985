#include "ingest/blob_files.h"

#include <algorithm>
#include <filesystem>

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>

#include "base/error.h"
#include "base/text.h"
#include "headrace/blob.h"
#include "types/arrow_mapping.h"
#include "types/conform.h"
#include "types/layouts.h"
#include "types/row_builder.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

class FolderRows final : public InputRows {
 public:
  explicit FolderRows(const std::string& directory)
      : root_(fs::absolute(directory)),
        fields_({{"path", *DataType::Parse("STRING")},
                 {"size", *DataType::Parse("BIGINT")},
                 {kContentColumn, *DataType::Parse("BYTES")}}) {}

  std::shared_ptr<arrow::Schema> schema() const override { return ToArrowSchema(fields_); }

  double fraction_read() const override {
    return static_cast<double>(next_) / static_cast<double>(std::max<size_t>(paths_.size(), 1));
  }

  // Batches are small, so that progress shows.
  Status ReadNext(BatchPtr* batch) override {
    *batch = nullptr;
    if (next_ == 0) ARROW_RETURN_NOT_OK(ListFiles());
    RowBuilder rows(fields_);
    for (int64_t total_bytes = 0;
         next_ < paths_.size() && rows.row_count() < 1024 && total_bytes < (int64_t{64} << 20);
         ++next_) {
      const fs::path file = root_ / paths_[next_];
      std::error_code code;
      const auto size_bytes = static_cast<int64_t>(fs::file_size(file, code));
      if (code) return Unreadable(file, code);
      ARROW_RETURN_NOT_OK(
          rows.Append({paths_[next_], size_bytes,
                       Bytes{BlobDescriptor{file.string(), 0, size_bytes}.Serialize()}}));
      total_bytes += size_bytes;
    }
    return rows.row_count() == 0 ? Status::OK() : rows.Finish().Value(batch);
  }

 private:
  static Status Unreadable(const fs::path& path, std::error_code code) {
    return Error(ErrorKind::kInvalidData, "cannot read {}: {}", path.string(),
                 code == std::errc::not_supported ? "it is not a regular file" : code.message());
  }

  Status ListFiles() {
    for (std::vector<fs::path> folders = {""}; !folders.empty();) {
      const fs::path folder = std::move(folders.back());
      folders.pop_back();
      std::error_code code;
      for (fs::directory_iterator entry(root_ / folder, code); !code && entry != fs::end(entry);
           entry.increment(code)) {
        const fs::path path = folder / entry->path().filename();
        const bool is_folder = entry->is_directory(code);
        if (code) return Unreadable(entry->path(), code);
        if (!IsUtf8(path.string()))
          return Error(ErrorKind::kInvalidData, "the name {} is not in UTF-8",
                       Quote(path.string()));
        if (is_folder) {
          folders.push_back(path);
        } else {
          paths_.push_back(path.string());
        }
      }
      if (code) return Unreadable(root_ / folder, code);
    }
    std::ranges::sort(paths_);
    return Status::OK();
  }

  fs::path root_;
  std::vector<DataField> fields_;
  std::vector<std::string> paths_;
  size_t next_ = 0;
};

class PathRows final : public InputRows {
 public:
  PathRows(std::shared_ptr<InputRows> rows, const std::vector<std::string>& columns,
           const std::string& directory)
      : rows_(std::move(rows)), root_(fs::absolute(directory)) {
    arrow::FieldVector fields = rows_->schema()->fields();
    for (int i = 0; i < std::ssize(fields); ++i) {
      const Result<Schema> column = Schema::FromArrow(arrow::Schema({fields[i]}));
      if (std::ranges::count(columns, fields[i]->name()) > 0 && column.ok() &&
          IsText(column->fields[0].type.kind())) {
        positions_.push_back(i);
        fields[i] = fields[i]->WithType(arrow::binary());
      }
    }
    schema_ = arrow::schema(std::move(fields));
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  double fraction_read() const override { return rows_->fraction_read(); }

  Status ReadNext(BatchPtr* batch) override {
    ARROW_RETURN_NOT_OK(rows_->ReadNext(batch));
    if (!*batch) return Status::OK();
    std::vector<ArrayPtr> arrays = (*batch)->columns();
    for (const int position : positions_) {
      ARROW_ASSIGN_OR_RAISE(arrays[position], DescriptorsOf(arrays[position]));
    }
    *batch = arrow::RecordBatch::Make(schema_, (*batch)->num_rows(), std::move(arrays));
    return Status::OK();
  }

 private:
  Result<ArrayPtr> DescriptorsOf(const ArrayPtr& column) const {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr plain, ToPlainLayout(column, kMaxArrayBytes));
    arrow::BinaryBuilder descriptors;
    for (const std::optional<std::string_view> text :
         static_cast<const arrow::StringArray&>(*plain)) {
      if (!text || text->empty()) {
        ARROW_RETURN_NOT_OK(descriptors.AppendNull());
        continue;
      }
      const bool is_uri =
          text->starts_with("file:/") || text->find("://") != std::string_view::npos;
      ARROW_RETURN_NOT_OK(descriptors.Append(
          BlobDescriptor{is_uri ? std::string(*text) : (root_ / *text).string()}.Serialize()));
    }
    return descriptors.Finish();
  }

  std::shared_ptr<InputRows> rows_;
  fs::path root_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<int> positions_;
};

}  // namespace

std::shared_ptr<InputRows> OpenFolderRows(const std::string& directory) {
  return std::make_shared<FolderRows>(directory);
}

std::shared_ptr<InputRows> WithPathsAsBlobs(std::shared_ptr<InputRows> rows,
                                            const std::vector<std::string>& columns,
                                            const std::string& directory) {
  return std::make_shared<PathRows>(std::move(rows), columns, directory);
}

}  // namespace headrace
