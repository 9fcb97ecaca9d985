#include "operations/edit/merge_source.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/array_values.h"
#include "columns/data_size.h"
#include "columns/sparse_rows.h"
#include "columns/stats_collector.h"
#include "headrace/schema.h"
#include "merge/normal_keys.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// Gathers what rules out the files that cannot have any value of one column of the key.
class KeyBounds {
 public:
  KeyBounds(const DataField& field, int64_t row_count)
      : field_(&field), lists_values_(row_count <= kMaxListedValues) {}

  void Add(const arrow::ArrayData& values) {
    const Run all = {0, values.length};
    const PodVector<Run> valid = ValidRuns(values, {&all, 1});
    has_null_ |= LengthOf(valid.span()) < values.length;
    if (!lists_values_) return stats_.AddItems(ItemsOf(values, valid.span()), field_->type);
    for (int64_t row = 0; row < values.length; ++row)
      values_.push_back(ValueAt(values, row, field_->type));
  }

  Predicate Finish(bool nulls_match) const {
    using enum Predicate::Test;
    const ColumnStats stats = stats_.stats();
    std::vector<Predicate> cases;
    if (lists_values_) {
      cases.emplace_back(field_->name, kIn, values_);
    } else if (stats.min.is_null() || stats.max.is_null()) {
      cases.emplace_back(field_->name, kIsNotNull);
    } else {
      cases.emplace_back(field_->name, kBetween, List{stats.min, stats.max});
    }
    if (has_null_ && nulls_match) cases.emplace_back(field_->name, kIsNull);
    return Predicate::Or(std::move(cases));
  }

 private:
  static constexpr int64_t kMaxListedValues = 10'000;

  const DataField* field_;
  bool lists_values_;
  bool has_null_ = false;
  List values_;
  StatsCollector stats_;
};

Result<KeyColumns> KeyOfMerge(const std::vector<DataField>& fields, const MergeRows& merge) {
  if (merge.on.empty()) return Error(ErrorKind::kInvalidArgument, "`on` names no column");
  std::vector<std::string> names;
  for (const MergeRows::KeyColumn& pair : merge.on) {
    ARROW_ASSIGN_OR_RAISE(const int column, PositionOfField(fields, pair.target));
    if (ContainsKind(fields[column].type, TypeKind::kBlob))
      return Error(ErrorKind::kInvalidArgument, "column {} has blobs, and cannot be a key",
                   Quote(pair.target));
    names.push_back(pair.target);
  }
  ARROW_ASSIGN_OR_RAISE(KeyColumns key, KeyColumns::Find(fields, names, "the key column"));
  for (DataField& field : key.fields) field.type = field.type.WithNullable(true);
  return key;
}

}  // namespace

MergeRows MergeRows::Upsert(arrow::RecordBatchVector source, const std::vector<std::string>& on) {
  MergeRows merge = {std::move(source),
                     {},
                     {{.values = Assignments(), .star = Star::kSourceColumns}},
                     {{.values = Assignments(), .star = Star::kSourceColumns}}};
  for (const std::string& name : on) merge.on.push_back({name, name});
  return merge;
}

Result<std::unique_ptr<MergeSource>> MergeSource::Open(const EditContext& context,
                                                       const MergeRows& merge) {
  constexpr int64_t kMaxRows = std::numeric_limits<int32_t>::max();
  int64_t row_count = 0;
  for (const BatchPtr& batch : merge.source) row_count += batch->num_rows();
  if (row_count > kMaxRows)
    return Error(ErrorKind::kInvalidArgument, "a merge takes at most {} rows", kMaxRows);
  auto source = std::make_unique<MergeSource>(context, merge);
  ARROW_ASSIGN_OR_RAISE(source->key_, KeyOfMerge(context.fields, merge));
  ARROW_RETURN_NOT_OK(source->IndexKeys());
  return source;
}

bool MergeSource::IsKeyPair(const std::string& source, const std::string& target) const {
  return std::ranges::any_of(merge_->on, [&](const MergeRows::KeyColumn& pair) {
    return pair.source == source && pair.target == target;
  });
}

Assignments MergeSource::WithStar(Assignments values, MergeRows::Star star) const {
  if (star == MergeRows::Star::kNone) return values;
  const std::vector<std::string> given = ColumnNames();
  for (const std::string& name : NamesOf(context_->table().schema.fields)) {
    const bool is_given = std::ranges::count(given, name) > 0 &&
                          std::ranges::count(merge_->on, name, &MergeRows::KeyColumn::source) == 0;
    if ((is_given || star == MergeRows::Star::kTableColumns) &&
        std::ranges::count(merge_->on, name, &MergeRows::KeyColumn::target) == 0)
      values.emplace(name, SourceColumn{name});
  }
  return values;
}

Status MergeSource::CheckEachColumnIsUsed() const {
  for (const std::string& name : ColumnNames()) {
    const auto is_use = [&](const auto& column) { return column.first.first == name; };
    if (std::ranges::none_of(columns_, is_use))
      ARROW_RETURN_NOT_OK(context_->FindColumnToSet(name));
  }
  return Status::OK();
}

std::vector<std::string> MergeSource::ColumnNames() const {
  if (merge_->source.empty()) return {};
  return merge_->source[0]->schema()->field_names();
}

std::vector<DataField> MergeSource::Fields() const {
  if (merge_->source.empty()) return context_->fields;
  std::vector<DataField> fields;
  for (const auto& given : merge_->source[0]->schema()->fields()) {
    if (const std::optional<int> column = FindField(context_->fields, given->name())) {
      fields.push_back(context_->fields[*column]);
    } else if (const Result<Schema> own = Schema::FromArrow(arrow::Schema({given})); own.ok()) {
      fields.push_back(own->fields[0]);
    }
  }
  return fields;
}

Result<const ChunkedColumn*> MergeSource::ColumnAs(const std::string& name, DataField field,
                                                   const RowLimits& limits) {
  const auto [entry, is_new] = columns_.try_emplace({name, field.name});
  ChunkedColumn& column = entry->second;
  if (!is_new) return &column;
  field = {name, field.type.WithNullable(true), field.id};
  const BatchConformer conformer({field}, context_->table().environment.pool, {}, {limits});
  for (const BatchPtr& batch : merge_->source) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr given,
                          Annotate(SelectByName(*batch, {field}), "the source"));
    for (const int64_t first = column.row_count();
         column.row_count() < first + given->num_rows();) {
      ARROW_RETURN_NOT_OK(Poll(context_->request.interrupt_check));
      ARROW_ASSIGN_OR_RAISE(const BatchPtr part,
                            conformer.ConformSome(*given, column.row_count() - first, first));
      column.Append(part->column(0));
    }
  }
  return &column;
}

Status MergeSource::IndexKeys() {
  std::vector<const ChunkedColumn*> columns;
  std::vector<KeyBounds> bounds;
  int64_t row_bytes = 1;
  for (size_t i = 0; i < key_.fields.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), ColumnAs(merge_->on[i].source, key_.fields[i],
                                                           context_->limits[key_.indices[i]]));
    bounds.emplace_back(key_.fields[i], columns[i]->row_count());
    row_bytes += columns[i]->row_bytes();
  }
  const int64_t step = std::clamp<int64_t>(kReadBatchBytes / row_bytes, 1, kMaxBatchRows);
  while (row_count() < columns[0]->row_count()) {
    std::vector<uint32_t> rows(std::min(step, columns[0]->row_count() - row_count()));
    std::iota(rows.begin(), rows.end(), row_count());
    std::vector<ArrayPtr> arrays(context_->width());
    for (size_t i = 0; i < columns.size(); ++i) arrays[key_.indices[i]] = columns[i]->Take(rows);
    ARROW_ASSIGN_OR_RAISE(
        const BatchPtr keys,
        context_->keys.Normalize(SparseRows(std::move(arrays), std::ssize(rows)), row_count()));
    for (size_t i = 0; i < bounds.size(); ++i) bounds[i].Add(*keys->column_data(key_.indices[i]));
    ARROW_RETURN_NOT_OK(AddKeys(*keys));
  }
  std::vector<Predicate> parts;
  parts.reserve(bounds.size());
  for (const KeyBounds& column : bounds) parts.push_back(column.Finish(merge_->nulls_match));
  bounds_ = Predicate::And(std::move(parts));
  is_matched_ = std::vector<std::atomic<bool>>(keys_->size());
  return Status::OK();
}

Status MergeSource::AddKeys(const arrow::RecordBatch& rows) {
  const NormalKeys keys(rows, key_);
  std::vector<const arrow::ArrayData*> with_nulls;
  for (const int column : key_.indices) {
    const arrow::ArrayData* values = rows.column_data()[column].get();
    if (!merge_->nulls_match && values->GetNullCount() > 0) with_nulls.push_back(values);
  }
  for (int64_t row = 0; row < rows.num_rows(); ++row) {
    const auto number_of_row = static_cast<uint32_t>(row_count());
    const bool can_match =
        std::ranges::none_of(with_nulls, [&](const auto* values) { return values->IsNull(row); });
    const uint32_t key = key_of_row_.emplace_back(can_match ? keys_->FindOrAdd(keys[row]) : kNoKey);
    if (key == last_rows_.size()) {
      last_rows_.push_back(number_of_row);
      is_repeated_.push_back(false);
    } else if (key != kNoKey) {
      if (merge_->repeated_keys == MergeRows::RepeatedKeys::kRefuse)
        return RepeatedKey(number_of_row);
      last_rows_[key] = number_of_row;
      is_repeated_[key] = true;
    }
  }
  return Status::OK();
}

Status MergeSource::RepeatedKey(uint32_t row) const {
  std::vector<std::string> parts;
  for (size_t i = 0; i < key_.fields.size(); ++i) {
    const DataField& field = key_.fields[i];
    const ArrayPtr value = columns_.at({merge_->on[i].source, field.name}).Take({&row, 1});
    parts.push_back(
        Format("{} = {}", Quote(field.name), ValueAt(*value->data(), 0, field.type).ToString()));
  }
  return Error(ErrorKind::kInvalidData, "rows {} and {} of the source have the same key, {}",
               std::ranges::find(key_of_row_, key_of_row_[row]) - key_of_row_.begin(), row,
               JoinText(parts, " and "));
}

Status MergeSource::CheckIsOnlyMatch(uint32_t row) const {
  const bool is_open = merge_->repeated_keys == MergeRows::RepeatedKeys::kRefuseIfMatched &&
                       is_repeated_[key_of_row_[row]];
  return is_open ? RepeatedKey(row) : Status::OK();
}

std::vector<uint32_t> MergeSource::UnmatchedRows() const {
  const bool takes_last = merge_->repeated_keys == MergeRows::RepeatedKeys::kTakeLast;
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < key_of_row_.size(); ++row) {
    const uint32_t key = key_of_row_[row];
    if (key == kNoKey || (!is_matched_[key] && (!takes_last || last_rows_[key] == row)))
      rows.push_back(row);
  }
  return rows;
}

}  // namespace headrace
