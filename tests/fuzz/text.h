// What the targets for CSV and JSON share: both passes of a load, without a table.
#pragma once

#include <cstdlib>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "fuzz/input.h"
#include "ingest/new_columns.h"
#include "ingest/text/text_reader.h"
#include "types/fields.h"

namespace headrace::fuzz {

/// Gives a few bytes at a time, as a pipe may, so that characters and records are cut anywhere.
class Trickle final : public ByteSource {
 public:
  explicit Trickle(std::string_view bytes) : rest_(bytes) {}

  Result<bool> ReadInto(ByteVector& bytes) override {
    const std::string_view piece = rest_.substr(0, 61);
    bytes.Append(AsBytes(piece), piece.size());
    rest_.remove_prefix(piece.size());
    return !piece.empty();
  }

 private:
  std::string_view rest_;
};

class TextLoad {
 public:
  /// A load that `is_followed` takes the records as they come, and so makes many small blocks.
  TextLoad(std::string_view bytes, FileOptions files, bool is_followed)
      : bytes_(bytes), files_(std::move(files)), is_followed_(is_followed) {
    // Coverage is that of one input only if no other thread runs.
    ::setenv("HEADRACE_THREADS", "1", /*replace=*/0);
  }

  /// The columns of a new table.
  Result<std::vector<DataField>> Infer() {
    is_surveyed_ = true;
    ARROW_ASSIGN_OR_RAISE(const auto reader, Open({}));
    ColumnSurvey survey({}, load_);
    ARROW_RETURN_NOT_OK(reader->Describe(survey, [] { return Status::OK(); }));
    ARROW_ASSIGN_OR_RAISE(const auto schema, survey.Finish());
    return NewColumns(*schema, {}, load_);
  }

  /// Checks each batch, and calls `on_bad(record)` for each record that is no row.
  template <typename OnBad>
  Status Read(const std::vector<DataField>& table, const OnBad& on_bad) {
    // As in a load, both passes begin with the same names.
    ARROW_ASSIGN_OR_RAISE(const auto reader,
                          Open(is_surveyed_ ? std::vector<std::string>() : NamesOf(table)));
    ARROW_RETURN_NOT_OK(reader->Start(table, load_.primary_keys));
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const std::optional<InputRows> rows, reader->Next());
      if (!rows) return Status::OK();
      if (!rows->batch) continue;
      if (const Status valid = rows->batch->ValidateFull(); !valid.ok()) valid.Abort();
      if (rows->batch->num_rows() != std::ssize(rows->records)) std::abort();
      for (const BadRecord& bad : rows->bad_records) on_bad(bad);
    }
  }

 private:
  Result<std::unique_ptr<TextReader>> Open(const std::vector<std::string>& known) {
    TextReader::Settings settings = {&load_, &files_, &notation_, files_.format == "json",
                                     [](const std::string& /*warning*/) {}};
    if (is_followed_) settings.is_due = [](int64_t row_count) { return row_count >= 2; };
    return TextReader::Open(std::make_unique<Lookahead>(std::make_unique<Trickle>(bytes_)),
                            std::move(settings), known);
  }

  std::string_view bytes_;
  LoadOptions load_ = {.primary_keys = {"c4", "c5"}};
  FileOptions files_;
  bool is_followed_;
  bool is_surveyed_ = false;
  Notation notation_;
};

/// Any refusal will do, but not one that blames our own code.
inline void CheckIsNoBug(const Status& status) {
  if (!status.ok() && KindOf(status) == ErrorKind::kInternal) status.Abort();
}

}  // namespace headrace::fuzz
