#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/text/text_format.h"
#include "ingest/workbook/sheet_layout.h"

namespace headrace {

/// Splits the lines of a SheetText. Its cells are typed as JSON's values are, so text is never
/// taken for a number. Blank rows, repeats of the header and words for null count as they do in
/// CSV.
class SheetFormat final : public TextFormat {
 public:
  SheetFormat(SheetLayout layout, const FileOptions& files);

  /// Numbers for the DECIMAL and integer columns of `table` are then cut to the 15 digits that a
  /// spreadsheet shows. Its formulas leave noise beyond those, as in 59.96999999999999.
  /// Text for a VARIANT column is then JSON, as in CSV.
  void AdaptToColumns(const std::vector<DataField>& table);

  size_t preamble_size() const override { return layout_.preamble_size; }
  size_t SizeOfRecords(std::string_view text) const override { return text.rfind('\n') + 1; }
  Status CheckTail(std::string_view /*tail*/) const override { return Status::OK(); }
  std::vector<std::string> names() const override { return layout_.names; }
  Status Survey(std::string_view text, const Notation& notation, Shape& row) const override;
  CellTable Split(std::string_view text, const NameIndex& table, size_t max_rows) const override;

 private:
  struct Record {
    std::string_view text;
    std::vector<Cell> cells;  // One for each name.
    std::string fault;
    bool is_blank = true;
  };

  template <typename Visit>
  size_t ForEachRow(std::string_view text, CellTable& rows, const Visit& visit) const;
  void SplitRecord(Record& record, Unescaped& unescaped) const;
  std::string AddCell(int32_t column, const Cell& cell, Record& record, Unescaped& unescaped) const;

  SheetLayout layout_;
  Notation nulls_;
  bool keeps_blank_rows_;
  bool has_one_header_;
  std::vector<bool> is_exact_;  // For each name.
  std::vector<bool> is_variant_;
};

}  // namespace headrace
