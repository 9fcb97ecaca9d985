#include "format/parquet/writer.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/util/config.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/exception.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>
#include <parquet/properties.h>

#include "base/background_loop.h"
#include "base/bytes.h"
#include "base/error.h"
#include "columns/column_stats.h"
#include "columns/data_size.h"
#include "format/output_file.h"
#include "format/parquet/column_writer.h"
#include "format/parquet/indexes.h"
#include "format/parquet/page_backlog.h"
#include "format/parquet/row_group_output.h"
#include "format/size_pacer.h"
#include "headrace/version.h"

namespace headrace {
namespace {

using Sink = std::shared_ptr<arrow::io::OutputStream>;

// About what libparquet holds for each column chunk until the footer is written.
constexpr int64_t kFooterMemoryBytesPerChunk = 1536;

// What all files of a table share.
struct Blueprint {
  Blueprint(const FileSchema& schema, Environment environment, ParquetSettings settings,
            std::vector<StatsMode> stats_modes)
      : environment(std::move(environment)),
        settings(std::move(settings)),
        stats_modes(std::move(stats_modes)),
        layout(schema.fields),
        properties(parquet::WriterProperties::Builder()
                       .compression(this->settings.codec)
                       ->created_by(Format("headrace version {} (build arrow-{})", Version(),
                                           ARROW_VERSION_STRING))
                       ->build()),
        backlogs{&this->settings, this->environment.pool.get()} {
    descriptor.Init(layout.root);
    for (int i = 0; i < descriptor.num_columns(); ++i) {
      leaf_settings.push_back(LeafSettings::Of(
          layout.leaves[i], descriptor.Column(i)->path()->ToDotString(), this->settings));
    }
  }

  Environment environment;
  ParquetSettings settings;
  std::vector<StatsMode> stats_modes;
  ParquetLayout layout;
  std::vector<LeafSettings> leaf_settings;
  parquet::SchemaDescriptor descriptor;
  std::shared_ptr<parquet::WriterProperties> properties;
  mutable PageBacklog::Commons backlogs;
};

class ParquetWriter final : public FileWriter {
 public:
  ParquetWriter(const Blueprint& blueprint, std::string path)
      : blueprint_(&blueprint),
        file_(blueprint.environment.storage, std::move(path)),
        pacer_(blueprint.settings.row_group_bytes),
        backlog_(blueprint.backlogs,
                 [this](int32_t leaf, const ParquetPage& page) { columns_[leaf].Keep(page); }) {
    columns_.reserve(blueprint.layout.leaves.size());
    for (size_t i = 0; i < blueprint.layout.leaves.size(); ++i) {
      columns_.emplace_back(blueprint.layout.leaves[i], blueprint.leaf_settings[i],
                            blueprint.settings);
    }
  }

  void AllowBacklog(const BacklogLimits& limits) override { backlog_limits_ = limits; }

  Status ClearBacklog() override {
    ARROW_RETURN_NOT_OK(output_.Wait());
    return backlog_.Add({}, /*max_bytes=*/0);
  }

  Status Write(const arrow::RecordBatch& batch) override {
    for (int64_t begin = 0; begin < batch.num_rows();) {
      const int64_t size_before = RowGroupBytes();
      const auto rows = pacer_.NextRows(batch, begin, batch.num_rows(), size_before);
      ARROW_RETURN_NOT_OK(Encode(*rows));
      begin += rows->num_rows();
      const int64_t size_bytes = RowGroupBytes();
      pacer_.Observe(*rows, size_bytes - size_before);
      if (size_bytes > MaxOverlapBytes(output_.memory_bytes())) ARROW_RETURN_NOT_OK(output_.Wait());
      if (pacer_.IsReached(size_bytes)) ARROW_RETURN_NOT_OK(SendRowGroup());
    }
    return Status::OK();
  }

  Status AddFooterEntry(const std::string& key, const std::string& value) override {
    if (!entries_) entries_ = std::make_shared<arrow::KeyValueMetadata>();
    return entries_->Set(key, value);
  }

  Status Flush() override {
    const int64_t bytes_before = load().memory_bytes;
    ARROW_RETURN_NOT_OK(ClearBacklog());
    if (row_group_rows_ == 0 || load().memory_bytes < bytes_before / 2) return Status::OK();
    return file_.Append([&](const Sink& sink) { return WriteRowGroup(*sink); });
  }

  WriterLoad load() const override {
    int64_t memory_bytes = (row_group_count_ * std::ssize(columns_) * kFooterMemoryBytesPerChunk) +
                           backlog_.content_bytes() + output_.memory_bytes();
    for (const ColumnWriter& column : columns_) memory_bytes += column.memory_bytes();
    int64_t size_bytes = ended_bytes_ + RowGroupBytes();
    for (const ChunkIndexes* indexes : {&column_indexes_, &offset_indexes_, &bloom_filters_}) {
      size_bytes += indexes->waiting_bytes();
      memory_bytes += indexes->memory_bytes();
    }
    return {size_bytes, memory_bytes, output_.is_busy() || file_.is_open() ? 1 : 0};
  }

  bool FinishInBackground() override {
    if (backlog_limits_.max_bytes == 0) return false;
    finishing_.emplace(pool(), 1, [this](size_t /*index*/) { return FinishNow(); });
    return true;
  }

  Status Finish() override { return finishing_ ? finishing_->Wait() : FinishNow(); }

  // As in Java, a nested column has no statistics at all.
  void MoveFilesTo(std::vector<WrittenFile>& out) override {
    std::vector<ColumnStats> stats(blueprint_->stats_modes.size());
    for (size_t i = 0; i < columns_.size(); ++i) {
      const std::vector<PathStep>& path = blueprint_->layout.leaves[i].path;
      if (path.size() > 1) continue;
      const int column = path[0].child;
      stats[column] = ApplyStatsMode(columns_[i].stats(), blueprint_->stats_modes[column]);
    }
    out.push_back(file_.Take(written_rows_, std::move(stats)));
  }

 private:
  WorkerPool& pool() const { return *blueprint_->environment.pool; }

  int64_t RowGroupBytes() const {
    return std::transform_reduce(columns_.begin(), columns_.end(), backlog_.estimated_bytes(),
                                 std::plus(), std::mem_fn(&ColumnWriter::size_bytes));
  }

  Status Encode(const arrow::RecordBatch& rows) {
    const int64_t data_bytes = DataBytes(rows, 0, rows.num_rows());
    const int64_t max_backlog_bytes = MaxBacklogBytes(data_bytes);

    // The heaviest columns so far go first, so that the threads end at about the same time.
    std::vector<ColumnWriter*> order;
    order.reserve(columns_.size());
    for (ColumnWriter& column : columns_) order.push_back(&column);
    std::ranges::sort(order, std::greater(), &ColumnWriter::size_bytes);

    row_group_rows_ += rows.num_rows();
    ARROW_RETURN_NOT_OK(pool().ParallelForIf(data_bytes > kParallelBytes, order.size(),
                                             [&](size_t i) { return order[i]->Append(rows); }));
    return backlog_.Add(TakeDrafts(), max_backlog_bytes);
  }

  // The backlog shrinks as the row group or the file nears its target, so that both end by exact
  // sizes, even if the backlog and the next `data_bytes` should not compress at all.
  int64_t MaxBacklogBytes(int64_t data_bytes) const {
    const int64_t target_bytes = std::min(blueprint_->settings.row_group_bytes,
                                          backlog_limits_.target_size_bytes - ended_bytes_);
    const int64_t room_bytes = target_bytes - RowGroupBytes() - data_bytes;
    return std::clamp<int64_t>(room_bytes / 2, 0, backlog_limits_.max_bytes);
  }

  std::vector<PageDraft> TakeDrafts() {
    std::vector<PageDraft> drafts;
    for (int32_t leaf = 0; leaf < std::ssize(columns_); ++leaf) {
      for (PageDraft& draft : columns_[leaf].TakeDrafts())
        drafts.emplace_back(std::move(draft)).leaf = leaf;
    }
    return drafts;
  }

  Status FinishNow() {
    ARROW_RETURN_NOT_OK(output_.Wait());
    return file_.Finish([&](const Sink& sink) {
      if (row_group_rows_ > 0) ARROW_RETURN_NOT_OK(WriteRowGroup(*sink));
      for (ChunkIndexes* indexes : {&column_indexes_, &offset_indexes_}) {
        const ByteVector bytes = indexes->TakeFor(ended_bytes_);
        ended_bytes_ += std::ssize(bytes);
        if (!bytes.empty()) ARROW_RETURN_NOT_OK(sink->Write(bytes.data(), std::ssize(bytes)));
      }
      for (const ChunkIndexes* indexes : {&column_indexes_, &offset_indexes_, &bloom_filters_})
        PARQUET_CATCH_NOT_OK(indexes->Locate(*footer_));
      PARQUET_CATCH_NOT_OK(parquet::WriteFileMetaData(*footer_->Finish(entries_), sink.get()));
      return sink->Tell().Value(&ended_bytes_);
    });
  }

  Status SendRowGroup() {
    if (backlog_limits_.max_bytes == 0) return Flush();
    ARROW_RETURN_NOT_OK(output_.Wait());
    const int64_t start = ended_bytes_;
    ARROW_ASSIGN_OR_RAISE(EndedRowGroup row_group, CatchExceptions([&] { return EndRowGroup(); }));
    output_.Start(std::move(row_group), ended_bytes_ - start, file_, pool());
    return Status::OK();
  }

  Status WriteRowGroup(arrow::io::OutputStream& sink) {
    ARROW_ASSIGN_OR_RAISE(const EndedRowGroup row_group, EndRowGroup());
    return row_group.WriteTo(sink);
  }

  // Describes the row group in the footer, as if it were written. May throw.
  Result<EndedRowGroup> EndRowGroup() {
    for (ColumnWriter& column : columns_) ARROW_RETURN_NOT_OK(column.EndChunk());
    ARROW_RETURN_NOT_OK(backlog_.Add(TakeDrafts(), /*max_bytes=*/0));

    FilePieces out = {.end = ended_bytes_};
    if (!footer_) {
      out.Add("PAR1");
      footer_ = parquet::FileMetaDataBuilder::Make(&blueprint_->descriptor, blueprint_->properties);
    }
    parquet::RowGroupMetaDataBuilder& row_group = *footer_->AppendRowGroup();
    int64_t uncompressed_bytes = 0;
    for (int32_t i = 0; i < std::ssize(columns_); ++i) {
      WrittenChunk chunk;
      PARQUET_CATCH_NOT_OK(chunk = columns_[i].WriteChunk(out, *row_group.NextColumnChunk()));
      uncompressed_bytes += chunk.uncompressed_bytes;
      column_indexes_.Add({row_group_count_, i}, chunk.column_index);
      offset_indexes_.Add({row_group_count_, i}, chunk.offset_index);
      bloom_filters_.Add({row_group_count_, i}, chunk.bloom_filter);
    }
    ByteVector bloom_filters = bloom_filters_.TakeFor(out.end);
    if (!bloom_filters.empty()) out.Add(AsText(bloom_filters.data(), bloom_filters.size()));
    row_group.set_num_rows(row_group_rows_);
    row_group.Finish(uncompressed_bytes);
    written_rows_ += std::exchange(row_group_rows_, 0);
    ++row_group_count_;
    ended_bytes_ = out.end;
    return EndedRowGroup{std::move(out.pieces), backlog_.TakeStore(), std::move(bloom_filters)};
  }

  const Blueprint* blueprint_;
  OutputFile file_;
  SizePacer pacer_;
  BacklogLimits backlog_limits_;
  std::vector<ColumnWriter> columns_;
  PageBacklog backlog_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  ChunkIndexes column_indexes_{parquet::IndexKind::kColumnIndex};
  ChunkIndexes offset_indexes_{parquet::IndexKind::kOffsetIndex};
  ChunkIndexes bloom_filters_{parquet::IndexKind::kBloomFilter};
  std::shared_ptr<arrow::KeyValueMetadata> entries_;
  int64_t row_group_rows_ = 0;
  int32_t row_group_count_ = 0;
  int64_t written_rows_ = 0;
  int64_t ended_bytes_ = 0;  // The size of the file once all row groups that have ended are in it.
  // These are declared last, since they use the others in the background.
  RowGroupOutput output_;
  std::optional<BackgroundLoop> finishing_;
};

class ParquetFormat final : public FileFormat {
 public:
  explicit ParquetFormat(std::unique_ptr<const Blueprint> blueprint)
      : blueprint_(std::move(blueprint)) {}

  std::string suffix() const override { return blueprint_->settings.suffix; }

  bool takes_borrowed_rows() const override { return true; }

  std::unique_ptr<FileWriter> NewWriter(std::string path) const override {
    return std::make_unique<ParquetWriter>(*blueprint_, std::move(path));
  }

 private:
  std::unique_ptr<const Blueprint> blueprint_;
};

}  // namespace

Result<std::unique_ptr<FileFormat>> MakeParquetFormat(const FileSchema& schema,
                                                      const Environment& environment) {
  ParquetSettings settings = ParquetSettings::Of(schema.options);
  std::vector<StatsMode> stats_modes = schema.options.stats.ModesOf(schema.fields);
  return CatchExceptions([&]() -> Result<std::unique_ptr<FileFormat>> {
    return std::make_unique<ParquetFormat>(std::make_unique<Blueprint>(
        schema, environment, std::move(settings), std::move(stats_modes)));
  });
}

}  // namespace headrace
