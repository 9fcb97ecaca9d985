#include "read/bucket_filter.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>

#include "columns/array_values.h"
#include "columns/row_builder.h"
#include "encoding/bucket_function.h"
#include "format/file_format.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// More keys than this reach nearly every bucket of any table.
constexpr size_t kMaxBucketKeys = 4096;

// The cells that a column may have in a row that passes, with a null as nothing.
using CellSet = std::set<std::optional<SortKey>>;

// Nothing if there are too many to list.
std::optional<CellSet> CellsAllowedBy(const ColumnCondition& test) {
  const std::optional<std::vector<SortKey>> keys = test.wanted().keys.Keys(kMaxBucketKeys);
  if (!keys) return std::nullopt;
  CellSet cells(keys->begin(), keys->end());
  if (test.wanted().has_null) cells.emplace();
  return cells;
}

std::optional<CellSet> CellsAllowedBy(const Filter& filter, int column) {
  if (!filter.columns().contains(column)) return std::nullopt;
  if (filter.test() != nullptr) return CellsAllowedBy(*filter.test());
  std::optional<CellSet> cells;
  for (const Filter& part : filter.parts()) {
    std::optional<CellSet> of_part = CellsAllowedBy(part, column);
    if (!of_part && !filter.needs_all_parts()) return std::nullopt;
    if (!of_part) continue;
    if (!cells) {
      cells = std::move(of_part);
    } else if (filter.needs_all_parts()) {
      std::erase_if(*cells, [&](const auto& cell) { return !of_part->contains(cell); });
    } else {
      cells->merge(*of_part);
    }
  }
  return cells;
}

// A key that the type cannot hold becomes some other value, which only allows one bucket more.
Value ValueOfCell(const std::optional<SortKey>& cell, const DataType& type) {
  if (!cell) return {};
  if (const auto* bytes = std::get_if<std::string>(&*cell))
    return ItemValue(std::string_view(*bytes), type, /*ticks_per_second=*/0);
  return ItemValue(std::get<Int128>(*cell), type,
                   IsTimestamp(type.kind()) ? TicksPerSecond(type) : 0);
}

// Whether every writer gives equal cells the same hash. The bits of two NaNs may differ. Java
// hashes milliseconds that a type of seconds does not show. pypaimon hashes no nanoseconds, and
// lays out the null of a wide type in a way of its own.
bool AreHashedAlike(const CellSet& cells, const DataType& type) {
  const bool has_null = cells.contains(std::nullopt);
  if (IsTimestamp(type.kind())) return !has_null && type.precision() > 0 && type.precision() <= 6;
  return type.kind() == TypeKind::kDecimal ? !has_null : !IsFloating(type.kind());
}

// A row for each way to take one cell of each column.
Result<std::shared_ptr<arrow::RecordBatch>> EveryCombination(const std::vector<CellSet>& columns,
                                                             const std::vector<DataField>& fields) {
  std::vector<List> rows(1);
  for (size_t i = 0; i < columns.size(); ++i) {
    for (const List& start : std::exchange(rows, {})) {
      for (const auto& cell : columns[i])
        rows.emplace_back(start).push_back(ValueOfCell(cell, fields[i].type));
    }
  }
  RowBuilder builder(fields);
  for (const List& row : rows) ARROW_RETURN_NOT_OK(builder.Append(row));
  return builder.Finish();
}

}  // namespace

const std::set<int32_t>& BucketFilter::AllowedKeys::BucketsAmong(int32_t bucket_count) {
  const auto [found, is_new] = buckets.try_emplace(bucket_count);
  if (is_new) {
    for (const int64_t code : codes.span())
      found->second.insert(BucketFunction::BucketOf(code, bucket_count));
  }
  return found->second;
}

Result<bool> BucketFilter::MayMatch(const ManifestEntry& entry) {
  // No function has placed the rows of a dynamic or postponed bucket.
  if (entry.total_buckets <= 1 || entry.bucket < 0 || entry.bucket >= entry.total_buckets)
    return true;
  ARROW_ASSIGN_OR_RAISE(AllowedKeys* const keys, KeysUnder(entry.file.schema_id));
  return keys == nullptr || !AreReadAsWritten(keys->fields, entry.file.file_name) ||
         keys->BucketsAmong(entry.total_buckets).contains(entry.bucket);
}

Result<bool> BucketFilter::MayMatch(const ManifestFileMeta& manifest) {
  // A manifest names only its latest schema. Only a primary key is sure to be the same in the
  // others.
  const bool has_one_key = manifest.schema_id == 0 || view_->table->has_primary_key();
  if (!has_one_key || manifest.deleted_file_count > 0 || manifest.total_buckets <= 1 ||
      manifest.min_bucket < 0 || !manifest.max_bucket)
    return true;
  ARROW_ASSIGN_OR_RAISE(AllowedKeys* const keys, KeysUnder(manifest.schema_id));
  if (keys == nullptr || !AreReadAsWrittenInEveryFormat(keys->fields)) return true;
  const std::set<int32_t>& buckets = keys->BucketsAmong(*manifest.total_buckets);
  const auto first = buckets.lower_bound(*manifest.min_bucket);
  return first != buckets.end() && *first <= *manifest.max_bucket;
}

Result<BucketFilter::AllowedKeys*> BucketFilter::KeysUnder(int64_t schema_id) {
  auto known = keys_by_schema_.find(schema_id);
  if (known == keys_by_schema_.end()) {
    ARROW_ASSIGN_OR_RAISE(const Schema* stored, stored_schemas_->Of(*view_->table, schema_id));
    known = keys_by_schema_.emplace(schema_id, FindKeys(*stored)).first;
  }
  return known->second ? &*known->second : nullptr;
}

// A schema whose buckets we could not write still has rows to read, so no fault here is an error.
std::optional<BucketFilter::AllowedKeys> BucketFilter::FindKeys(const Schema& stored) const {
  Result<BucketOptions> options = BucketOptions::Parse(stored);
  if (!options.ok() || options->count == -1) return std::nullopt;
  if (options->key.empty()) options->key = StoredKeyNames(stored);
  Result<KeyColumns> key = KeyColumns::Find(stored.fields, options->key, "bucket-key");
  if (!key.ok() || key->fields.empty()) return std::nullopt;

  std::vector<CellSet> columns;
  size_t key_count = 1;
  for (DataField& field : key->fields) {
    field.type = field.type.WithNullable(true);
    const DataField* shown = FindFieldById(view_->fields, field.id);
    if (shown == nullptr || shown->type.WithNullable(true) != field.type) return std::nullopt;
    auto cells = CellsAllowedBy(*filter_, static_cast<int>(shown - view_->fields.data()));
    if (!cells || !AreHashedAlike(*cells, field.type) || key_count * cells->size() > kMaxBucketKeys)
      return std::nullopt;
    key_count *= cells->size();
    columns.push_back(*std::move(cells));
  }
  if (key_count == 0) return AllowedKeys{std::move(key->fields)};
  const auto rows = EveryCombination(columns, key->fields);
  if (!rows.ok()) return std::nullopt;
  // pypaimon places rows by the default function, whichever the table names.
  PodVector<int64_t> codes;
  for (const auto kind : std::set{options->function, BucketOptions::Function::kMurmur}) {
    options->function = kind;
    const Result<BucketFunction> function = BucketFunction::Make({key->fields}, *options);
    if (!function.ok()) return std::nullopt;
    const PodVector<int64_t> of_function = function->CodesOf(**rows);
    codes.Append(of_function.data(), of_function.size());
  }
  return AllowedKeys{std::move(key->fields), std::move(codes)};
}

}  // namespace headrace
