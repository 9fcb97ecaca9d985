#include "maintenance/record_replay.h"

#include <algorithm>
#include <map>
#include <utility>

#include <arrow/util/logging.h>

#include "base/error.h"
#include "columns/keep_rows.h"
#include "commit/new_files.h"
#include "maintenance/stored_values.h"
#include "read/keyed_groups.h"
#include "read/keyed_scan.h"
#include "types/arrow_mapping.h"

namespace headrace {

Result<std::unique_ptr<RecordReplay>> RecordReplay::Open(const TablePtr& table,
                                                         const WriteRequest& request) {
  auto replay = std::make_unique<RecordReplay>();
  replay->view_ = TableView::OfSchema(table);
  ARROW_ASSIGN_OR_RAISE(replay->writer_, RoutingWriter::Open(table, request));
  ARROW_RETURN_NOT_OK(replay->writer_->CheckAvailable());
  replay->limits_ = replay->writer_->LimitsOfRecords();
  replay->schema_ = ToArrowSchema(replay->writer_->fields());
  replay->interrupt_check_ = request.interrupt_check;
  replay->crosses_partitions_ = table->options.crosses_partitions && request.scan_keys;
  return replay;
}

Status RecordReplay::Add(const BatchPtr& records) {
  ARROW_RETURN_NOT_OK(Poll(interrupt_check_));
  if (records->num_rows() == 0) return Status::OK();
  const MergeRules& rules = *writer_->rules();
  ARROW_RETURN_NOT_OK(CheckStoredValuesFit(records, rules.fields, limits_, &rules));
  std::vector<ArrayPtr> columns = records->columns();
  columns.erase(columns.begin() + rules.sequence_column());
  BatchPtr rows = arrow::RecordBatch::Make(schema_, records->num_rows(), std::move(columns));
  ARROW_ASSIGN_OR_RAISE(Routes routes, writer_->router().Route(*rows, 0));
  return writer_->Write({std::move(rows), std::move(routes)});
}

Status RecordReplay::AddFiles(const Bucket& bucket, const std::vector<DataFileMeta>& files) {
  const MergeRules& rules = *writer_->rules();
  const RecordReader reader({&view_, &bucket.partition, &stored_schemas_}, rules,
                            PositionsOf(rules.fields));
  const std::string directory = view_.table->BucketDirectory(bucket.partition, bucket.number);
  for (const DataFileMeta& file : files) {
    ARROW_RETURN_NOT_OK(reader.ForEachBatch(FileGroup::File::Of(file, directory),
                                            std::bind_front(&RecordReplay::Add, this)));
  }
  return Status::OK();
}

Status RecordReplay::AddMessages(PreparedChanges messages) {
  if (crosses_partitions_) return AddAcrossPartitions(messages);
  // The writers of a stream each know all files of those before them that are not committed yet.
  // But they may have put a key in different buckets, so the order must hold across those.
  const auto follows = [](const PreparedChange* later, const PreparedChange* earlier) {
    const auto& known = later->writer.preceding_files;
    return known && !earlier->files.added.empty() &&
           known->contains(earlier->files.added[0].file_name);
  };
  std::map<std::string_view, int64_t> earlier_counts;  // By writer.
  for (const PreparedChange* message : messages) {
    if (earlier_counts.contains(message->writer.id)) continue;
    earlier_counts[message->writer.id] = std::ranges::count_if(
        messages, [&](const PreparedChange* other) { return follows(message, other); });
  }
  std::ranges::stable_sort(messages, {}, [&](const PreparedChange* message) {
    return earlier_counts[message->writer.id];
  });

  for (const PreparedChange* message : messages) {
    const BucketChange& change = message->files;
    // The changelog of an append has each row as it came, and so gives both again.
    ARROW_RETURN_NOT_OK(
        AddFiles(change.bucket, change.changelog.empty() ? change.added : change.changelog));
  }
  return Status::OK();
}

// A key that has moved has records in several buckets, whose numbers do not order them. But in all
// of those buckets save one, its last record removes its row. So once each bucket is merged, the
// right order is the removals first, and then the rest.
Status RecordReplay::AddAcrossPartitions(const PreparedChanges& messages) {
  std::vector<ManifestEntry> entries;
  for (const PreparedChange* message : messages) {
    for (const DataFileMeta& file : message->files.added)
      entries.push_back(message->files.EntryOf(ManifestEntry::kAdd, file));
  }
  const MergeRules& rules = *writer_->rules();
  for (const bool takes_removals : {true, false}) {
    const auto add = [&](size_t /*layer*/, const BatchPtr& records) -> Status {
      const std::span<const RowKind> kinds = KindsOf(*records);
      ARROW_ASSIGN_OR_RAISE(const BatchPtr taken, KeepRows(records, [&](int64_t row) {
                              return rules.SurelyRemovesRow(kinds[row]) == takes_removals;
                            }));
      return Add(taken);
    };
    ARROW_RETURN_NOT_OK(
        ForEachMergeGroup(*view_.table, rules, entries,
                          [&](BucketKey /*bucket*/, const List& partition, FileGroup& group) {
                            return MergeInLayers({&view_, &partition, &stored_schemas_}, rules,
                                                 group, MergeScope::kSomeRuns, add);
                          }));
  }
  return Status::OK();
}

Result<NewChanges> RecordReplay::Finish() {
  ARROW_RETURN_NOT_OK(writer_->Finish());
  return writer_->HandOver();
}

PendingChanges::~PendingChanges() {
  if (changes_.empty()) return;
  ARROW_WARN_NOT_OK(CatchExceptions([&] {
                      return DeletePreparedFiles(*changes_[0]->files.table, ViewsOf(changes_));
                    }),
                    "Headrace left orphan files");
}

}  // namespace headrace
