#include "ingest/column_parser.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/util/bit_util.h>

#include "base/error.h"
#include "base/text.h"
#include "ingest/json_scanner.h"
#include "ingest/scalar_parser.h"
#include "types/table_schema.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

std::string NotJson(const Cell& cell) { return Quote(cell.text()) + " is not valid JSON"; }

class NestedParser {
 public:
  NestedParser(const DataType& type, const Notation& notation, Faults& faults)
      : type_(&type), notation_(&notation), faults_(&faults) {}

  Result<ArrayPtr> Parse(std::span<const Cell> cells) {
    const bool is_list = type_->kind() == TypeKind::kArray || type_->kind() == TypeKind::kVector;
    validity_.Fill(arrow::bit_util::BytesForBits(std::ssize(cells)), 0);
    for (const Cell& cell : cells) Add(cell, is_list ? Cell::Kind::kArray : Cell::Kind::kObject);
    if (type_->kind() == TypeKind::kRow) return ParseRows();
    return is_list ? ParseLists() : ParseMaps();
  }

 private:
  void Add(const Cell& cell, Cell::Kind wanted) {
    const size_t row = values_.size();
    const bool is_text = cell.is_csv() || cell.kind() == Cell::Kind::kString;
    const bool is_null =
        is_text ? notation_->IsNullWord(TrimCell(cell.text())) : cell.kind() == Cell::Kind::kNull;
    const Cell value =
        is_text ? JsonScanner::Parse(cell.text(), unescaped_).value_or(Cell()) : cell;
    const bool is_valid = !is_null && value.kind() == wanted;
    values_.Push(is_valid ? value : Cell());
    if (is_valid) arrow::bit_util::SetBit(validity_.data(), static_cast<int64_t>(row));
    if (!is_valid && !is_null) faults_->try_emplace(row, NoValueOf(*type_, cell));
  }

  // Calls `open(scanner)` for each value. That adds to `items_`, and says whether it was valid.
  template <typename Open>
  void Flatten(const Open& open) {
    offsets_.Push(0);
    for (size_t row = 0; row < values_.size(); ++row) {
      JsonScanner scanner(values_[row].text(), unescaped_);
      if (values_[row].is_nested() && !open(scanner))
        faults_->try_emplace(row, NotJson(values_[row]));
      offsets_.Push(static_cast<int32_t>(items_.size()));
    }
  }

  Result<ArrayPtr> ParseItems(const Cells& items, const DataField& child) {
    Faults of_items;
    ARROW_ASSIGN_OR_RAISE(ArrayPtr array,
                          ParseColumn(items.span(), child.type, *notation_, of_items));
    for (auto& [item, fault] : of_items) faults_->try_emplace(RowOf(item), std::move(fault));
    return array;
  }

  size_t RowOf(size_t item) const {
    const std::span<const int32_t> offsets = offsets_.span();
    return std::ranges::upper_bound(offsets, static_cast<int32_t>(item)) - offsets.begin() - 1;
  }

  Result<ArrayPtr> ParseLists() {
    Flatten([&](JsonScanner& scanner) {
      return scanner.ForEachElement([&](Cell item) { items_.Push(item); });
    });
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr items, ParseItems(items_, type_->children()[0]));
    if (!faults_->empty()) return nullptr;
    return std::make_shared<arrow::ListArray>(arrow::list(items->type()), std::ssize(values_),
                                              offsets_.Release(), items, validity_.Release());
  }

  Result<ArrayPtr> ParseMaps() {
    Cells key_cells;
    Flatten([&](JsonScanner& scanner) {
      return scanner.ForEachMember([&](std::string_view key, Cell item) {
        key_cells.Push({Cell::Kind::kString, key});
        items_.Push(item);
      });
    });
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr keys, ParseItems(key_cells, type_->children()[0]));
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr items, ParseItems(items_, type_->children()[1]));
    for (int64_t i = 0; keys && keys->null_count() > 0 && i < keys->length(); ++i) {
      if (keys->IsNull(i))
        faults_->try_emplace(RowOf(i), NoValueOf(type_->children()[0].type, key_cells[i]));
    }
    if (!faults_->empty()) return nullptr;
    return std::make_shared<arrow::MapArray>(arrow::map(keys->type(), items->type()),
                                             std::ssize(values_), offsets_.Release(), keys, items,
                                             validity_.Release());
  }

  Result<ArrayPtr> ParseRows() {
    const std::vector<DataField>& fields = type_->children();
    const std::vector<Cells> columns =
        SplitObjects(values_.span(), NameIndex(NamesOf(fields)), "its ROW", unescaped_, *faults_);
    arrow::FieldVector present;
    arrow::ArrayVector arrays;
    for (size_t i = 0; i < fields.size(); ++i) {
      Faults of_field;
      ARROW_ASSIGN_OR_RAISE(
          ArrayPtr array,
          columns[i].empty()
              ? ArrayPtr(std::make_shared<arrow::NullArray>(std::ssize(values_)))
              : ParseColumn(columns[i].span(), fields[i].type, *notation_, of_field));
      for (const auto& [row, fault] : of_field)
        faults_->try_emplace(row, Format("field {}: {}", Quote(fields[i].name), fault));
      if (!of_field.empty()) continue;
      present.push_back(arrow::field(fields[i].name, array->type()));
      arrays.push_back(std::move(array));
    }
    if (!faults_->empty()) return nullptr;
    return std::make_shared<arrow::StructArray>(arrow::struct_(present), std::ssize(values_),
                                                arrays, validity_.Release());
  }

  const DataType* type_;
  const Notation* notation_;
  Faults* faults_;
  Unescaped unescaped_;
  Cells values_;  // Arrays or objects, and nulls.
  ByteVector validity_;
  Cells items_;
  PodVector<int32_t> offsets_;
};

}  // namespace

Status CheckTakesText(const DataField& field) {
  if (field.type.kind() == TypeKind::kBlob) {
    return Error(ErrorKind::kInvalidData,
                 "column {} is a BLOB; if its cells are paths of files, say so with --blob-column",
                 Quote(field.name));
  }
  if (!ContainsKind(field.type, TypeKind::kBlob) && !ContainsKind(field.type, TypeKind::kVariant))
    return Status::OK();
  return Error(ErrorKind::kUnsupported, "column {} is {}, which cannot be loaded from text",
               Quote(field.name), field.type.ToString());
}

std::vector<Cells> SplitObjects(std::span<const Cell> objects, const NameIndex& names,
                                std::string_view known, Unescaped& unescaped, Faults& faults) {
  std::vector<Cells> columns(names.names().size());
  for (size_t row = 0; row < objects.size(); ++row) {
    size_t next = 0;  // Members mostly come in one order.
    const auto add = [&](std::string_view key, Cell value) {
      const std::optional<size_t> column =
          next < columns.size() && names.names()[next] == key ? next : names.Find(key);
      if (!column) {
        faults.try_emplace(row, Format("column {} is not in {}", Quote(key), known));
      } else if (Cells& cells = columns[*column]; cells.size() > row) {
        faults.try_emplace(row, Format("column {} is given twice", Quote(key)));
      } else {
        cells.Fill(row - cells.size(), Cell());
        cells.Push(value);
        next = *column + 1;
      }
    };
    if (objects[row].is_nested() && !JsonScanner(objects[row].text(), unescaped).ForEachMember(add))
      faults[row] = NotJson(objects[row]);
  }
  for (Cells& cells : columns) {
    if (!cells.empty()) cells.Fill(objects.size() - cells.size(), Cell());
  }
  return columns;
}

Result<ArrayPtr> ParseColumn(std::span<const Cell> cells, const DataType& type,
                             const Notation& notation, Faults& faults) {
  if (IsScalar(type.kind())) return ParseScalars(cells, type, notation, faults);
  return NestedParser(type, notation, faults).Parse(cells);
}

}  // namespace headrace
