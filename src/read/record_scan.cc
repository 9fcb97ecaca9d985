#include "read/record_scan.h"

#include <algorithm>
#include <cassert>
#include <ranges>
#include <set>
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
  RunCursor(const RecordScan& owner, BatchPtr postponed)
      : owner_(&owner), is_postponed_(true), records_(std::move(postponed)) {}

  void AddFile(const FileGroup::File& file) { files_.push_back(&file); }
  bool is_postponed() const { return is_postponed_; }

  /// Reads more records if none are at hand, and returns whether any are left.
  Result<bool> Fill() {
    while (position_ == end() && (scan_ || !files_.empty())) {
      if (!scan_) ARROW_RETURN_NOT_OK(OpenNextFile());
      if (!scan_) continue;
      ARROW_ASSIGN_OR_RAISE(const BatchPtr read, scan_->Next());
      position_ = 0;
      keys_.reset();
      records_.reset();
      if (read) {
        ARROW_ASSIGN_OR_RAISE(records_, LiveRecordsOf(*read));
      } else {
        scan_.reset();
      }
    }
    return position_ < end();
  }

  /// The key that is about that far ahead, or the last at hand.
  std::string_view KeyAhead(int64_t size_bytes) {
    return keys()[position_ + RowsReaching(*records_, position_, size_bytes) - 1];
  }
  int64_t CountUpTo(std::string_view key) {
    const auto rows = std::views::iota(position_, end());
    return std::ranges::partition_point(rows, [&](int64_t row) { return keys()[row] <= key; }) -
           rows.begin();
  }
  int64_t count_at_hand() const { return end() - position_; }
  void MoveTo(LeveledRecords& records, int64_t count) {
    if (const std::optional<int32_t> first = owner_->first_settled_level_)
      records.levels.Fill(count, level_ >= *first ? level_ : 0);
    records.batches.push_back(records_->Slice(std::exchange(position_, position_ + count), count));
  }

 private:
  const RecordReader& reader() const { return *owner_->reader_; }
  int64_t end() const { return records_ ? records_->num_rows() : 0; }
  const NormalKeys& keys() {
    return keys_ ? *keys_ : keys_.emplace(*records_, reader().rules().key);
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
  BatchPtr records_;
  std::optional<NormalKeys> keys_;
  int64_t position_ = 0;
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
  for (const FileGroup::File& file : section.files) {
    while (runs_.size() <= file.run) runs_.push_back(std::make_unique<RunCursor>(*this, filter));
    runs_[file.run]->AddFile(file);
  }
  if (request.postponed) runs_.push_back(std::make_unique<RunCursor>(*this, request.postponed));
  context_.batch_bytes /= std::max<int64_t>(std::ssize(runs_), 1);
}

RecordScan::~RecordScan() = default;

Result<RecordScan::KeyRange> RecordScan::Next() {
  std::vector<RunCursor*> live;
  for (const auto& run : runs_) {
    ARROW_ASSIGN_OR_RAISE(const bool has_records, run->Fill());
    if (has_records) live.push_back(run.get());
  }
  KeyRange range;
  LeveledRecords& records = range.records;
  if (live.empty()) return range;
  if (live.size() == 1 && !live[0]->is_postponed()) {
    live[0]->MoveTo(records, live[0]->count_at_hand());
    range.is_of_one_file = true;
    return range;
  }

  std::string_view last_key = live[0]->KeyAhead(context_.batch_bytes);
  for (RunCursor* run : live) last_key = std::min(last_key, run->KeyAhead(context_.batch_bytes));
  for (RunCursor* run : live) {
    const int64_t count = run->CountUpTo(last_key);
    if (count == 0) continue;
    range.is_of_one_file = records.batches.empty() && !run->is_postponed();
    run->MoveTo(records, count);
  }
  if (!range.is_end()) return range;
  return Error(ErrorKind::kCorruptTable, "a file of {} is not sorted by its key",
               reader_->table().path);
}

}  // namespace headrace
