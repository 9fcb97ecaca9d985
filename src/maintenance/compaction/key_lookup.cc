#include "maintenance/compaction/key_lookup.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "base/memory.h"
#include "columns/column_stats.h"
#include "columns/keep_rows.h"
#include "columns/row_builder.h"
#include "merge/folded_records.h"
#include "merge/key_order.h"

namespace headrace {
namespace {

arrow::ArrayDataVector KeyColumnsOf(const arrow::RecordBatch& records, const MergeRules& rules) {
  arrow::ArrayDataVector columns;
  for (const int column : rules.key.indices) columns.push_back(records.column_data(column));
  return columns;
}

// Reads some columns of one file forwards, and keeps the batch at hand.
class ForwardScan {
 public:
  /// `wants_part` may be asked at any call of Advance. The references must outlive the scan.
  ForwardScan(const RecordReader& reader, const FileGroup::File& file, std::vector<int> columns,
              PartTest wants_part)
      : reader_(&reader),
        file_(&file),
        columns_(std::move(columns)),
        wants_part_(std::move(wants_part)) {}

  const std::vector<int>& columns() const { return columns_; }
  /// Null before the first call of Advance, and at the end.
  const BatchPtr& batch() const { return batch_; }
  int64_t begin() const { return end() - batch_->num_rows(); }
  int64_t end() const { return scan_->position(); }

  /// Returns false at the end of the file.
  Result<bool> Advance() {
    if (!scan_) {
      ARROW_ASSIGN_OR_RAISE(scan_, ScanFile(reader_->context(), *file_, columns_, wants_part_));
    }
    do {
      batch_.reset();
      ARROW_ASSIGN_OR_RAISE(batch_, scan_->Next());
    } while (batch_ && batch_->num_rows() == 0);
    return batch_ != nullptr;
  }

 private:
  const RecordReader* reader_;
  const FileGroup::File* file_;
  std::vector<int> columns_;
  PartTest wants_part_;
  std::unique_ptr<FileSource> scan_;
  BatchPtr batch_;
};

std::vector<int> ColumnsBesideKey(const RecordReader& reader) {
  std::vector<int> columns = reader.columns();
  for (const int column : reader.rules().key.indices) std::erase(columns, column);
  return columns;
}

// Looks rising keys up in one file.
class FileCursor {
 public:
  FileCursor(const RecordReader& reader, const DataFileMeta& meta, const std::string& directory)
      : reader_(&reader),
        meta_(&meta),
        file_(FileGroup::File::Of(meta, directory)),
        keys_(reader, file_, reader.rules().key.indices,
              [this](Run /*rows*/, const RangeOfColumn& range) { return MayHaveNextKey(range); }),
        values_(reader, file_, ColumnsBesideKey(reader),
                [this](Run rows, const RangeOfColumn& /*range*/) {
                  return rows.end > next_position_;
                }) {}
  FileCursor(const FileCursor&) = delete;
  FileCursor& operator=(const FileCursor&) = delete;
  ~FileCursor() = default;

  /// `keys` are the key columns of some records. `deleted_rows` may be null.
  Result<KeyLookup::Matches> Find(const arrow::ArrayDataVector& keys,
                                  std::span<const uint32_t> rows, const Bitmap* deleted_rows) {
    KeyLookup::Matches matches = {meta_};
    std::optional<KeyOrder> order;
    if (keys_.batch()) order.emplace(keys_.batch()->column_data(), keys);
    for (const uint32_t row : rows) {
      while (!order || std::is_lt((*order)(keys_.batch()->num_rows() - 1, row))) {
        next_key_start_ = ValueAt(*keys[0], row, reader_->rules().key.fields[0].type);
        ARROW_ASSIGN_OR_RAISE(const bool has_more, keys_.Advance());
        if (!has_more) return matches;
        order.emplace(keys_.batch()->column_data(), keys);
        key_row_ = 0;
      }
      key_row_ = FirstRowNotBelow(*order, row);
      const int64_t position = keys_.begin() + key_row_;
      if (std::is_neq((*order)(key_row_, row)) ||
          (deleted_rows != nullptr && deleted_rows->Contains(position)))
        continue;
      matches.rows.Push(row);
      matches.positions.Push(position);
    }
    return matches;
  }

  /// The file's records of the `matches`, which were found for `records`.
  Result<BatchPtr> RecordsOf(const KeyLookup::Matches& matches, const arrow::RecordBatch& records) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr values, ValuesAt(matches.positions.span()));
    const BatchPtr found = reader_->ToRecords(*values, values_.columns());
    std::vector<ArrayPtr> columns = found->columns();
    const arrow::UInt32Array rows(values->num_rows(),
                                  arrow::Buffer::Wrap(matches.rows.data(), matches.rows.size()));
    for (const int column : reader_->rules().key.indices) {
      ARROW_ASSIGN_OR_RAISE(columns[column], TakeRows(*records.column(column), rows));
    }
    return arrow::RecordBatch::Make(found->schema(), found->num_rows(), std::move(columns));
  }

 private:
  bool MayHaveNextKey(const RangeOfColumn& range_of) const {
    const DataField& first = reader_->rules().key.fields[0];
    // Writers differ in how they order bytes and NaN.
    if (IsBinary(first.type.kind()) || IsFloating(first.type.kind())) return true;
    const Value max = range_of(reader_->rules().key.indices[0]).max;
    return max.is_null() || !ValueLess(max, next_key_start_);
  }

  // The next key is mostly near, so the search doubles its stride before it halves it.
  int64_t FirstRowNotBelow(const KeyOrder& order, uint32_t wanted) const {
    const auto is_below = [&](int64_t row) { return std::is_lt(order(row, wanted)); };
    const int64_t last = keys_.batch()->num_rows() - 1;
    int64_t low = key_row_;
    int64_t high = key_row_;
    for (int64_t stride = 1; is_below(high); stride *= 4) {
      low = high + 1;
      high = std::min(high + stride, last);
    }
    const auto rows = std::views::iota(low, high);
    return low + (std::ranges::partition_point(rows, is_below) - rows.begin());
  }

  Result<BatchPtr> ValuesAt(std::span<const int64_t> positions) {
    arrow::RecordBatchVector parts;
    while (!positions.empty()) {
      next_position_ = positions[0];
      while (!values_.batch() || values_.end() <= next_position_) {
        ARROW_ASSIGN_OR_RAISE(const bool has_more, values_.Advance());
        if (!has_more) return Error(ErrorKind::kCorruptTable, "{} lacks a row", file_.path);
      }
      PodVector<int64_t> rows;
      for (; !positions.empty() && positions[0] < values_.end(); positions = positions.subspan(1))
        rows.Push(positions[0] - values_.begin());
      ARROW_ASSIGN_OR_RAISE(parts.emplace_back(), TakeBatchRows(*values_.batch(), std::move(rows)));
    }
    return arrow::ConcatenateRecordBatches(parts, DataPool());
  }

  const RecordReader* reader_;
  const DataFileMeta* meta_;
  FileGroup::File file_;
  ForwardScan keys_;
  ForwardScan values_;
  int64_t key_row_ = 0;        // No later key is before this row of the batch of keys.
  Value next_key_start_;       // The first column of the key that is being looked for.
  int64_t next_position_ = 0;  // The row whose values are being looked for.
};

}  // namespace

// Looks rising keys up in the files of one level.
class KeyLookup::RunCursor {
 public:
  RunCursor(const RecordReader& reader, std::string directory, const BucketDeletions& deletions,
            bool reads_values)
      : reader_(&reader),
        directory_(std::move(directory)),
        deletions_(&deletions),
        reads_values_(reads_values) {}

  Status SetFiles(const EntryViews& files) {
    const std::vector<DataField>& key = reader_->rules().key.fields;
    ARROW_ASSIGN_OR_RAISE(const std::vector<Section> sections, SectionsOf(files, key));
    if (sections.size() < files.size()) {
      return Error(ErrorKind::kCorruptTable, "{}: the key ranges of its files of level {} overlap",
                   directory_, files[0]->file.level);
    }
    RowBuilder bounds(key);
    for (const Section& section : sections) {
      const DataFileMeta& file = *files_.emplace_back(&section[0][0]->file);
      for (const std::string* row : {&file.min_key_row, &file.max_key_row}) {
        ARROW_ASSIGN_OR_RAISE(const List bound, KeyOfRow(*row, key));
        ARROW_RETURN_NOT_OK(bounds.Append(bound));
      }
    }
    return bounds.Finish().Value(&bounds_);
  }

  Status Find(const arrow::RecordBatch& records, std::span<const uint32_t> rows,
              std::vector<Matches>& found) {
    const arrow::ArrayDataVector keys = KeyColumnsOf(records, reader_->rules());
    const KeyOrder order(keys, bounds_->column_data());
    while (file_ < std::ssize(files_)) {
      const auto end = std::ranges::partition_point(
          rows, [&](uint32_t row) { return std::is_lteq(order(row, (2 * file_) + 1)); });
      const auto begin = std::partition_point(
          rows.begin(), end, [&](uint32_t row) { return std::is_lt(order(row, 2 * file_)); });
      if (begin != end) ARROW_RETURN_NOT_OK(FindInFile(records, keys, {begin, end}, found));
      if (end == rows.end()) break;  // The keys of the next call may be in this file too.
      rows = {end, rows.end()};
      cursor_.reset();
      ++file_;
    }
    return Status::OK();
  }

 private:
  Status FindInFile(const arrow::RecordBatch& records, const arrow::ArrayDataVector& keys,
                    std::span<const uint32_t> rows, std::vector<Matches>& found) {
    if (!cursor_) cursor_.emplace(*reader_, *files_[file_], directory_);
    ARROW_ASSIGN_OR_RAISE(
        Matches matches, cursor_->Find(keys, rows, deletions_->VectorOf(files_[file_]->file_name)));
    if (matches.rows.empty()) return Status::OK();
    if (reads_values_) {
      ARROW_ASSIGN_OR_RAISE(matches.records, cursor_->RecordsOf(matches, records));
    }
    found.push_back(std::move(matches));
    return Status::OK();
  }

  const RecordReader* reader_;
  std::string directory_;
  const BucketDeletions* deletions_;
  bool reads_values_;
  std::vector<const DataFileMeta*> files_;  // In the order of their keys.
  BatchPtr bounds_;                         // The lowest and the highest key of each file, in turn.
  int64_t file_ = 0;
  std::optional<FileCursor> cursor_;  // In that file, once a key has been within its bounds.
};

KeyLookup::KeyLookup() = default;
KeyLookup::KeyLookup(KeyLookup&&) noexcept = default;
KeyLookup::~KeyLookup() = default;

Result<KeyLookup> KeyLookup::Open(const RecordReader& reader, const std::vector<LevelRun>& runs,
                                  const std::string& directory, const BucketDeletions& deletions,
                                  bool reads_values) {
  KeyLookup lookup;
  for (const LevelRun& run : runs) {
    lookup.runs_.push_back(std::make_unique<RunCursor>(reader, directory, deletions, reads_values));
    ARROW_RETURN_NOT_OK(lookup.runs_.back()->SetFiles(run.files));
  }
  return lookup;
}

Result<std::vector<KeyLookup::Matches>> KeyLookup::Find(const arrow::RecordBatch& records,
                                                        PodVector<uint32_t> rows) {
  std::vector<Matches> found;
  std::vector<bool> is_found(records.num_rows());
  for (const auto& run : runs_) {
    const size_t first = found.size();
    ARROW_RETURN_NOT_OK(run->Find(records, rows.span(), found));
    for (const Matches& matches : std::span(found).subspan(first)) {
      for (const uint32_t row : matches.rows.span()) is_found[row] = true;
    }
    const uint32_t* end = std::remove_if(rows.data(), rows.data() + rows.size(),
                                         [&](uint32_t row) { return is_found[row]; });
    rows.Truncate(end - rows.data());
  }
  return found;
}

}  // namespace headrace
