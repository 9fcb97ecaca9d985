#include "read/keyed_scan.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <ranges>
#include <set>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/memory.h"
#include "columns/data_size.h"
#include "columns/keep_rows.h"
#include "index/deletion_file.h"
#include "merge/normal_keys.h"
#include "read/file_scan.h"
#include "types/arrow_mapping.h"
#include "types/system_fields.h"

namespace headrace {
namespace {

// What the runs of a section share.
struct RecordSource {
  TableView view;  // The view, with the sequence number and the kind as further columns.
  ScanContext context;
  const MergeRules* rules;
  std::vector<int> columns;
  std::shared_ptr<arrow::Schema> schema;
  const Filter* filter;
};

// The records of files that follow one another.
class RunCursor {
 public:
  explicit RunCursor(const RecordSource& source) : source_(&source) {}

  void AddFile(const FileGroup::File& file) { files_.push_back(&file); }

  /// Reads more records if none are at hand, and returns whether any are left.
  Result<bool> Fill() {
    while (position_ == end() && (scan_ || !files_.empty())) {
      if (!scan_) ARROW_RETURN_NOT_OK(OpenNextFile());
      ARROW_ASSIGN_OR_RAISE(const BatchPtr read, scan_->Next());
      position_ = 0;
      keys_.reset();
      records_.reset();
      if (read) {
        ARROW_ASSIGN_OR_RAISE(records_, ToRecords(read));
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

  BatchPtr TakeUpTo(std::string_view key) {
    const auto rows = std::views::iota(position_, end());
    return Take(
        std::ranges::partition_point(rows, [&](int64_t row) { return keys()[row] <= key; }) -
        rows.begin());
  }

  BatchPtr TakeAtHand() { return Take(end() - position_); }

 private:
  int64_t end() const { return records_ ? records_->num_rows() : 0; }

  const NormalKeys& keys() {
    return keys_ ? *keys_ : keys_.emplace(*records_, source_->rules->key);
  }

  BatchPtr Take(int64_t count) {
    return records_->Slice(std::exchange(position_, position_ + count), count);
  }

  Status OpenNextFile() {
    const FileGroup::File& file = *files_.front();
    files_.pop_front();
    rows_read_ = 0;
    deleted_rows_.reset();
    if (file.deletions) {
      ARROW_ASSIGN_OR_RAISE(
          deleted_rows_, ReadDeletionVector(*source_->view.table, *file.deletions, file.rows.end));
    }
    return ScanFile(source_->context, file, source_->columns,
                    file.deletions ? nullptr : source_->filter)
        .Value(&scan_);
  }

  Result<BatchPtr> ToRecords(const BatchPtr& read) {
    std::vector<ArrayPtr> arrays(source_->view.fields.size(),
                                 std::make_shared<arrow::NullArray>(read->num_rows()));
    for (int i = 0; i < read->num_columns(); ++i) arrays[source_->columns[i]] = read->column(i);
    const BatchPtr records =
        arrow::RecordBatch::Make(source_->schema, read->num_rows(), std::move(arrays));
    const int64_t first = std::exchange(rows_read_, rows_read_ + read->num_rows());
    if (!deleted_rows_) return BatchPtr(records);
    return KeepRows(records, [&](int64_t row) { return !deleted_rows_->Contains(first + row); });
  }

  const RecordSource* source_;
  std::deque<const FileGroup::File*> files_;
  std::unique_ptr<ColumnSource> scan_;
  std::optional<Bitmap> deleted_rows_;
  int64_t rows_read_ = 0;
  BatchPtr records_;
  std::optional<NormalKeys> keys_;
  int64_t position_ = 0;
};

// Takes every run's records up to one key, which are then all that there are of those keys, and
// merges them as a writer does its buffer.
class RecordScan final : public ColumnSource {
 public:
  RecordScan(const ScanContext& context, const MergeRules& rules, const FileGroup& section,
             const std::vector<int>& columns, const Filter* filter)
      : source_{*context.view, context,
                &rules,        {},
                nullptr,       section.files.size() == 1 ? filter : nullptr} {
    source_.context.view = &source_.view;
    source_.view.fields.insert(source_.view.fields.end(), {SequenceNumberField(), RowKindField()});
    std::set<int> needed(columns.begin(), columns.end());
    for (const int column : rules.DecidingColumns()) needed.insert(column);
    source_.columns.assign(needed.begin(), needed.end());
    arrow::FieldVector fields = ToArrowSchema(source_.view.fields)->fields();
    for (int i = 0; i < std::ssize(fields); ++i) {
      if (!needed.contains(i)) fields[i] = arrow::field(fields[i]->name(), arrow::null());
    }
    source_.schema = arrow::schema(std::move(fields));

    for (const FileGroup::File& file : section.files) {
      while (runs_.size() <= file.run) runs_.emplace_back(source_);
      runs_[file.run].AddFile(file);
    }
    source_.context.batch_bytes /= std::max<int64_t>(std::ssize(runs_), 1);
  }

  /// All the records of some keys. Null at the end.
  struct KeyRange {
    BatchPtr records;
    /// The records are of one run, so they are sorted and no key comes twice.
    bool is_one_run = false;
  };

  Result<KeyRange> NextKeys() {
    std::vector<RunCursor*> live;
    for (RunCursor& run : runs_) {
      ARROW_ASSIGN_OR_RAISE(const bool has_records, run.Fill());
      if (has_records) live.push_back(&run);
    }
    if (live.empty()) return KeyRange();
    if (live.size() == 1) return KeyRange{live[0]->TakeAtHand(), /*is_one_run=*/true};

    const int64_t share_bytes = source_.context.batch_bytes;
    std::string_view last_key = live[0]->KeyAhead(share_bytes);
    for (RunCursor* run : live) last_key = std::min(last_key, run->KeyAhead(share_bytes));
    arrow::RecordBatchVector parts(live.size());
    std::ranges::transform(live, parts.begin(),
                           [&](RunCursor* run) { return run->TakeUpTo(last_key); });
    ARROW_ASSIGN_OR_RAISE(BatchPtr records, arrow::ConcatenateRecordBatches(parts, DataPool()));
    if (records->num_rows() == 0)
      return Error(ErrorKind::kCorruptTable, "a file of {} is not sorted by its key",
                   source_.view.table->path);
    return KeyRange{std::move(records)};
  }

  SortedRecords Sorted(BatchPtr records) const {
    return {*source_.rules, std::move(records), *source_.view.table->environment.pool};
  }

  Result<BatchPtr> Next() override {
    while (merged_.empty()) {
      ARROW_ASSIGN_OR_RAISE(KeyRange keys, NextKeys());
      if (!keys.records || keys.is_one_run) return keys.records;
      ARROW_RETURN_NOT_OK(Sorted(std::move(keys.records)).ForEachMerged([&](const BatchPtr& batch) {
        merged_.push_back(batch);
        return Status::OK();
      }));
    }
    BatchPtr next = std::move(merged_.front());
    merged_.pop_front();
    return next;
  }

 private:
  RecordSource source_;
  std::deque<RunCursor> runs_;
  std::deque<BatchPtr> merged_;
};

class SectionScan final : public ColumnSource {
 public:
  SectionScan(MergeRules rules, const ScanContext& context, const FileGroup& section,
              const std::vector<int>& columns, const Filter* filter)
      : rules_(std::move(rules)),
        columns_(columns),
        records_(context, rules_, section, columns, filter) {}

  Result<BatchPtr> Next() override {
    ARROW_ASSIGN_OR_RAISE(BatchPtr records, records_.Next());
    if (!records) return nullptr;
    ARROW_ASSIGN_OR_RAISE(records, WithoutRetractions(records));
    return records->SelectColumns(columns_);
  }

 private:
  MergeRules rules_;
  std::vector<int> columns_;
  RecordScan records_;
};

}  // namespace

Result<MergeRules> MergeRulesOf(const TableView& view) {
  if (view.schema_id == view.table->schema.id)
    return MergeRules::Of(view.table->schema, view.table->options);
  ARROW_ASSIGN_OR_RAISE(const TableSchema schema, view.table->store->ReadSchema(view.schema_id));
  return MergeRules::Of(schema, TableOptions::Parse(schema));
}

Result<std::unique_ptr<ColumnSource>> ScanRecords(const ScanContext& context,
                                                  const MergeRules& rules, const FileGroup& section,
                                                  const std::vector<int>& columns,
                                                  const Filter* filter) {
  return std::make_unique<RecordScan>(context, rules, section, columns, filter);
}

Status MergeInLayers(const ScanContext& context, const MergeRules& rules, const FileGroup& section,
                     MergeScope scope, const LayerSink& sink) {
  std::vector<int> columns(rules.fields.size());
  std::iota(columns.begin(), columns.end(), 0);
  RecordScan scan(context, rules, section, columns, nullptr);
  while (true) {
    ARROW_ASSIGN_OR_RAISE(RecordScan::KeyRange keys, scan.NextKeys());
    if (!keys.records) return Status::OK();
    if (!keys.is_one_run) {
      ARROW_RETURN_NOT_OK(scan.Sorted(std::move(keys.records)).ForEachLayer(scope, sink));
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const BatchPtr kept, scope == MergeScope::kOldestRuns
                                                   ? WithoutSpentRetractions(rules, keys.records)
                                                   : keys.records);
    if (kept->num_rows() > 0) ARROW_RETURN_NOT_OK(sink(0, kept));
  }
}

Result<std::unique_ptr<ColumnSource>> ScanSection(const ScanContext& context,
                                                  const FileGroup& section,
                                                  const std::vector<int>& columns,
                                                  const Filter* filter) {
  ARROW_ASSIGN_OR_RAISE(MergeRules rules, MergeRulesOf(*context.view));
  return std::make_unique<SectionScan>(std::move(rules), context, section, columns, filter);
}

FileGroup GroupOfSection(const std::vector<std::vector<const ManifestEntry*>>& runs,
                         const std::string& directory) {
  FileGroup group;
  for (size_t run = 0; run < runs.size(); ++run) {
    for (const ManifestEntry* entry : runs[run]) {
      group.files.push_back(FileGroup::File::Of(entry->file, directory));
      group.files.back().run = run;
      group.row_count += entry->file.row_count;
    }
  }
  return group;
}

}  // namespace headrace
