#include "ingest/workbook/sheet_reader.h"

#include <algorithm>
#include <utility>

#include "ingest/workbook/sheet_format.h"

namespace headrace {
namespace {

class SheetReader final : public InputReader {
 public:
  // `reader` owns `format`.
  SheetReader(std::unique_ptr<TextReader> reader, SheetFormat& format)
      : reader_(std::move(reader)), format_(&format) {}

  Status Describe(ColumnSurvey& survey, const std::function<Status()>& on_step) override {
    return reader_->Describe(survey, on_step);
  }

  Status Start(const std::vector<DataField>& table,
               const std::vector<std::string>& primary_keys) override {
    format_->AdaptToColumns(table);
    return reader_->Start(table, primary_keys);
  }

  Result<std::optional<InputRows>> Next() override {
    ARROW_ASSIGN_OR_RAISE(std::optional<InputRows> rows, reader_->Next());
    if (rows) rows->line_noun = "row";
    return rows;
  }

 private:
  std::unique_ptr<TextReader> reader_;
  SheetFormat* format_;
};

}  // namespace

Result<std::unique_ptr<InputReader>> OpenSheet(const SheetText& text, TextReader::Settings settings,
                                               const std::vector<std::string>& known) {
  ARROW_ASSIGN_OR_RAISE(
      SheetLayout layout,
      SheetLayout::Detect(text, *settings.files, NameIndex(known), settings.load->add_columns));
  std::ranges::for_each(layout.warnings, settings.warn);
  auto format = std::make_unique<SheetFormat>(std::move(layout), *settings.files);
  SheetFormat& borrowed = *format;
  settings.blank_rows = "without values";
  auto lines = text.lines->Read(settings.load->interrupt_check);
  ARROW_ASSIGN_OR_RAISE(
      auto reader, TextReader::OpenAs(std::move(format), std::move(lines), std::move(settings)));
  return std::make_unique<SheetReader>(std::move(reader), borrowed);
}

}  // namespace headrace
