#include "ingest/text/column_parser.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/util/bit_util.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/variant_column.h"
#include "ingest/json/json_scanner.h"
#include "ingest/json/object_splitter.h"
#include "ingest/text/scalar_parser.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

class NestedParser {
 public:
  NestedParser(const DataType& type, const Notation& notation, Faults& faults, int64_t& values_left)
      : type_(&type), notation_(&notation), faults_(&faults), values_left_(&values_left) {}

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
    if (!is_valid && !is_null) faults_->Add(row, [&] { return NoValueOf(*type_, cell); });
  }

  // Calls `open(scanner)` for each value. That adds its items, and says whether it added all.
  template <typename Open>
  Status Flatten(const Open& open) {
    for (const DataField& child : type_->children()) item_width_ += WidthOf(child.type);
    offsets_.Push(0);
    for (size_t row = 0; row < values_.size(); ++row) {
      JsonScanner scanner(values_[row].text(), unescaped_);
      const bool is_whole = !values_[row].is_nested() || open(scanner);
      if (*values_left_ < 0) return Status::CapacityError("too many values");
      if (!is_whole) faults_->Add(row, [&] { return NotJson(values_[row]); });
      offsets_.Push(static_cast<int32_t>(items_.size()));
    }
    return Status::OK();
  }

  bool AddItem(const Cell& item) {
    items_.Push(item);
    *values_left_ -= item_width_;
    return *values_left_ >= 0;
  }

  Result<ArrayPtr> ParseItems(const Cells& items, const DataField& child) {
    Faults of_items = Faults::OfItems(*faults_, offsets_.span());
    return ParseColumn(items.span(), child.type, *notation_, of_items, *values_left_);
  }

  Result<ArrayPtr> ParseLists() {
    // The elements of a vector are part of its own width, but only as many as it should have.
    if (type_->kind() == TypeKind::kVector) *values_left_ += std::ssize(values_) * type_->length();
    ARROW_RETURN_NOT_OK(Flatten([&](JsonScanner& scanner) {
      return scanner.ForEachElement([&](Cell item) { return AddItem(item); });
    }));
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr items, ParseItems(items_, type_->children()[0]));
    if (!faults_->empty()) return nullptr;
    return std::make_shared<arrow::ListArray>(arrow::list(items->type()), std::ssize(values_),
                                              offsets_.Release(), items, validity_.Release());
  }

  Result<ArrayPtr> ParseMaps() {
    Cells key_cells;
    ARROW_RETURN_NOT_OK(Flatten([&](JsonScanner& scanner) {
      return scanner.ForEachMember([&](std::string_view key, Cell item) {
        key_cells.Push({Cell::Kind::kString, key});
        return AddItem(item);
      });
    }));
    Faults of_keys = Faults::OfItems(*faults_, offsets_.span());
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr keys, ParseItems(key_cells, type_->children()[0]));
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr items, ParseItems(items_, type_->children()[1]));
    for (int64_t i = 0; keys && keys->null_count() > 0 && i < keys->length(); ++i) {
      if (keys->IsNull(i))
        of_keys.Add(i, [&] { return NoValueOf(type_->children()[0].type, key_cells[i]); });
    }
    if (!faults_->empty()) return nullptr;
    return std::make_shared<arrow::MapArray>(arrow::map(keys->type(), items->type()),
                                             std::ssize(values_), offsets_.Release(), keys, items,
                                             validity_.Release());
  }

  Result<ArrayPtr> ParseRows() {
    const std::vector<DataField>& fields = type_->children();
    const NameIndex names(NamesOf(fields));
    const std::vector<Cells> columns =
        ObjectSplitter(names, "its ROW", unescaped_, *faults_).Split(values_.span());
    arrow::FieldVector present;
    arrow::ArrayVector arrays;
    for (size_t i = 0; i < fields.size(); ++i) {
      Faults of_field = Faults::OfPart(*faults_, "field", fields[i].name);
      ARROW_ASSIGN_OR_RAISE(
          ArrayPtr array, columns[i].empty()
                              ? ArrayPtr(std::make_shared<arrow::NullArray>(std::ssize(values_)))
                              : ParseColumn(columns[i].span(), fields[i].type, *notation_, of_field,
                                            *values_left_));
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
  int64_t* values_left_;
  int64_t item_width_ = 0;
  Unescaped unescaped_;
  Cells values_;  // Arrays or objects, and nulls.
  ByteVector validity_;
  Cells items_;
  PodVector<int32_t> offsets_;
};

// In CSV the word `null` is JSON's, unless the user has listed it, and `NaN` is a number.
bool IsNullVariant(const Cell& cell, const Notation& notation) {
  if (!cell.is_csv()) return cell.kind() == Cell::Kind::kNull;
  const std::string_view text = TrimCell(cell.text());
  return notation.IsNullWord(text) && (notation.null_texts || (text != "null" && text != "NaN"));
}

// A cell of CSV is JSON text. A value in JSON is taken as it is, so a string stays a string.
Result<ArrayPtr> ParseVariants(std::span<const Cell> cells, const Notation& notation,
                               Faults& faults) {
  VariantEncoder encoder;
  VariantColumn column;
  for (size_t row = 0; row < cells.size(); ++row) {
    const Cell& cell = cells[row];
    if (IsNullVariant(cell, notation)) {
      column.AppendNull();
      continue;
    }
    if (cell.kind() == Cell::Kind::kString) {
      encoder.AppendString(cell.text());
    } else {
      encoder.AppendJson(cell.text());
    }
    if (const Result<EncodedVariant> variant = encoder.Finish(); variant.ok()) {
      ARROW_RETURN_NOT_OK(column.Append(*variant));
    } else {
      faults.Add(row, [&] { return variant.status().message(); });
    }
  }
  return column.Finish();
}

}  // namespace

Status CheckTakesText(const DataField& field) {
  if (field.type.kind() == TypeKind::kBlob) {
    return Error(ErrorKind::kInvalidData,
                 "column {} is a BLOB; if its cells are paths of files, name it in `blob_columns`",
                 Quote(field.name));
  }
  if (!ContainsKind(field.type, TypeKind::kBlob)) return Status::OK();
  return Error(ErrorKind::kUnsupported, "column {} is {}, which cannot be loaded from text",
               Quote(field.name), field.type.ToString());
}

int64_t WidthOf(const DataType& type) {
  if (type.kind() == TypeKind::kVector) return 1 + int64_t{type.length()};
  int64_t width = 1;
  if (type.kind() != TypeKind::kRow) return width;
  for (const DataField& field : type.children()) width += WidthOf(field.type);
  return width;
}

Result<ArrayPtr> ParseColumn(std::span<const Cell> cells, const DataType& type,
                             const Notation& notation, Faults& faults, int64_t& values_left) {
  if (IsScalar(type.kind())) return ParseScalars(cells, type, notation, faults);
  if (type.kind() == TypeKind::kVariant) return ParseVariants(cells, notation, faults);
  return NestedParser(type, notation, faults, values_left).Parse(cells);
}

}  // namespace headrace
