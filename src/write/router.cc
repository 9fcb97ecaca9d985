#include "write/router.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include <arrow/record_batch.h>

#include "base/error.h"
#include "encoding/binary_row.h"

namespace headrace {
namespace {

uint64_t DestinationKeyOf(uint64_t partition, int32_t bucket) {
  return (partition << 32) | static_cast<uint32_t>(bucket);
}

}  // namespace

Router::Router(const TableContext& table, TableStart start)
    : table_(&table), start_(std::move(start)) {}

Result<Router> Router::Open(const TableContext& table, const WriteSettings& settings,
                            TableStart start, const WriteRequest& request) {
  Router router(table, std::move(start));
  ARROW_ASSIGN_OR_RAISE(router.options_, table.options.buckets);
  ARROW_ASSIGN_OR_RAISE(router.buckets_, BucketFunction::Make(table.schema, router.options_));
  if (request.shard) {
    ARROW_ASSIGN_OR_RAISE(router.shards_, ShardMap::Make(router.options_, *request.shard));
  }
  if (router.shards_.count > 1 && table.options.crosses_partitions) {
    return Error(ErrorKind::kInvalidArgument,
                 "a table whose keys cross partitions takes one writer, not {} shards",
                 router.shards_.count);
  }
  router.allowed_ = request.partitions;
  router.replay_ = request.replay.value_or(Replay());
  router.index_space_ = std::make_unique<HashIndexSpace>(table, settings.budget.max_index_bytes(),
                                                         settings.options.max_spill_bytes);
  return router;
}

// Slices of the batch are looked up side by side. Rows of partitions that are new or refused are
// left for afterwards, so that partitions are numbered, and errors found, in the order of the rows.
Result<Router::Places> Router::PlacesOf(const arrow::RecordBatch& batch, int64_t first_row_number) {
  constexpr int64_t kSliceRows = 8192;
  partition_numbers_.PrepareFor(batch.num_rows());
  Places places;
  uint32_t* partitions = places.partitions.Extend(batch.num_rows());
  int32_t* buckets = places.buckets.Extend(batch.num_rows());
  std::vector<std::optional<BinaryRows>> keys_left((batch.num_rows() + kSliceRows - 1) /
                                                   kSliceRows);
  const auto look_up = [&](size_t slice) {
    const int64_t begin = static_cast<int64_t>(slice) * kSliceRows;
    const auto rows = batch.Slice(begin, kSliceRows);
    std::ranges::copy(buckets_.BucketsOf(*rows).span(), buckets + begin);
    BinaryRows keys(*rows, table_->partitions.key());
    if (!FindPartitions(keys, {partitions + begin, static_cast<size_t>(rows->num_rows())}))
      keys_left[slice] = std::move(keys);
    return Status::OK();
  };
  ARROW_RETURN_NOT_OK(table_->environment.pool->ParallelFor(keys_left.size(), look_up));

  for (int64_t begin = 0; const std::optional<BinaryRows>& keys : keys_left) {
    const int64_t end = std::min(begin + kSliceRows, batch.num_rows());
    for (int64_t row = begin; keys && row < end; ++row) {
      partitions[row] = PartitionNumberOf((*keys)[row - begin]);
      if (const Status& refusal = partitions_[partitions[row]].refusal; !refusal.ok())
        return Annotate(refusal, Format("row {}", first_row_number + row));
    }
    begin = end;
  }
  if (start_.fills_real_buckets()) {
    const PodVector<int64_t> codes = buckets_.CodesOf(batch);
    for (int64_t row = 0; row < batch.num_rows(); ++row)
      buckets[row] =
          BucketFunction::BucketOf(codes[row], partitions_[partitions[row]].bucket_count);
  }
  return places;
}

bool Router::FindPartitions(const BinaryRows& keys, std::span<uint32_t> numbers) const {
  PodVector<std::string_view> rows;
  std::string_view* next = rows.Extend(numbers.size());
  for (int64_t row = 0; row < std::ssize(numbers); ++row) next[row] = keys[row];
  if (partition_numbers_.FindLeading(rows.span(), numbers.data()) < numbers.size()) return false;
  return !has_refused_partition_ || std::ranges::all_of(numbers, [&](uint32_t number) {
    return partitions_[number].refusal.ok();
  });
}

Result<Routes> Router::Route(const arrow::RecordBatch& batch, int64_t first_row_number) {
  if (shards_.count > 1) ARROW_RETURN_NOT_OK(CheckIsOurs(batch, first_row_number));
  if (table_->partitions.key().fields.empty() && std::abs(options_.count) == 1 &&
      !buckets_.is_dynamic()) {
    ARROW_RETURN_NOT_OK(CheckRow({}));
    destinations_.FindOrAdd(DestinationKeyOf(0, 0));
    return Routes();
  }
  ARROW_ASSIGN_OR_RAISE(Places places, PlacesOf(batch, first_row_number));
  if (buckets_.is_dynamic()) return Routes{std::move(places.partitions), std::move(places.buckets)};
  Routes routes = {std::move(places.partitions), {}};
  AssignTo(places.buckets.span(), routes);
  return routes;
}

Result<PodVector<uint16_t>> Router::Ask(HashQuery query, std::span<const uint32_t> partitions,
                                        std::span<const int32_t> hashes) {
  std::vector<uint32_t> rows(hashes.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (!std::ranges::is_sorted(partitions))
    std::ranges::stable_sort(rows, {}, [&](uint32_t row) { return partitions[row]; });
  PodVector<uint16_t> buckets;
  buckets.Extend(rows.size());
  PodVector<uint32_t> asked;
  for (size_t begin = 0; begin < rows.size(); begin += asked.size()) {
    const uint32_t partition = partitions[rows[begin]];
    asked.Truncate(0);
    for (size_t i = begin; i < rows.size() && partitions[rows[i]] == partition; ++i)
      asked.Push(hashes[rows[i]]);
    ARROW_ASSIGN_OR_RAISE(const PodVector<uint16_t> answers,
                          std::invoke(query, *partitions_[partition].hashes, asked.span()));
    for (size_t i = 0; i < answers.size(); ++i) buckets[rows[begin + i]] = answers[i];
  }
  return buckets;
}

Result<std::span<const uint32_t>> Router::Assign(Routes& routes) {
  const PodVector<int32_t> hashes = std::move(routes.key_hashes);
  if (hashes.empty()) return routes.numbers.span();
  ARROW_ASSIGN_OR_RAISE(const PodVector<uint16_t> buckets,
                        Ask(&HashIndex::Assign, routes.numbers.span(), hashes.span()));
  PodVector<int32_t> widened;
  std::ranges::copy(buckets.span(), widened.Extend(buckets.size()));
  return AssignTo(widened.span(), routes);
}

std::span<const uint32_t> Router::AssignTo(std::span<const int32_t> buckets, Routes& routes) {
  PodVector<uint64_t> keys;
  uint64_t* next = keys.Extend(buckets.size());
  uint32_t* numbers = routes.numbers.data();
  for (size_t row = 0; row < buckets.size(); ++row)
    next[row] = DestinationKeyOf(numbers[row], buckets[row]);
  destinations_.PrepareFor(keys.size());
  for (size_t row = 0; row < keys.size(); ++row) {
    row += destinations_.FindLeading(keys.span().subspan(row), numbers + row);
    if (row < keys.size()) numbers[row] = destinations_.FindOrAdd(keys[row]);
  }
  return routes.numbers.span();
}

Status Router::AddShardsOf(const arrow::RecordBatch& batch, int64_t first_row_number,
                           PodVector<int32_t>& shards) {
  ARROW_ASSIGN_OR_RAISE(Places places, PlacesOf(batch, first_row_number));
  if (table_->options.has_hash_index() && shards_.count > 1) {
    ARROW_ASSIGN_OR_RAISE(const PodVector<uint16_t> known,
                          Ask(&HashIndex::Find, places.partitions.span(), places.buckets.span()));
    for (size_t row = 0; row < known.size(); ++row) {
      int32_t& bucket = places.buckets[row];
      bucket = known[row] != HashIndex::kNoBucket ? known[row] : shards_.FirstBucketFor(bucket);
    }
  }
  for (int64_t row = 0; row < batch.num_rows(); ++row)
    shards.Push(shards_.OwnerOf(partitions_[places.partitions[row]].hash, places.buckets[row]));
  return Status::OK();
}

Status Router::CheckIsOurs(const arrow::RecordBatch& batch, int64_t first_row_number) {
  PodVector<int32_t> shards;
  ARROW_RETURN_NOT_OK(AddShardsOf(batch, first_row_number, shards));
  for (int64_t row = 0; row < batch.num_rows(); ++row) {
    if (shards[row] == shards_.own) continue;
    return Error(ErrorKind::kInvalidData, "row {} is for shard {}, but this writer has shard {}",
                 first_row_number + row, shards[row], shards_.own);
  }
  return Status::OK();
}

Status Router::CheckRow(const List& row) {
  const KeyColumns& key = table_->partitions.key();
  List values;
  for (const int index : key.indices) values.push_back(row[index]);
  const uint32_t number = PartitionNumberOf(WithoutFieldCount(SerializeRow(key.fields, values)));
  return partitions_[number].refusal;
}

Destination Router::DestinationOf(uint32_t number) const {
  const Partition& partition = partitions_[destinations_[number] >> 32];
  const auto bucket = static_cast<int32_t>(destinations_[number]);
  FileNumbering numbering = {.first_sequence_number = replay_.skipped_numbers,
                             .first_postponed_millis = partition.next_postponed_millis};
  const auto next = partition.next_sequence_numbers.find(bucket);
  if (next != partition.next_sequence_numbers.end())
    numbering.first_sequence_number += next->second;
  return {{partition.values, partition.row, bucket, partition.bucket_count},
          numbering,
          partition.has_provisional_count};
}

const HashIndex* Router::HashIndexOf(uint32_t number) const {
  return partitions_[destinations_[number] >> 32].hashes.get();
}

uint32_t Router::PartitionNumberOf(std::string_view key) {
  const uint32_t number = partition_numbers_.FindOrAdd(key);
  if (number < partitions_.size()) return number;
  Partition& partition = partitions_.emplace_back(
      Partition{.row = SerializeRow(table_->partitions.key().fields.size(), key),
                .hash = HashBinaryRow(key)});
  partition.refusal = CatchExceptions([&] { return Admit(partition); });
  has_refused_partition_ |= !partition.refusal.ok();
  return number;
}

Status Router::Admit(Partition& partition) {
  const PartitionPaths& paths = table_->partitions;
  ARROW_ASSIGN_OR_RAISE(partition.values, DeserializeRow(paths.key().fields, partition.row));
  ARROW_RETURN_NOT_OK(paths.CheckValuesAreWritable(partition.values));
  if (allowed_) ARROW_RETURN_NOT_OK(allowed_->CheckMatches(*table_, partition.values));

  ARROW_ASSIGN_OR_RAISE(PartitionStart start, start_.Of(partition.row));
  ARROW_RETURN_NOT_OK(ChooseBucketCount(start, partition));
  partition.next_sequence_numbers = std::move(start.next_sequence_numbers);
  partition.next_postponed_millis = start.next_postponed_millis;
  if (!table_->options.has_hash_index()) return Status::OK();

  partition.hashes =
      std::make_unique<HashIndex>(*index_space_, options_, partition.values, start.hash_indexes,
                                  shards_.FirstOwnBucket(partition.hash), shards_.count);
  for (const PreparedChange* change : start.uncommitted_indexes) {
    const BucketChange& files = change->files;
    const Status status =
        partition.hashes->Adopt(files.hash_index.value(), files.inherited_hash_count).status();
    // A commit that was rebased since this writer opened has deleted that file. Ours is then
    // rebased too, as it is if another writer has put one of the keys elsewhere.
    if (!change->fate->may_be_published && !change->fate->is_aborted) ARROW_RETURN_NOT_OK(status);
  }
  return Status::OK();
}

Status Router::ChooseBucketCount(const PartitionStart& start, Partition& partition) const {
  int32_t& count = partition.bucket_count = options_.count;
  if (count == kPostponedBucket && !start_.fills_real_buckets()) return Status::OK();
  if (count == kPostponedBucket) {
    const auto given = replay_.bucket_counts.find(partition.row);
    if (!start.bucket_counts.empty()) {
      count = std::max(*start.bucket_counts.begin(), 1);
    } else if (given != replay_.bucket_counts.end()) {
      count = given->second;
    } else {
      count = options_.postpone.bucket_count.value_or(1);
      partition.has_provisional_count = !options_.postpone.bucket_count;
    }
  }
  for (const int32_t other : start.bucket_counts) {
    if (other == count) continue;
    return Error(
        ErrorKind::kInvalidArgument,
        "{}/{} has {} buckets, but option 'bucket' is {}; overwrite it to change their number",
        table_->data_directory, table_->partitions.DirectoryOf(partition.values), other,
        options_.count);
  }
  return Status::OK();
}

}  // namespace headrace
