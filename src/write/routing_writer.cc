#include "write/routing_writer.h"

#include <algorithm>
#include <set>
#include <utility>

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "columns/data_size.h"
#include "encoding/binary_row.h"
#include "encoding/blob_value.h"
#include "types/system_fields.h"

namespace headrace {

namespace {

// Without data evolution a file must have every column.
Result<std::vector<int>> StoredColumns(const TableContext& table, const WriteRequest& request) {
  const Schema& schema = table.schema;
  std::set<int> given;
  for (const std::string& name : request.write_type.value_or(NamesOf(schema.fields))) {
    ARROW_ASSIGN_OR_RAISE(const int column, PositionOfField(schema.fields, name));
    if (!given.insert(column).second)
      return Error(ErrorKind::kInvalidArgument, "the write type has column {} twice", Quote(name));
  }
  if (given.empty()) return Error(ErrorKind::kInvalidArgument, "the write type has no column");

  std::vector<int> stored;
  for (int i = 0; i < std::ssize(schema.fields); ++i) {
    const DataField& field = schema.fields[i];
    const bool has_values = given.contains(i) || field.default_value;
    if (!has_values &&
        (!field.type.nullable() || std::ranges::count(schema.partition_keys, field.name) > 0)) {
      return Error(ErrorKind::kInvalidArgument,
                   "the write type lacks column {}, which is NOT NULL or a partition key",
                   Quote(field.name));
    }
    if (has_values || !table.options.has_data_evolution) stored.push_back(i);
  }
  return stored;
}

KeyedPlan::Purpose PurposeOf(const WriteRequest& request) {
  if (request.overwrites) return KeyedPlan::Purpose::kOverwrite;
  return request.replay ? KeyedPlan::Purpose::kReplay : KeyedPlan::Purpose::kAppend;
}

}  // namespace

Result<std::unique_ptr<RoutingWriter>> RoutingWriter::Open(TablePtr table,
                                                           const WriteRequest& request) {
  ARROW_RETURN_NOT_OK(table->options.write_support);
  ARROW_RETURN_NOT_OK(table->partitions.CheckKeyIsWritable());
  ARROW_RETURN_NOT_OK(ExternalPaths::CheckHostsAreAllowed(*table));
  ARROW_ASSIGN_OR_RAISE(auto settings, WriteSettings::Of(table->options));
  ARROW_ASSIGN_OR_RAISE(auto keyed, !table->has_primary_key()
                                        ? std::unique_ptr<const KeyedPlan>()
                                        : KeyedPlan::Make(*table, PurposeOf(request)));
  ARROW_ASSIGN_OR_RAISE(auto columns, StoredColumns(*table, request));
  ARROW_ASSIGN_OR_RAISE(auto plan,
                        FilePlan::Make(*table, {.columns = std::move(columns),
                                                .consumer = request.consumer,
                                                .interrupt_check = request.interrupt_check}));
  ARROW_ASSIGN_OR_RAISE(auto external,
                        ExternalBlobs::Open(*table, plan, settings, request.consumer));
  ARROW_ASSIGN_OR_RAISE(TableStart start,
                        TableStart::Read(*table, keyed ? &keyed->rules() : nullptr, request));
  settings.sorts |= start.fills_real_buckets();
  settings.borrows_rows = !keyed && plan.takes_borrowed_rows();
  ARROW_ASSIGN_OR_RAISE(Router router, Router::Open(*table, settings, std::move(start), request));
  return std::unique_ptr<RoutingWriter>(
      new RoutingWriter(std::move(table), std::move(settings), std::move(plan), std::move(keyed),
                        std::move(external), std::move(router), request));
}

RoutingWriter::RoutingWriter(TablePtr table, WriteSettings settings, FilePlan plan,
                             std::unique_ptr<const KeyedPlan> keyed,
                             std::unique_ptr<ExternalBlobs> external, Router router,
                             WriteRequest request)
    : table_(std::move(table)),
      settings_(std::move(settings)),
      plan_(std::move(plan)),
      keyed_(std::move(keyed)),
      external_(std::move(external)),
      router_(std::move(router)),
      id_(table_->environment.new_uuid()),
      namer_(id_),
      request_(std::move(request)),
      buckets_(*table_, fields(), settings_,
               [this](uint32_t destination) { return OpenFiles(destination); }) {
  if (table_->options.crosses_partitions && request_.scan_keys)
    crossing_.emplace(table_, keyed_->rules(), settings_, request_);
}

Status RoutingWriter::CheckAvailable() const {
  return keyed_ ? keyed_->CheckAvailable() : plan_.CheckAvailable();
}

std::vector<DataField> RoutingWriter::fields() const {
  std::vector<DataField> fields = table_->schema.fields;
  if (keyed_) fields.push_back(RowKindField());
  return fields;
}

std::vector<RowLimits> RoutingWriter::limits() const {
  return keyed_ ? keyed_->LimitsOfInput(plan_.limits()) : plan_.limits();
}

Status RoutingWriter::Write(RoutedBatch batch) {
  // Records that are replayed have the descriptors of their copies already.
  if (!request_.replay && !request_.has_stored_blobs) {
    ARROW_ASSIGN_OR_RAISE(batch.rows, external_->Store(batch.rows, request_.interrupt_check));
  }
  ARROW_ASSIGN_OR_RAISE(const std::span<const uint32_t> destinations, Assign(batch));
  buckets_.LeaveToIndex(crossing_ ? crossing_->memory_bytes() : router_.index_bytes());
  return batch.rows->num_rows() > 0 ? WriteRows(*batch.rows, destinations) : Status::OK();
}

// Returns the destination of each row. Where keys cross partitions, it may change the rows.
Result<std::span<const uint32_t>> RoutingWriter::Assign(RoutedBatch& batch) {
  if (!crossing_) return router_.Assign(batch.routes);
  ARROW_ASSIGN_OR_RAISE(const auto placed, crossing_->Place(batch.rows, router_.start()));
  if (placed.is_changed) {
    batch.rows = placed.rows;
    ARROW_ASSIGN_OR_RAISE(batch.routes, router_.Route(*batch.rows, 0));
  }
  if (table_->options.bucket_mode != BucketMode::kDynamic) return batch.routes.numbers.span();
  return router_.AssignTo(placed.buckets.span(), batch.routes);
}

// Rows are copied and left to the background, but for three cases: the source of a descriptor may
// change once we return, a consumer waits to be told, and large blobs are not worth the copy.
Status RoutingWriter::WriteRows(const arrow::RecordBatch& rows,
                                std::span<const uint32_t> destinations) {
  constexpr int64_t kLargeRunBytes = int64_t{256} << 10;
  if (plan_.blob_columns().empty()) return buckets_.Write(rows, destinations);

  const bool has_consumer = request_.consumer != nullptr;
  int64_t blob_bytes = 0;
  for (const int column : plan_.blob_columns()) {
    const arrow::ArrayData& blobs = *rows.column_data(column);
    if (HasDescriptor(blobs, table_->schema.fields[column].type, {0, blobs.length})) {
      return buckets_.WriteNow(rows, destinations,
                               {kBlobRowsPerPoll, has_consumer, &request_.interrupt_check});
    }
    blob_bytes += DataBytes(blobs, 0, blobs.length);
  }
  int64_t run_count = 1;
  for (size_t i = 1; i < destinations.size(); ++i)
    run_count += destinations[i] != destinations[i - 1] ? 1 : 0;
  return has_consumer || blob_bytes / run_count >= kLargeRunBytes
             ? buckets_.WriteNow(rows, destinations,
                                 {kMaxBatchRows, has_consumer, &request_.interrupt_check})
             : buckets_.Write(rows, destinations);
}

// External files come last, since once they are finished no abort deletes them.
Status RoutingWriter::Finish() {
  ARROW_RETURN_NOT_OK(CheckOverwriteLeavesKeysUnique());
  ARROW_RETURN_NOT_OK(buckets_.Finish(request_.interrupt_check));
  ARROW_RETURN_NOT_OK(WriteHashIndexes());
  return external_->Finish();
}

Status RoutingWriter::CheckOverwriteLeavesKeysUnique() const {
  if (!crossing_ || !request_.overwrites) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const CommitOptions options, table_->options.commit);
  std::set<std::string> written;
  for (uint32_t destination = 0; destination < router_.destination_count(); ++destination) {
    if (buckets_.HasRows(destination))
      written.insert(router_.DestinationOf(destination).bucket.partition_row);
  }
  return crossing_->CheckKeysAreReplaced([&](const std::string& row) {
    if (options.overwrites_dynamically) return written.contains(row);
    const Result<List> partition = DeserializeRow(table_->partitions.key().fields, row);
    return partition.ok() && request_.partitions->Matches(*partition);
  });
}

Status RoutingWriter::WriteHashIndexes() {
  for (uint32_t destination = 0; destination < router_.destination_count(); ++destination) {
    const HashIndex* index = router_.HashIndexOf(destination);
    if (index == nullptr) continue;
    if (!hash_files_.contains(destination)) {
      std::optional<NewHashFile> file = NewHashFile::For(
          *table_, *index, router_.DestinationOf(destination).bucket, namer_.Next("index-"));
      if (!file) continue;
      hash_files_.emplace(destination, std::move(*file));
    }
    ARROW_RETURN_NOT_OK(hash_files_.at(destination).Write(*index));
  }
  return Status::OK();
}

std::unique_ptr<FileWriter> RoutingWriter::OpenFiles(uint32_t destination) {
  const Destination where = router_.DestinationOf(destination);
  const auto next_path =
      [this, directory = table_->BucketDirectory(where.bucket.partition, where.bucket.number)](
          std::string_view prefix, std::string_view suffix) {
        return settings_.external_paths.Place(table_->path, directory, namer_.Next(prefix, suffix));
      };
  if (!keyed_)
    return plan_.NewWriter(std::bind_front(next_path, settings_.file_prefix), settings_.targets);
  if (where.bucket.number == kPostponedBucket)
    return keyed_->NewPostponedWriter(next_path, settings_.targets);
  return keyed_->NewBucketWriter(next_path, settings_.targets,
                                 where.numbering.first_sequence_number);
}

NewChanges RoutingWriter::HandOver() {
  std::vector<std::vector<WrittenFile>> files = buckets_.TakeFiles();
  NewChanges changes;
  for (uint32_t destination = 0; destination < files.size(); ++destination) {
    if (files[destination].empty()) continue;
    changes.push_back(Describe(destination, files[destination]));
    if (const auto index = hash_files_.find(destination); index != hash_files_.end())
      files[destination].push_back(index->second.MoveTo(changes.back()->files));
  }
  if (crossing_) crossing_->Finish(changes);
  external_->HandOverPacksTo(changes);
  std::ranges::for_each(files, ReleaseFiles);
  return changes;
}

std::shared_ptr<PreparedChange> RoutingWriter::Describe(uint32_t destination,
                                                        std::vector<WrittenFile>& files) const {
  Destination where = router_.DestinationOf(destination);
  const TableStart& start = router_.start();
  auto change = std::make_shared<PreparedChange>(
      PreparedChange{.operation = request_.overwrites ? Operation::kOverwrite : Operation::kAppend,
                     .files = {table_, start.base(), std::move(where.bucket)},
                     .writer = {.id = id_, .preceding_files = start.uncommitted_names()},
                     .consumer_owns_blobs = request_.consumer != nullptr,
                     .has_provisional_count = where.has_provisional_count});
  if (request_.shard && router_.shards().count > 1) {
    change->writer.assigner_id =
        Format("{} shards, {} wide, from snapshot {}", router_.shards().count,
               router_.shards().spread, start.base().id);
  }
  change->descriptions = AddFiles(files, settings_, where.numbering, change->files);
  if (keyed_ && change->files.bucket.number != kPostponedBucket)
    keyed_->SetLevels(change->files.added);
  for (size_t i = 0; i < change->descriptions.size(); ++i)
    change->descriptions[i].level = change->files.added[i].level;
  return change;
}

}  // namespace headrace
