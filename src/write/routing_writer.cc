#include "write/routing_writer.h"

#include <algorithm>
#include <set>
#include <utility>

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "columns/data_size.h"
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

}  // namespace

Result<std::unique_ptr<RoutingWriter>> RoutingWriter::Open(TablePtr table,
                                                           const WriteRequest& request) {
  ARROW_RETURN_NOT_OK(table->options.write_support);
  ARROW_RETURN_NOT_OK(table->partitions.CheckKeyIsWritable());
  ARROW_ASSIGN_OR_RAISE(auto settings, WriteSettings::Of(table->options));
  ARROW_ASSIGN_OR_RAISE(auto keyed, !table->has_primary_key()
                                        ? std::unique_ptr<const KeyedPlan>()
                                        : KeyedPlan::Make(*table, request.overwrite.has_value()));
  ARROW_ASSIGN_OR_RAISE(auto columns, StoredColumns(*table, request));
  ARROW_ASSIGN_OR_RAISE(auto plan,
                        FilePlan::Make(*table, {.columns = std::move(columns),
                                                .consumer = request.consumer,
                                                .interrupt_check = request.interrupt_check}));
  ARROW_ASSIGN_OR_RAISE(auto external,
                        ExternalBlobs::Open(*table, plan, settings, request.consumer));
  ARROW_ASSIGN_OR_RAISE(const BucketOptions bucket_options, table->options.buckets);
  ARROW_ASSIGN_OR_RAISE(auto buckets, BucketFunction::Make(table->schema, bucket_options));

  ARROW_ASSIGN_OR_RAISE(const TableStart start,
                        TableStart::Read(*table, keyed ? &keyed->rules() : nullptr, request));
  for (const ManifestEntry& entry : start.files) {
    const int64_t time_millis = entry.file.creation_time.value_or(Timestamp()).millis_since_epoch;
    if (entry.bucket == kPostponedBucket)
      settings.first_postponed_millis = std::max(settings.first_postponed_millis, time_millis + 1);
  }
  ARROW_ASSIGN_OR_RAISE(const auto shards, request.shard
                                               ? ShardMap::Make(bucket_options, *request.shard)
                                               : ShardMap());
  Router router(*table, std::move(buckets), bucket_options, shards, start, request.overwrite);
  return std::unique_ptr<RoutingWriter>(
      new RoutingWriter(std::move(table), std::move(settings), std::move(plan), std::move(keyed),
                        std::move(external), std::move(router), start, request));
}

RoutingWriter::RoutingWriter(TablePtr table, WriteSettings settings, FilePlan plan,
                             std::unique_ptr<const KeyedPlan> keyed,
                             std::unique_ptr<ExternalBlobs> external, Router router,
                             const TableStart& start, WriteRequest request)
    : table_(std::move(table)),
      settings_(std::move(settings)),
      plan_(std::move(plan)),
      keyed_(std::move(keyed)),
      external_(std::move(external)),
      router_(std::move(router)),
      id_(table_->environment.new_uuid()),
      namer_(id_),
      base_(start.base),
      preceding_files_(start.uncommitted_names),
      request_(std::move(request)),
      buckets_(*table_, fields(), settings_,
               [this](uint32_t destination) { return OpenFiles(destination); }) {}

std::vector<DataField> RoutingWriter::fields() const {
  std::vector<DataField> fields = table_->schema.fields;
  if (keyed_) fields.push_back(RowKindField());
  return fields;
}

std::vector<RowLimits> RoutingWriter::limits() const {
  std::vector<RowLimits> limits = plan_.limits();
  // Postponed files have a format of their own.
  for (RowLimits& column : limits) {
    if (keyed_) column.max_row_bytes = keyed_->format().limits().max_row_bytes;
  }
  for (size_t i = 0; keyed_ && i < limits.size(); ++i) {
    if (const auto& function = keyed_->rules().aggregators[i]) function->AddChecksTo(limits[i]);
  }
  return limits;
}

Status RoutingWriter::Write(RoutedBatch batch) {
  ARROW_ASSIGN_OR_RAISE(const BatchPtr rows,
                        external_->Store(batch.rows, request_.interrupt_check));
  return WriteRows(*rows, router_.Assign(batch.routes));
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
  ARROW_RETURN_NOT_OK(buckets_.Finish(request_.interrupt_check));
  ARROW_RETURN_NOT_OK(WriteHashIndexes());
  return external_->Finish();
}

Status RoutingWriter::WriteHashIndexes() {
  for (uint32_t destination = 0; destination < router_.destination_count(); ++destination) {
    const std::string_view hashes = router_.HashesOf(destination);
    if (hashes.empty()) continue;
    if (!hash_indexes_.contains(destination)) {
      const Destination where = router_.DestinationOf(destination);
      const IndexEntry entry{0,
                             where.partition_row,
                             where.bucket,
                             std::string(kHashIndex),
                             namer_.Next("index-"),
                             std::ssize(hashes),
                             std::ssize(hashes) / 4};
      hash_indexes_.try_emplace(
          destination, entry,
          OutputFile(table_->environment.storage, table_->IndexPath(where.partition, entry)));
    }
    ARROW_RETURN_NOT_OK(hash_indexes_.at(destination).second.Finish([&](const auto& stream) {
      return stream->Write(hashes);
    }));
  }
  return Status::OK();
}

std::unique_ptr<FileWriter> RoutingWriter::OpenFiles(uint32_t destination) {
  const Destination where = router_.DestinationOf(destination);
  const auto next_path = [this, directory = table_->BucketDirectory(where.partition, where.bucket)](
                             std::string_view prefix, std::string_view suffix) {
    return settings_.external_paths.Place(table_->path, directory, namer_.Next(prefix, suffix));
  };
  if (keyed_)
    return keyed_->NewBucketWriter(next_path, settings_.targets, where.first_sequence_number);
  return plan_.NewWriter(std::bind_front(next_path, settings_.file_prefix), settings_.targets);
}

NewChanges RoutingWriter::HandOver() {
  std::vector<std::vector<WrittenFile>> files = buckets_.TakeFiles();
  NewChanges changes;
  for (uint32_t destination = 0; destination < files.size(); ++destination) {
    if (files[destination].empty()) continue;
    changes.push_back(Describe(destination, files[destination]));
    if (const auto index = hash_indexes_.find(destination); index != hash_indexes_.end()) {
      changes.back()->files.hash_index = index->second.first;
      files[destination].push_back(index->second.second.Take(0, {}));
    }
  }
  std::ranges::for_each(files, ReleaseFiles);
  return changes;
}

std::shared_ptr<PreparedChange> RoutingWriter::Describe(uint32_t destination,
                                                        std::vector<WrittenFile>& files) const {
  Destination where = router_.DestinationOf(destination);
  Bucket bucket = {std::move(where.partition), std::move(where.partition_row), where.bucket,
                   router_.bucket_count()};
  auto change = std::make_shared<PreparedChange>(
      PreparedChange{.operation = request_.overwrite ? Operation::kOverwrite : Operation::kAppend,
                     .files = {table_, base_, std::move(bucket)},
                     .writer = {.id = id_, .preceding_files = preceding_files_},
                     .consumer_owns_blobs = request_.consumer != nullptr});
  if (request_.shard) {
    change->writer.assigner_id = Format("{} shards, {} wide, from snapshot {}",
                                        router_.shards().count, router_.shards().spread, base_.id);
  }
  change->descriptions = AddFiles(files, settings_, {where.first_sequence_number}, change->files);
  if (keyed_) keyed_->SetLevels(change->files.added);
  for (size_t i = 0; i < change->descriptions.size(); ++i)
    change->descriptions[i].level = change->files.added[i].level;
  return change;
}

}  // namespace headrace
