#include "format/plugin/writer.h"

#include <atomic>
#include <utility>

#include <arrow/io/file.h>
#include <arrow/util/io_util.h>

#include "base/error.h"
#include "columns/data_size.h"
#include "columns/stats_collector.h"
#include "format/output_file.h"
#include "format/plugin/limits.h"
#include "format/plugin/registry.h"
#include "types/arrow_mapping.h"

namespace headrace {
namespace {

// What all files of a table share.
struct Blueprint {
  std::string format;
  std::vector<DataField> fields;
  std::shared_ptr<arrow::Schema> schema;
  std::vector<StatsMode> stats_modes;
  Environment environment;
};

Status CopyFile(const std::string& path, arrow::io::OutputStream& sink) {
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::ReadableFile::Open(path, DataPool()));
  return CopyStream(*file, sink);
}

class PluginWriter final : public FileWriter {
 public:
  /// `shrinkage` is how many bytes of file a byte of rows took in the last file. This writer
  /// updates it.
  PluginWriter(const Blueprint& blueprint, std::atomic<double>& shrinkage, std::string path)
      : blueprint_(&blueprint),
        latest_shrinkage_(&shrinkage),
        shrinkage_(shrinkage),
        file_(blueprint.environment.storage, std::move(path)),
        stats_(blueprint.fields, blueprint.stats_modes) {}

  Status Write(const arrow::RecordBatch& batch) override {
    rows_.push_back(
        arrow::RecordBatch::Make(blueprint_->schema, batch.num_rows(), batch.column_data()));
    row_count_ += batch.num_rows();
    data_bytes_ += DataBytes(batch, 0, batch.num_rows());
    for (size_t column = 0; column < stats_.column_count(); ++column) stats_.Add(batch, column);
    return Status::OK();
  }

  Status Flush() override { return Status::OK(); }

  WriterLoad load() const override {
    return {static_cast<int64_t>(static_cast<double>(data_bytes_) * shrinkage_), data_bytes_, 0};
  }

  // The plugin writes outside the table, so whatever it leaves behind has one owner too.
  Status Finish() override {
    if (rows_.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto plugin, FindPlugin(blueprint_->format));
    ARROW_ASSIGN_OR_RAISE(const auto directory, arrow::internal::TemporaryDir::Make("headrace-"));
    const std::string draft = directory->path().ToString() + "data." + blueprint_->format;
    ARROW_ASSIGN_OR_RAISE(auto stream, arrow::RecordBatchReader::Make(rows_));
    ARROW_RETURN_NOT_OK(Blame(plugin->WriteFile({draft, std::move(stream)}), ErrorKind::kStorage,
                              "cannot write " + draft));
    ARROW_RETURN_NOT_OK(file_.Finish([&](const auto& sink) { return CopyFile(draft, *sink); }));
    rows_.clear();
    *latest_shrinkage_ =
        std::min(static_cast<double>(file_.size_bytes()) / static_cast<double>(data_bytes_), 1.0);
    return Status::OK();
  }

  void MoveFilesTo(std::vector<WrittenFile>& out) override {
    out.push_back(file_.Take(row_count_, stats_.Finish()));
  }

 private:
  const Blueprint* blueprint_;
  std::atomic<double>* latest_shrinkage_;
  double shrinkage_;
  OutputFile file_;
  FileStats stats_;
  arrow::RecordBatchVector rows_;
  int64_t row_count_ = 0;
  int64_t data_bytes_ = 0;
};

class PluginFormat final : public FileFormat {
 public:
  explicit PluginFormat(Blueprint blueprint) : blueprint_(std::move(blueprint)) {}

  std::string suffix() const override { return "." + blueprint_.format; }
  Status CheckAvailable() const override { return FindPlugin(blueprint_.format).status(); }

  RowLimits limits() const override { return PluginLimits(blueprint_.format); }

  std::unique_ptr<FileWriter> NewWriter(std::string path) const override {
    return std::make_unique<PluginWriter>(blueprint_, shrinkage_, std::move(path));
  }

 private:
  Blueprint blueprint_;
  mutable std::atomic<double> shrinkage_ = 1;
};

}  // namespace

Result<std::unique_ptr<FileFormat>> MakePluginFormat(std::string_view format,
                                                     const FileSchema& schema,
                                                     const Environment& environment) {
  ARROW_RETURN_NOT_OK(CheckPluginSchema(format, schema));
  std::vector<StatsMode> stats_modes = schema.options.stats.ModesOf(schema.fields);
  return std::make_unique<PluginFormat>(Blueprint{std::string(format), schema.fields,
                                                  ToArrowSchema(schema.fields),
                                                  std::move(stats_modes), environment});
}

}  // namespace headrace
