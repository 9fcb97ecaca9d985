#include "ingest/changes/change_batch.h"

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/key_normalizer.h"
#include "encoding/binary_row.h"
#include "ingest/changes/json_parts.h"
#include "ingest/changes/value_decoder.h"
#include "ingest/text/column_parser.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

// What Debezium puts in a NOT NULL column of an old row of which it has only the key.
bool IsFiller(const Cell& cell, const EventColumn& source) {
  const std::string_view text = cell.text();
  return IsNull(cell) || text == source.default_text || text.empty() || text == "0" ||
         text == "0.0" || text == "false" || text == "AA==" || text == "[]" || text == "{}" ||
         text.starts_with("1970-01-01T00:00:00") || text == "00000000-0000-0000-0000-000000000000";
}

class ChangeBatchMaker {
 public:
  ChangeBatchMaker(const TableContext& table, const ChangeReading& reading, KeyColumns key)
      : table_(&table),
        fields_(&table.schema.fields),
        reading_(&reading),
        names_(NamesOf(table.schema.fields)),
        key_(std::move(key)),
        columns_(fields_->size()),
        is_unused_(fields_->size()),
        key_columns_(key_.indices.size()) {
    for (const DataField& field : *fields_) row_width_ += WidthOf(field.type);
    for (const std::string& name : table.schema.partition_keys) {
      if (const std::optional<int> part = FindField(key_.fields, name))
        partition_in_key_.push_back(key_.indices[*part]);
    }
  }

  Result<ChangeBatch> Make(std::span<const ChangeEvent> events) {
    const EventSchema* checked = nullptr;
    for (const ChangeEvent& event : events) {
      if (event.rows.empty()) continue;
      if (std::exchange(checked, event.schema.get()) != event.schema.get())
        ARROW_RETURN_NOT_OK(CheckSourceKey(*event.schema));
      moved_to_.clear();
      for (const RowChange& row : event.rows) ARROW_RETURN_NOT_OK(Add(row, event));
    }
    ChangeBatch batch;
    if (row_count_ > 0) {
      ARROW_ASSIGN_OR_RAISE(batch.rows, Parse(*fields_, columns_, row_count_));
    }
    if (std::ranges::count(is_delete_, true) > 0) {
      ARROW_ASSIGN_OR_RAISE(batch.deleted_keys, DeletedKeys());
    }
    return batch;
  }

 private:
  Status CheckSourceKey(const EventSchema& schema) const {
    for (const std::string& name : schema.primary_keys) {
      const std::optional<size_t> column = names_.Find(name);
      if (column && std::ranges::count(key_.indices, static_cast<int>(*column)) > 0) continue;
      return Error(ErrorKind::kInvalidArgument,
                   "column {} is in the primary key of the source but not in that of the table, "
                   "so different rows would become one",
                   Quote(name));
    }
    return Status::OK();
  }

  Status Add(const RowChange& row, const ChangeEvent& event) {
    values_left_ -= row_width_;
    if (values_left_ < 0) return Status::CapacityError("too many values");
    const bool lacks_old_row = event.kind == ChangeEvent::Kind::kUpdate && IsNull(row.before) &&
                               !reading_->format->lists_only_changes();
    if (lacks_old_row && !partition_in_key_.empty()) return OldPartitionIsUnknown();
    std::vector<Cell> new_key;
    if (!IsNull(row.after)) {
      ARROW_RETURN_NOT_OK(AddRow(row.after, *event.schema, lacks_old_row));
      for (const int column : key_.indices) {
        const Cells& cells = columns_[column];
        new_key.push_back(cells.size() == row_count_ ? cells[row_count_ - 1] : Cell());
      }
    }
    if (!IsNull(row.before)) {
      ARROW_ASSIGN_OR_RAISE(const auto old_key, OldKey(row.before, event, new_key));
      if (!std::ranges::equal(old_key, new_key, {}, &Cell::text, &Cell::text)) {
        if (!new_key.empty() && event.rows.size() > 1)
          ARROW_RETURN_NOT_OK(NoteMove(old_key, new_key));
        ARROW_RETURN_NOT_OK(AddKey(old_key, /*is_delete=*/true));
      }
    }
    return new_key.empty() ? Status::OK() : AddKey(new_key, /*is_delete=*/false);
  }

  // A source that checks keys only at the end of a statement may swap or shift them.
  Status NoteMove(const std::vector<Cell>& old_key, const std::vector<Cell>& new_key) {
    const auto texts_of = [](const std::vector<Cell>& key) {
      std::vector<std::string_view> texts(key.size());
      std::ranges::transform(key, texts.begin(), &Cell::text);
      return texts;
    };
    if (moved_to_.contains(texts_of(old_key))) {
      return Error(ErrorKind::kInvalidData,
                   "a row leaves the key that an earlier row of the event has taken, and the two "
                   "may be one row or different ones");
    }
    moved_to_.insert(texts_of(new_key));
    return Status::OK();
  }

  std::optional<size_t> ColumnNamed(std::string_view name, size_t likely) const {
    return likely < fields_->size() && (*fields_)[likely].name == name ? likely : names_.Find(name);
  }

  Status AddRow(const Cell& row, const EventSchema& schema, bool lacks_old_row) {
    size_t position = 0;
    size_t next_column = 0;
    size_t column_count = 0;
    ARROW_RETURN_NOT_OK(VisitMembers(row, unescaped_, [&](std::string_view name, const Cell& cell) {
      const EventColumn& source = schema.Find(name, position++);
      const std::optional<size_t> column = ColumnNamed(name, next_column);
      if (!column) {
        if (IsNull(cell) && reading_->awaits_columns) return Status::OK();
        return Error(ErrorKind::kInvalidData,
                     "column {} is not in the table; `add_columns` adds it", Quote(name));
      }
      next_column = *column + 1;
      ++column_count;
      if (columns_[*column].empty()) ARROW_RETURN_NOT_OK(CheckIsNotFilled(*column, source));
      Status status = AddCell(cell, source, *column, lacks_old_row);
      return status.ok() ? status : Annotate(status, "column " + Quote(name));
    }));
    ++row_count_;
    for (size_t i = 0; column_count < columns_.size() && i < columns_.size(); ++i) {
      if (columns_[i].size() < row_count_) ARROW_RETURN_NOT_OK(CheckIsNotDropped(i, schema));
    }
    return Status::OK();
  }

  // Each row has its key, and gets the table's own defaults.
  bool MayDrift(size_t column) const {
    return reading_->content != nullptr && !(*fields_)[column].default_value &&
           std::ranges::count(key_.indices, static_cast<int>(column)) == 0;
  }

  // For the first row of this batch that has the column.
  Status CheckIsNotFilled(size_t column, const EventColumn& source) {
    if ((!source.is_required && !source.default_text) || !MayDrift(column)) return Status::OK();
    const std::string& name = (*fields_)[column].name;
    ARROW_ASSIGN_OR_RAISE(const bool has_rows, reading_->content->HasRows());
    ARROW_ASSIGN_OR_RAISE(const bool is_known, reading_->content->HasColumn(name));
    if (is_known || (!has_rows && row_count_ == 0)) return Status::OK();
    return WouldDrift(
        Format("the source's new column {} has a default or is NOT NULL", Quote(name)));
  }

  // For a row that lacks the column. Canal may leave out a null, but still lists its type.
  Status CheckIsNotDropped(size_t column, const EventSchema& schema) {
    if (!MayDrift(column) || (is_unused_[column] && columns_[column].empty())) return Status::OK();
    const std::string& name = (*fields_)[column].name;
    if (reading_->format->lists_only_changes() && schema.names.Find(name)) return Status::OK();
    if (columns_[column].empty()) {
      ARROW_ASSIGN_OR_RAISE(const bool is_known, reading_->content->HasColumn(name));
      is_unused_[column] = !is_known;
      if (!is_known) return Status::OK();
    }
    return WouldDrift(
        Format("the row lacks column {}, which the source has dropped, renamed or not logged",
               Quote(name)));
  }

  bool BecomesNull(const Cell& cell, const DataType& type) const {
    const bool keeps_text = IsText(type.kind()) || IsBinary(type.kind());
    return IsNull(cell) || (!keeps_text && reading_->notation->IsNullWord(TrimCell(cell.text())));
  }

  Status AddCell(const Cell& cell, const EventColumn& source, size_t column, bool lacks_old_row) {
    const DataField& field = (*fields_)[column];
    Cells& cells = columns_[column];
    if (cells.size() > row_count_) return Error(ErrorKind::kInvalidData, "it is given twice");
    if (field.default_value && BecomesNull(cell, field.type))
      return Error(ErrorKind::kInvalidData, "the table's default would take the place of its null");
    ARROW_RETURN_NOT_OK(reading_->format->CheckIsValue(cell, source, field.type, lacks_old_row));
    ARROW_ASSIGN_OR_RAISE(const Cell decoded, decoder_.Decode(cell, source, field.type));
    cells.Fill(row_count_ - cells.size(), Cell());
    cells.Push(decoded);
    return Status::OK();
  }

  Result<std::vector<Cell>> OldKey(const Cell& row, const ChangeEvent& event,
                                   const std::vector<Cell>& new_key) {
    const bool is_partial = reading_->format->lists_only_changes();
    std::vector<Cell> key = is_partial ? new_key : std::vector<Cell>();
    key.resize(key_.indices.size());
    bool has_filler_partition = false;
    bool has_unlikely_partition = false;
    bool has_only_key = true;
    size_t position = 0;
    const auto take = [&](std::string_view name, const Cell& cell) {
      const size_t likely = position++;
      const auto column = static_cast<int>(ColumnNamed(name, likely).value_or(fields_->size()));
      const size_t part = std::ranges::find(key_.indices, column) - key_.indices.begin();
      if (part == key.size()) {
        has_only_key = has_only_key && IsFiller(cell, event.schema->Find(name, likely));
        return Status::OK();
      }
      const EventColumn& source = event.schema->Find(name, likely);
      const DataType& type = key_.fields[part].type;
      if (std::ranges::count(partition_in_key_, column) > 0 && IsFiller(cell, source)) {
        has_filler_partition = true;
        has_unlikely_partition |=
            cell.text().empty() || type.kind() == TypeKind::kDate || IsTimestamp(type.kind());
      }
      Status status = decoder_.Decode(cell, source, type).Value(&key[part]);
      return status.ok() ? status : Annotate(status, "column " + Quote(name));
    };
    ARROW_RETURN_NOT_OK(VisitMembers(row, unescaped_, take));
    // Without a schema, a default that fills another column cannot be told from its value.
    has_only_key |= has_unlikely_partition && event.is_of_postgresql;
    if (!is_partial && has_filler_partition && has_only_key) return OldPartitionIsUnknown();
    return key;
  }

  Status OldPartitionIsUnknown() const {
    return Error(
        ErrorKind::kInvalidData,
        "the event does not tell the old value of column {}, which is in the table's key; "
        "give the source's table REPLICA IDENTITY FULL, or leave the partition keys out of "
        "the primary key",
        Quote((*fields_)[partition_in_key_[0]].name));
  }

  Status AddKey(const std::vector<Cell>& key, bool is_delete) {
    for (size_t part = 0; part < key.size(); ++part) {
      if (IsNull(key[part])) {
        return Error(ErrorKind::kInvalidData, "the {} row has no value in the key column {}",
                     is_delete ? "old" : "new", Quote(key_.fields[part].name));
      }
      key_columns_[part].Push(key[part]);
    }
    is_delete_.push_back(is_delete);
    return Status::OK();
  }

  // A column without cells is left out.
  Result<BatchPtr> Parse(const std::vector<DataField>& fields, std::vector<Cells>& columns,
                         size_t row_count) {
    arrow::FieldVector present;
    arrow::ArrayVector arrays;
    for (size_t i = 0; i < fields.size(); ++i) {
      if (columns[i].empty()) continue;
      ARROW_RETURN_NOT_OK(CheckTakesText(fields[i]));
      columns[i].Fill(row_count - columns[i].size(), Cell());
      Faults faults;
      ARROW_ASSIGN_OR_RAISE(ArrayPtr array, ParseColumn(columns[i].span(), fields[i].type,
                                                        *reading_->notation, faults, values_left_));
      if (!faults.empty()) {
        return Error(ErrorKind::kInvalidData, "column {}: {}", Quote(fields[i].name),
                     faults.reasons().begin()->second);
      }
      present.push_back(arrow::field(fields[i].name, array->type()));
      arrays.push_back(std::move(array));
    }
    return arrow::RecordBatch::Make(arrow::schema(std::move(present)),
                                    static_cast<int64_t>(row_count), std::move(arrays));
  }

  // Keys are compared as the table stores them, since one key may be spelt in several ways.
  Result<std::vector<std::string>> StoredKeys() {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr given,
                          Parse(key_.fields, key_columns_, is_delete_.size()));
    ARROW_ASSIGN_OR_RAISE(const auto normalizer,
                          KeyNormalizer::Of(table_->schema, table_->options));
    const BatchConformer conformer(key_.fields, table_->environment.pool);
    std::vector<std::string> keys;
    while (keys.size() < is_delete_.size()) {
      ARROW_ASSIGN_OR_RAISE(const BatchPtr part,
                            conformer.ConformSome(*given, std::ssize(keys), 0));
      arrow::ArrayVector arrays(fields_->size(),
                                std::make_shared<arrow::NullArray>(part->num_rows()));
      for (int i = 0; i < part->num_columns(); ++i) arrays[key_.indices[i]] = part->column(i);
      arrow::FieldVector fields;
      for (size_t i = 0; i < arrays.size(); ++i)
        fields.push_back(arrow::field((*fields_)[i].name, arrays[i]->type()));
      ARROW_ASSIGN_OR_RAISE(
          const BatchPtr rows,
          normalizer.Normalize(
              arrow::RecordBatch::Make(arrow::schema(fields), part->num_rows(), arrays), 0));
      const BinaryRows encoded(*rows, key_);
      for (int64_t row = 0; row < rows->num_rows(); ++row) keys.emplace_back(encoded[row]);
    }
    return keys;
  }

  Result<BatchPtr> DeletedKeys() {
    ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> keys, StoredKeys());
    std::unordered_set<std::string_view> later(keys.size());
    std::vector<Cells> deleted(key_columns_.size());
    for (size_t i = keys.size(); i > 0; --i) {
      if (!later.insert(keys[i - 1]).second || !is_delete_[i - 1]) continue;
      for (size_t part = 0; part < deleted.size(); ++part)
        deleted[part].Push(key_columns_[part][i - 1]);
    }
    if (deleted[0].empty()) return nullptr;
    return Parse(key_.fields, deleted, deleted[0].size());
  }

  const TableContext* table_;
  const std::vector<DataField>* fields_;
  const ChangeReading* reading_;
  NameIndex names_;
  KeyColumns key_;
  std::vector<int> partition_in_key_;  // The columns that are in both kinds of key.
  int64_t row_width_ = 0;
  int64_t values_left_ = kMaxRecordValues;

  Unescaped unescaped_;
  ValueDecoder decoder_;
  std::vector<Cells> columns_;   // The new rows. A column ends at the last row that has it.
  std::vector<bool> is_unused_;  // The columns that no older row is found to have.
  size_t row_count_ = 0;
  // The key of each change in turn, and whether that change is a delete.
  std::vector<Cells> key_columns_;
  std::vector<bool> is_delete_;
  std::set<std::vector<std::string_view>> moved_to_;  // The keys that this event's rows have taken.
};

}  // namespace

Status CheckCanMirror(const TableContext& table) {
  if (!table.has_primary_key()) {
    return Error(ErrorKind::kInvalidArgument,
                 "change events need a table with a primary key, which `primary_keys` gives a new "
                 "one");
  }
  ARROW_ASSIGN_OR_RAISE(const MergeOptions merge, table.options.merge);
  ARROW_ASSIGN_OR_RAISE(const RowKindOptions kinds, table.options.row_kinds);
  std::string_view fault;
  if (merge.engine != MergeEngine::kDeduplicate) {
    fault = "'merge-engine' would keep values that an update replaces";
  } else if (!merge.sequence_columns.empty()) {
    fault = "'sequence.field' would overrule the order of the events";
  } else if (kinds.ignores_deletes) {
    fault = "'ignore-delete' would keep rows that are deleted";
  } else if (kinds.kind_column) {
    fault = "'rowkind.field' would overrule the kinds of the events";
  } else if (table.options.changelog_producer == ChangelogProducer::kInput) {
    fault = "'changelog-producer' is input, and would lack the old rows; lookup finds them";
  } else {
    return Status::OK();
  }
  return Error(ErrorKind::kInvalidArgument, "the table cannot take change events: its {}", fault);
}

Result<ChangeBatch> MakeChangeBatch(std::span<const ChangeEvent> events, const TableContext& table,
                                    const ChangeReading& reading) {
  ARROW_ASSIGN_OR_RAISE(KeyColumns key, KeyColumns::Find(table.schema.fields,
                                                         table.schema.primary_keys, "primary key"));
  return ChangeBatchMaker(table, reading, std::move(key)).Make(events);
}

}  // namespace headrace
