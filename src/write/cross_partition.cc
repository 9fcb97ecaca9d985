#include "write/cross_partition.h"

#include <algorithm>
#include <utility>

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/keep_rows.h"
#include "columns/row_builder.h"
#include "encoding/binary_row.h"
#include "merge/sorted_records.h"

namespace headrace {

CrossPartitionRouter::CrossPartitionRouter(const TablePtr& table, const MergeRules& rules,
                                           const WriteSettings& settings,
                                           const WriteRequest& request)
    : table_(&table), rules_(&rules), settings_(&settings), request_(&request) {}

Status CrossPartitionRouter::Open(const TableStart& start) {
  if (request_->kept_places) places_ = std::exchange(*request_->kept_places, nullptr);
  if (places_ && places_->ContinuesAt(start)) return Status::OK();
  places_.reset();
  ARROW_ASSIGN_OR_RAISE(places_, KeyPlaces::Make(*table_, *settings_));
  return places_->Load(start, *rules_, *request_);
}

Result<CrossPartitionRouter::Placed> CrossPartitionRouter::Place(const BatchPtr& rows,
                                                                 const TableStart& start) {
  if (!places_) ARROW_RETURN_NOT_OK(Open(start));
  ARROW_ASSIGN_OR_RAISE(const KeyPlaces::Batch keys, places_->Find(*rows));
  const BinaryRows partitions(*rows, (*table_)->partitions.key());
  Placed placed = {rows, {}};
  std::vector<Step> steps;
  for (int64_t row = 0; row < rows->num_rows(); ++row) {
    const uint32_t named = places_->PartitionNumberOf(partitions[row]);
    const size_t count_before = steps.size();
    ARROW_RETURN_NOT_OK(PlaceRow(*rows, keys, row, named, steps));
    placed.is_changed |= steps.size() != count_before + 1 || steps.back().place.partition != named;
  }
  for (const Step& step : steps) placed.buckets.Push(step.place.bucket);
  if (placed.is_changed) {
    ARROW_ASSIGN_OR_RAISE(placed.rows, Rewrite(*rows, steps));
  }
  return placed;
}

// A delete of an unknown key is stored too, since another commit may add the key before ours.
KeyPlaces::Place CrossPartitionRouter::PlaceOfDelete(const Entry& entry, uint32_t named) const {
  if (entry.state != Entry::State::kUnknown) return entry.place;
  const KeyPlaces::Place first = {named, 0};
  return request_->overwrites ? first : places_->UsedPlaceNear(named).value_or(first);
}

// Returns nothing for a row, and for a retraction that is placed as a row is.
std::optional<KeyPlaces::Place> CrossPartitionRouter::PlaceRetraction(const KeyPlaces::Batch& keys,
                                                                      int64_t row, RowKind kind,
                                                                      const Entry& entry,
                                                                      uint32_t named) {
  if (!IsRetraction(kind)) return std::nullopt;
  if (!rules_->SurelyRemovesRow(kind))
    return entry.is_stored_retraction() ? std::optional(entry.place) : std::nullopt;
  const KeyPlaces::Place place = PlaceOfDelete(entry, named);
  if (entry.state == Entry::State::kLive) places_->CountKeys(place, -1);
  places_->Set(keys, row, {Entry::State::kDeleted, place});
  return place;
}

// `named` is the partition that the row names.
Status CrossPartitionRouter::PlaceRow(const arrow::RecordBatch& rows, const KeyPlaces::Batch& keys,
                                      int64_t row, uint32_t named, std::vector<Step>& steps) {
  using enum Entry::State;
  const RowKind kind = KindsOf(rows)[row];
  if (rules_->Ignores(kind)) return Status::OK();
  const auto key_text = [&] { return Value(rules_->KeyAt(rows, row)).ToString(); };
  Entry entry = places_->Get(keys, row);
  const bool is_replaced = request_->overwrites && entry.is_stored;
  if (is_replaced && !entry.is_stored_retraction() &&
      !old_partitions_.contains(entry.place.partition))
    old_partitions_[entry.place.partition] = key_text();
  if (is_replaced) entry = {};

  // With fixed buckets Java keeps no key from being in several partitions, and then goes by the
  // row.
  if (entry.state == kRepeated && rules_->bucket_mode != BucketMode::kDynamic) {
    steps.push_back({row, {named, 0}});
    return Status::OK();
  }
  if (entry.state == kRepeated) {
    return Error(ErrorKind::kCorruptTable,
                 "{} has the key {} in several buckets, as two writers at a time can leave it",
                 (*table_)->path, key_text());
  }

  if (const auto place = PlaceRetraction(keys, row, kind, entry, named)) {
    steps.push_back({row, *place});
    return Status::OK();
  }

  const bool names_another = entry.state != kUnknown && entry.place.partition != named;
  if (entry.state == kLive && (!names_another || rules_->engine != MergeEngine::kDeduplicate)) {
    has_kept_old_partitions_ |= names_another;
    steps.push_back({row, entry.place});
    return Status::OK();
  }
  if (entry.is_stored_retraction() && (names_another || entry.state == kDeletedTwice)) {
    return Error(ErrorKind::kInvalidState,
                 "the key {} has a delete or retraction in another place, which might outdate its "
                 "row in the partition {}; compact the table once no older row can come, and use a "
                 "new writer",
                 key_text(), NameOf(places_->PartitionRowOf(named)));
  }
  if (entry.state == kLive && rules_->ignores_deletes) {
    return Error(ErrorKind::kInvalidState,
                 "the key {} cannot leave the partition {}, since the table has 'ignore-delete'",
                 key_text(), NameOf(places_->PartitionRowOf(entry.place.partition)));
  }
  if (entry.state == kLive) {
    places_->CountKeys(entry.place, -1);
    steps.push_back({row, entry.place, /*is_moved_away=*/true});
  }
  // A key that comes back keeps its bucket, in which a streaming reader gets its changes in order.
  if (entry.state == kDeleted && !names_another) {
    places_->CountKeys(entry.place, 1);
  } else {
    entry.place = places_->PlaceForNewKey(named, keys.keys[row]);
  }
  places_->Set(keys, row, {kLive, entry.place});
  steps.push_back({row, entry.place});
  return Status::OK();
}

Result<BatchPtr> CrossPartitionRouter::Rewrite(const arrow::RecordBatch& rows,
                                               const std::vector<Step>& steps) const {
  const KeyColumns& key = (*table_)->partitions.key();
  PodVector<int64_t> sources;
  PodVector<RowKind> kinds;
  PodVector<int64_t> partition_rows;
  NumberIndex<uint32_t> used_partitions;
  RowBuilder partition_values(key.fields);
  for (const Step& step : steps) {
    sources.Push(step.row);
    kinds.Push(step.is_moved_away ? RowKind::kDelete : KindsOf(rows)[step.row]);
    const uint32_t number = used_partitions.FindOrAdd(step.place.partition);
    partition_rows.Push(number);
    if (number < partition_values.row_count()) continue;
    ARROW_ASSIGN_OR_RAISE(
        const List values,
        DeserializeRow(key.fields, places_->PartitionRowOf(step.place.partition)));
    ARROW_RETURN_NOT_OK(partition_values.Append(values));
  }
  ARROW_ASSIGN_OR_RAISE(BatchPtr taken, TakeBatchRows(rows, std::move(sources)));
  if (steps.empty()) return taken;
  ARROW_ASSIGN_OR_RAISE(BatchPtr partitions, partition_values.Finish());
  ARROW_ASSIGN_OR_RAISE(partitions, TakeBatchRows(*partitions, std::move(partition_rows)));

  std::vector<ArrayPtr> columns = taken->columns();
  for (int i = 0; i < std::ssize(key.indices); ++i) columns[key.indices[i]] = partitions->column(i);
  // Java takes a row's kind from that column when it replays a postponed bucket.
  if (const std::optional<int> column = rules_->row_kind_column) {
    const DataType& type = rules_->fields[*column].type;
    List names;
    for (const Step& step : steps) {
      names.push_back(step.is_moved_away ? Value(std::string("-D"))
                                         : ValueAt(*rows.column_data(*column), step.row, type));
    }
    ARROW_ASSIGN_OR_RAISE(columns[*column], ArrayOfValues(names, type));
  }
  columns.back() = std::make_shared<arrow::Int8Array>(taken->num_rows(), kinds.Release());
  return arrow::RecordBatch::Make(rows.schema(), taken->num_rows(), std::move(columns));
}

Status CrossPartitionRouter::CheckKeysAreReplaced(
    const std::function<bool(const std::string&)>& is_replaced) const {
  for (const auto& [partition, key] : old_partitions_) {
    const std::string row = places_->PartitionRowOf(partition);
    if (is_replaced(row)) continue;
    return Error(ErrorKind::kInvalidData,
                 "the key {} is in the partition {}, which this overwrite does not replace; delete "
                 "the key first, or append the row",
                 key, NameOf(row));
  }
  return Status::OK();
}

void CrossPartitionRouter::Finish(const NewChanges& changes) {
  for (const auto& change : changes) change->has_kept_old_partitions = has_kept_old_partitions_;
  if (!places_ || !request_->kept_places) return;
  places_->NoteFiles(changes);
  *request_->kept_places = std::move(places_);
}

std::string CrossPartitionRouter::NameOf(const std::string& partition_row) const {
  const PartitionPaths& paths = (*table_)->partitions;
  const Result<List> values = DeserializeRow(paths.key().fields, partition_row);
  return Quote(values.ok() ? paths.DirectoryOf(*values) : "");
}

}  // namespace headrace
