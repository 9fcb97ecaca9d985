#include "read/record_scan.h"

#include <algorithm>
#include <cassert>
#include <ranges>
#include <set>
#include <string>
#include <utility>

#include <arrow/array/array_primitive.h>
#include <arrow/type.h>

#include "base/error.h"
#include "columns/data_size.h"
#include "columns/keep_rows.h"
#include "index/deletion_file.h"
#include "merge/normal_keys.h"
#include "read/row_choice.h"
#include "types/arrow_mapping.h"
#include "types/system_fields.h"

namespace headrace {

RecordReader::RecordReader(const ScanContext& context, const MergeRules& rules,
                           const std::vector<int>& columns)
    : rules_(&rules), view_(*context.view), context_(context) {
  context_.view = &view_;
  view_.fields.insert(view_.fields.end(), {SequenceNumberField(), RowKindField()});
  std::set<int> needed(columns.begin(), columns.end());
  for (const int column : rules.DecidingColumns()) needed.insert(column);
  columns_.assign(needed.begin(), needed.end());
  arrow::FieldVector fields = ToArrowSchema(view_.fields)->fields();
  for (int i = 0; i < std::ssize(fields); ++i) {
    if (!needed.contains(i)) fields[i] = arrow::field(fields[i]->name(), arrow::null());
  }
  schema_ = arrow::schema(std::move(fields));
}

BatchPtr RecordReader::ToRecords(const arrow::RecordBatch& read,
                                 const std::vector<int>& columns) const {
  std::vector<ArrayPtr> arrays(view_.fields.size(),
                               std::make_shared<arrow::NullArray>(read.num_rows()));
  for (int i = 0; i < read.num_columns(); ++i) arrays[columns[i]] = read.column(i);
  return arrow::RecordBatch::Make(schema_, read.num_rows(), std::move(arrays));
}

Status RecordReader::ForEachBatch(const FileGroup::File& file, const BatchSink& sink) const {
  ARROW_ASSIGN_OR_RAISE(const auto scan, ScanFile(context_, file, columns_));
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr read, scan->Next());
    if (!read) return Status::OK();
    if (read->num_rows() > 0) ARROW_RETURN_NOT_OK(sink(ToRecords(*read, columns_)));
  }
}

// The records of files that follow one another, or else those of a postponed bucket.
class RecordScan::RunCursor {
 public:
  RunCursor(const RecordScan& owner, const Filter* filter) : owner_(&owner), filter_(filter) {}
  RunCursor(const RecordScan& owner, BatchPtr postponed) : owner_(&owner), is_postponed_(true) {
    Keep(std::move(postponed));
  }

  void AddFile(const FileGroup::File& file) { files_.push_back(&file); }
  bool is_postponed() const { return is_postponed_; }
  bool has_records() const { return !pieces_.empty(); }
  bool NeedsFill(int64_t size_bytes) const { return has_unread() && bytes_at_hand_ < size_bytes; }

  /// Reads until that much is at hand. Where records are left out, it may stop once it has some.
  Status Fill(int64_t size_bytes) {
    for (int64_t read_bytes = 0;
         NeedsFill(size_bytes) && (read_bytes < size_bytes || !has_records());) {
      if (!scan_) ARROW_RETURN_NOT_OK(OpenNextFile());
      if (!scan_) continue;
      ARROW_ASSIGN_OR_RAISE(const BatchPtr read, scan_->Next());
      if (!read) {
        scan_.reset();
        continue;
      }
      read_bytes += DataBytes(*read, 0, read->num_rows());
      ARROW_ASSIGN_OR_RAISE(BatchPtr records, LiveRecordsOf(*read));
      Keep(std::move(records));
    }
    return Status::OK();
  }

  /// The key that is about that far ahead, or the last at hand if more may follow.
  std::optional<std::string> KeyAhead(int64_t size_bytes) const {
    if (!has_unread() && bytes_at_hand_ <= size_bytes) return std::nullopt;
    auto piece = pieces_.begin();
    for (; piece + 1 != pieces_.end() && BytesOf(**piece) < size_bytes; ++piece)
      size_bytes -= BytesOf(**piece);
    return KeyAt(**piece, RowsReaching(**piece, 0, size_bytes) - 1);
  }

  /// Hands over the records up to `last_key`, or all if there is none.
  void MoveTo(LeveledRecords& records, const std::optional<std::string>& last_key) {
    while (has_records()) {
      const arrow::RecordBatch& first = *pieces_.front();
      const auto is_due = [&](int64_t row) { return !last_key || KeyAt(first, row) <= *last_key; };
      if (!is_due(first.num_rows() - 1)) {
        const auto rows = std::views::iota(int64_t{0}, first.num_rows());
        return MoveFirstRows(records, std::ranges::partition_point(rows, is_due) - rows.begin());
      }
      MoveFirstBatch(records);
    }
  }
  void MoveFirstBatch(LeveledRecords& records) {
    MoveFirstRows(records, pieces_.front()->num_rows());
  }

 private:
  static int64_t BytesOf(const arrow::RecordBatch& records) {
    return DataBytes(records, 0, records.num_rows());
  }

  const RecordReader& reader() const { return *owner_->reader_; }
  bool has_unread() const { return scan_ || !files_.empty(); }

  // A step looks at so few keys that it converts them one by one.
  std::string KeyAt(const arrow::RecordBatch& records, int64_t row) const {
    return std::string(NormalKeys(records, {row, row + 1}, reader().rules().key)[0]);
  }

  void Keep(BatchPtr records) {
    if (records->num_rows() == 0) return;
    bytes_at_hand_ += BytesOf(*records);
    pieces_.push_back(std::move(records));
    levels_.push_back(level_);
  }

  void MoveFirstRows(LeveledRecords& records, int64_t count) {
    if (count == 0) return;
    if (const std::optional<int32_t> first = owner_->first_settled_level_)
      records.levels.Fill(count, levels_.front() >= *first ? levels_.front() : 0);
    BatchPtr& piece = pieces_.front();
    bytes_at_hand_ -= BytesOf(*records.batches.emplace_back(piece->Slice(0, count)));
    piece = piece->Slice(count);
    if (piece->num_rows() > 0) return;
    pieces_.pop_front();
    levels_.pop_front();
  }

  // Opens no scan if none of the file's records is needed.
  Status OpenNextFile() {
    const FileGroup::File& file = *files_.front();
    files_.pop_front();
    level_ = file.level;
    deleted_rows_.reset();
    if (file.deletions) {
      ARROW_ASSIGN_OR_RAISE(deleted_rows_,
                            ReadDeletionVector(reader().table(), *file.deletions, file.rows.end));
    }
    const ScanContext& context = owner_->context_;
    const FileGroup alone = {.row_count = file.rows.size(), .files = {file}};
    ARROW_ASSIGN_OR_RAISE(WantedRows wanted,
                          ChooseRows(context, alone, reader().columns(), filter_));
    if (wanted.rows && wanted.rows->empty()) return Status::OK();
    return ScanFile(context, file, reader().columns(), std::move(wanted)).Value(&scan_);
  }

  Result<BatchPtr> LiveRecordsOf(const arrow::RecordBatch& read) const {
    BatchPtr records = reader().ToRecords(read, reader().columns());
    if (deleted_rows_) {
      const int64_t first = scan_->position() - read.num_rows();
      const std::span<const RowKind> kinds = KindsOf(*records);
      ARROW_ASSIGN_OR_RAISE(records, KeepRows(records, [&](int64_t row) {
                              return IsRetraction(kinds[row]) ||
                                     !deleted_rows_->Contains(first + row);
                            }));
    }
    const std::optional<Filter>& of_key = owner_->key_filter_;
    if (!of_key) return records;
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr passes,
                          of_key->Match(records->columns(), records->num_rows()));
    const auto& flags = static_cast<const arrow::BooleanArray&>(*passes);
    return KeepRows(records, [&](int64_t row) { return flags.Value(row); });
  }

  const RecordScan* owner_;
  const Filter* filter_ = nullptr;
  bool is_postponed_ = false;
  std::deque<const FileGroup::File*> files_;
  std::unique_ptr<FileSource> scan_;
  int32_t level_ = 0;
  std::optional<Bitmap> deleted_rows_;
  std::deque<BatchPtr> pieces_;  // The records at hand. No piece is empty.
  std::deque<int32_t> levels_;   // Of the file of each piece.
  int64_t bytes_at_hand_ = 0;
};

RecordScan::RecordScan(const RecordReader& reader, const FileGroup& section, const Request& request)
    : reader_(&reader),
      first_settled_level_(request.first_settled_level),
      context_(reader.context()) {
  const bool is_lone_file = section.files.size() == 1 && !request.postponed;
  const Filter* filter = request.filter;
  if (filter != nullptr && !is_lone_file) {
    assert(!request.postponed);
    key_filter_ = filter->Loosened(
        [&](int column) { return std::ranges::count(reader.rules().key.indices, column) > 0; });
    filter = key_filter_ ? &*key_filter_ : nullptr;
  }
  int64_t cell_count = 0;
  for (const FileGroup::File& file : section.files) {
    while (runs_.size() <= file.run) runs_.push_back(std::make_unique<RunCursor>(*this, filter));
    runs_[file.run]->AddFile(file);
    cell_count += file.rows.size() * std::ssize(reader.columns());
  }
  is_large_ = cell_count > kParallelCells;
  if (request.postponed) runs_.push_back(std::make_unique<RunCursor>(*this, request.postponed));
  context_.batch_bytes /= std::max<int64_t>(std::ssize(runs_), 1);
}

RecordScan::~RecordScan() = default;

// Each of several runs has its whole share at hand, or the one with the least would cut every step
// short.
Status RecordScan::Fill() {
  const int64_t size_bytes = runs_.size() > 1 ? std::max<int64_t>(context_.batch_bytes, 1) : 1;
  std::vector<RunCursor*> short_runs;
  for (const auto& run : runs_) {
    if (run->NeedsFill(size_bytes)) short_runs.push_back(run.get());
  }
  return reader_->table().environment.pool->ParallelForIf(
      is_large_, short_runs.size(), [&](size_t i) { return short_runs[i]->Fill(size_bytes); });
}

Result<RecordScan::KeyRange> RecordScan::Next() {
  ARROW_RETURN_NOT_OK(Fill());
  std::erase_if(runs_, [](const auto& run) { return !run->has_records(); });
  KeyRange range;
  if (runs_.empty()) return range;
  if (runs_.size() == 1 && !runs_[0]->is_postponed()) {
    runs_[0]->MoveFirstBatch(range.records);
    range.is_of_one_file = true;
    return range;
  }

  std::optional<std::string> last_key;
  for (const auto& run : runs_) {
    std::optional<std::string> key = run->KeyAhead(context_.batch_bytes);
    if (key && (!last_key || *key < *last_key)) last_key = std::move(key);
  }
  for (const auto& run : runs_) {
    const bool is_first = range.is_end();
    run->MoveTo(range.records, last_key);
    range.is_of_one_file = range.records.batches.size() == 1 &&
                           (is_first ? !run->is_postponed() : range.is_of_one_file);
  }
  if (!range.is_end()) return range;
  return Error(ErrorKind::kCorruptTable, "a file of {} is not sorted by its key",
               reader_->table().path);
}

}  // namespace headrace
