#include "index/file_index/indexing_writer.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "format/output_file.h"
#include "index/file_index/bitmap_index.h"
#include "index/file_index/bloom_filter.h"
#include "index/file_index/bsi_index.h"
#include "index/file_index/file_index.h"
#include "index/file_index/range_bitmap_index.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Past this, the indexes that know rows might not fit the format's 32 bits.
constexpr int64_t kMaxCodedBytes = int64_t{1} << 30;

// Java's readers take the rows of an index for exact, though its keys are whole microseconds. They
// would lose rows under `<>`, `<` and `>`.
bool WouldMisleadJava(FileIndexKind kind, const DataType& type) {
  return kind != FileIndexKind::kBloomFilter && IsTimestamp(type.kind()) && type.precision() > 6;
}

// The values of a target in one batch.
struct IndexedValues {
  const arrow::ArrayData* array;
  PodVector<Run> positions = {};  // In `array`, of the values that are not null.
  PodVector<Run> rows = {};       // The rows of those.
};

IndexedValues ValuesOfColumn(const arrow::ArrayData& column) {
  const Run all = {0, column.length};
  IndexedValues values = {&column, ValidRuns(column, {&all, 1})};
  values.rows.Append(values.positions.data(), values.positions.size());
  return values;
}

// If a map repeats the key, its first value counts.
IndexedValues ValuesOfMapKey(const arrow::ArrayData& maps, std::string_view key) {
  const arrow::ArrayData& entries = *maps.child_data[0];
  const arrow::StringArray keys(entries.child_data[0]);
  const auto* offsets = maps.GetValues<int32_t>(1);
  IndexedValues values = {entries.child_data[1].get()};
  for (int64_t row = 0; row < maps.length; ++row) {
    if (maps.IsNull(row)) continue;
    int64_t position = entries.offset + offsets[row];
    const int64_t end = entries.offset + offsets[row + 1];
    while (position < end && keys.GetView(position) != key) ++position;
    if (position == end || values.array->IsNull(position)) continue;
    values.positions.Push({position, position + 1});
    values.rows.Push({row, row + 1});
  }
  return values;
}

// Builds the indexes of one target in one file.
class TargetIndexer {
 public:
  explicit TargetIndexer(const FileIndexPlan::Target& target)
      : target_(&target), codec_(target.type) {
    for (const FileIndexSpec& spec : target.indexes) {
      if (spec.kind == FileIndexKind::kBloomFilter) {
        filter_.emplace(spec);
      } else {
        coder_.emplace();
      }
    }
  }

  void Add(const arrow::RecordBatch& batch) {
    if (!filter_ && !coder_) return;
    const arrow::ArrayData& column = *batch.column_data()[target_->column];
    const std::optional<std::string>& map_key = target_->name.map_key;
    const IndexedValues values =
        map_key ? ValuesOfMapKey(column, *map_key) : ValuesOfColumn(column);
    const std::optional<IndexKeys> keys = codec_.KeysOf(*values.array, values.positions.span());
    if (!keys) filter_.reset();
    if (filter_) filter_->Add(*keys, codec_);
    if (coder_ && keys) coder_->Add(batch.num_rows(), values.rows.span(), *keys);
    if (!keys || coded_bytes() > kMaxCodedBytes) coder_.reset();
  }

  int64_t coded_bytes() const { return coder_ ? coder_->memory_bytes() : 0; }
  int64_t memory_bytes() const { return coded_bytes() + (filter_ ? filter_->memory_bytes() : 0); }

  // An index that cannot hold the file's values is left out, and readers then read the file.
  void Finish(std::vector<EncodedIndex>& out) {
    std::optional<CodedColumn> column;
    if (coder_) column = std::move(*coder_).Finish(codec_);
    coder_.reset();
    for (const FileIndexSpec& spec : target_->indexes) {
      std::optional<std::string> bytes;
      if (spec.kind == FileIndexKind::kBloomFilter) {
        if (filter_) bytes = filter_->Finish();
      } else if (column) {
        bytes = Encode(*column, spec);
      }
      if (bytes) out.push_back({target_->name.name(), spec.kind, *std::move(bytes)});
    }
  }

 private:
  std::optional<std::string> Encode(const CodedColumn& column, const FileIndexSpec& spec) const {
    if (spec.kind == FileIndexKind::kBitmap) return EncodeBitmapIndex(column, spec);
    if (spec.kind == FileIndexKind::kBsi) return EncodeBsiIndex(column);
    return EncodeRangeBitmapIndex(column, codec_, spec);
  }

  const FileIndexPlan::Target* target_;
  KeyCodec codec_;
  std::optional<BloomFilterBuilder> filter_;
  std::optional<ColumnCoder> coder_;
};

}  // namespace

class FileIndexPlan::Writer final : public FileWriter {
 public:
  Writer(const FileIndexPlan& plan, std::unique_ptr<FileWriter> file, const std::string& path)
      : plan_(&plan),
        file_(std::move(file)),
        index_file_(plan.storage_, path + std::string(kFileIndexSuffix)) {
    for (const Target& target : plan.targets_) {
      // ORC's readers trim a CHAR, and would then search for another text than was indexed.
      if (target.type.kind() != TypeKind::kChar || !path.ends_with(".orc"))
        indexers_.emplace_back(target);
    }
  }

  Status Write(const arrow::RecordBatch& batch) override {
    for (TargetIndexer& indexer : indexers_) indexer.Add(batch);
    return file_->Write(batch);
  }

  std::optional<int64_t> RowsToGrowBy(const arrow::RecordBatch& batch, int64_t begin,
                                      int64_t size_bytes) const override {
    return file_->RowsToGrowBy(batch, begin, size_bytes);
  }

  void AllowBacklog(const BacklogLimits& limits) override { file_->AllowBacklog(limits); }
  Status ClearBacklog() override { return file_->ClearBacklog(); }

  Status Flush() override { return file_->Flush(); }

  WriterLoad load() const override {
    WriterLoad load = file_->load();
    int64_t coded_bytes = 0;
    for (const TargetIndexer& indexer : indexers_) {
      load.index_bytes += indexer.memory_bytes();
      coded_bytes += indexer.coded_bytes();
    }
    load.memory_bytes += load.index_bytes;
    load.is_full |= coded_bytes > plan_->max_memory_bytes_;
    return load;
  }

  bool FinishInBackground() override { return file_->FinishInBackground(); }

  Status Finish() override {
    ARROW_RETURN_NOT_OK(file_->Finish());
    if (!encoded_) encoded_ = CatchExceptions([&] { return Encode(); });
    ARROW_RETURN_NOT_OK(*encoded_);
    if (!has_index_file()) return Status::OK();
    return index_file_.Finish([&](const auto& stream) { return stream->Write(*bytes_); });
  }

  void MoveFilesTo(std::vector<WrittenFile>& out) override {
    file_->MoveFilesTo(out);
    if (has_index_file()) {
      out.back().extra_files.push_back(std::move(index_file_.Take(0, {}).file));
    } else {
      out.back().embedded_index = std::move(bytes_);
    }
  }

 private:
  bool has_index_file() const { return bytes_ && std::ssize(*bytes_) > plan_->max_embedded_bytes_; }

  Status Encode() {
    std::vector<EncodedIndex> indexes;
    for (TargetIndexer& indexer : std::exchange(indexers_, {})) indexer.Finish(indexes);
    bytes_ = EncodeFileIndex(indexes);
    return Status::OK();
  }

  const FileIndexPlan* plan_;
  std::unique_ptr<FileWriter> file_;
  std::vector<TargetIndexer> indexers_;
  std::optional<Status> encoded_;  // Set once the indexers are used up.
  std::optional<std::string>
      bytes_;  // Kept, so that a failure to create their file can be retried.
  OutputFile index_file_;
};

Result<FileIndexPlan> FileIndexPlan::Make(const std::vector<DataField>& fields,
                                          const TableOptions& options,
                                          std::shared_ptr<Storage> storage) {
  // With less, a tiny budget would end a file at each batch.
  constexpr int64_t kLeastMemoryBytes = int64_t{1} << 20;
  ARROW_ASSIGN_OR_RAISE(const FileIndexOptions indexes, options.file_indexes);
  ARROW_ASSIGN_OR_RAISE(const WriteOptions write, options.write);
  FileIndexPlan plan;
  plan.max_embedded_bytes_ = indexes.max_embedded_bytes;
  plan.max_memory_bytes_ =
      std::clamp(write.buffer_bytes / 4, kLeastMemoryBytes, kMaxCodedBytes / 2);
  plan.storage_ = std::move(storage);
  for (const FileIndexSpec& spec : indexes.indexes) {
    const std::optional<int> column = FindField(fields, spec.target.column);
    if (!column) continue;
    const DataType& whole = fields[*column].type;
    const DataType& type = spec.target.map_key ? whole.children()[1].type : whole;
    if (WouldMisleadJava(spec.kind, type)) continue;
    auto target = std::ranges::find(plan.targets_, spec.target, &Target::name);
    if (target == plan.targets_.end())
      target = plan.targets_.insert(target, {spec.target, *column, type});
    target->indexes.push_back(spec);
  }
  return plan;
}

bool FileIndexPlan::MayBeFullAt(int64_t row_count) const {
  // What a row takes in a ColumnCoder if it brings a new key of about a hundred bytes.
  constexpr int64_t kBytesPerRow = 256;
  const auto grows = [](const Target& target) {
    return std::ranges::any_of(target.indexes, [](const FileIndexSpec& spec) {
      return spec.kind != FileIndexKind::kBloomFilter;
    });
  };
  const int64_t growing_count = std::ranges::count_if(targets_, grows);
  return growing_count > 0 && row_count >= max_memory_bytes_ / kBytesPerRow / growing_count;
}

std::unique_ptr<FileWriter> FileIndexPlan::Wrap(std::unique_ptr<FileWriter> file,
                                                const std::string& path) const {
  if (targets_.empty()) return file;
  return std::make_unique<Writer>(*this, std::move(file), path);
}

}  // namespace headrace
