#include "ingest/csv_inference.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "base/error.h"
#include "base/worker_pool.h"
#include "ingest/cell_parsing.h"
#include "ingest/csv_splitter.h"

namespace headrace {
namespace {

// The sign and zeros of "+49" or "007" are part of a code, and a number would drop them.
bool StartsAsNumbersPrint(std::string_view text) {
  const auto is_digit = [&](size_t i) {
    return i < text.size() && text[i] >= '0' && text[i] <= '9';
  };
  if (text.starts_with('-')) text.remove_prefix(1);
  return is_digit(0) && (text[0] != '0' || !is_digit(1));
}

bool IsBigInt(std::string_view text) {
  return StartsAsNumbersPrint(text) && text != "-0" && ParseNumber<int64_t>(text);
}

// Without the point, the sign, the exponent, and zeros at either end.
std::string SignificantDigits(std::string_view text) {
  std::string digits(text.substr(0, text.find_first_of("eE")));
  std::erase_if(digits, [](char c) { return c == '.' || c == '-'; });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

// These are numbers only in a column that has others.
bool IsNonFinite(std::string_view text) {
  return text == "nan" || text == "NaN" || text == "inf" || text == "-inf";
}

bool IsDouble(std::string_view text) {
  if (IsNonFinite(text)) return true;
  const std::optional<double> number = ParseNumber<double>(text);
  if (!number || !StartsAsNumbersPrint(text)) return false;
  if (text.find_first_of(".+-", 1) == std::string_view::npos) {
    // "12E345" is more likely a hexadecimal code, and a long whole number an id.
    return text.find_first_of("eE") == std::string_view::npos && std::abs(*number) < 0x1p53;
  }
  constexpr size_t kSafeDigits = std::numeric_limits<double>::digits10;
  if (text.size() <= kSafeDigits) return true;
  const std::string digits = SignificantDigits(text);
  return digits.size() <= kSafeDigits || digits == SignificantDigits(Format("{}", *number)) ||
         digits == SignificantDigits(Format("{:.{}e}", *number, digits.size() - 1));
}

template <arrow::TimeUnit::type kUnit, bool kZoned>
bool IsTimestampOf(std::string_view text) {
  return ParseTimestamp(text, kUnit, kZoned).has_value();
}

struct Candidate {
  std::string_view type;
  bool (*holds)(std::string_view);
};

// In order of preference.
constexpr auto kCandidates = std::to_array<Candidate>({
    {"BOOLEAN", [](std::string_view text) { return ParseBoolean(text).has_value(); }},
    {"BIGINT", IsBigInt},
    {"DOUBLE", IsDouble},
    {"DATE", [](std::string_view text) { return ParseDate(text).has_value(); }},
    {"TIMESTAMP(6)", IsTimestampOf<arrow::TimeUnit::MICRO, false>},
    {"TIMESTAMP_LTZ(6)", IsTimestampOf<arrow::TimeUnit::MICRO, true>},
    {"TIMESTAMP(9)", IsTimestampOf<arrow::TimeUnit::NANO, false>},
    {"TIMESTAMP_LTZ(9)", IsTimestampOf<arrow::TimeUnit::NANO, true>},
});

uint32_t Narrowed(uint32_t candidates, std::string_view text) {
  for (size_t i = 0; i < kCandidates.size(); ++i) {
    if ((candidates >> i & 1U) != 0 && !kCandidates[i].holds(text)) candidates &= ~(1U << i);
  }
  return candidates;
}

}  // namespace

Result<std::vector<size_t>> CsvInference::PositionsOf(const std::vector<std::string>& header) {
  std::vector<size_t> positions;
  for (const std::string& name : header) {
    const auto position =
        static_cast<size_t>(std::ranges::find(columns_, name, &Column::name) - columns_.begin());
    if (std::ranges::count(positions, position) > 0) {
      return Error(ErrorKind::kInvalidData, "column {} is given twice", Quote(name));
    }
    if (position == columns_.size()) columns_.push_back({name});
    positions.push_back(position);
  }
  return positions;
}

Status CsvInference::AddFile(std::shared_ptr<arrow::io::RandomAccessFile> file,
                             const std::function<Status(double)>& on_block) {
  ARROW_ASSIGN_OR_RAISE(const auto pool, WorkerPool::Shared());
  ARROW_ASSIGN_OR_RAISE(CsvSplitter splitter, CsvSplitter::Open(std::move(file)));
  ARROW_ASSIGN_OR_RAISE(const std::vector<size_t> positions, PositionsOf(splitter.header()));
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const CsvBlock block, splitter.Next());
    if (block.row_count() == 0) return Status::OK();
    has_rows_ = true;
    ARROW_RETURN_NOT_OK(pool->ParallelFor(positions.size(), [&](size_t i) {
      Column column = columns_[positions[i]];  // A copy, off the cache lines of its neighbours.
      ARROW_RETURN_NOT_OK(block.ForEachCell(static_cast<int>(i), [&](const CsvCell& cell) {
        if (!cell.text.empty()) {
          column.has_values |= !IsNonFinite(cell.text);
          column.candidates = Narrowed(column.candidates, cell.text);
        }
        return Status::OK();
      }));
      columns_[positions[i]] = std::move(column);
      return Status::OK();
    }));
    ARROW_RETURN_NOT_OK(on_block(splitter.fraction_read()));
  }
}

Result<Schema> CsvInference::Finish() const {
  if (!has_rows_)
    return Error(ErrorKind::kInvalidData,
                 "there are no rows from which to tell the types of a new table");
  Schema schema;
  for (const Column& column : columns_) {
    const auto best = static_cast<size_t>(std::countr_zero(column.candidates));
    const bool is_typed = column.has_values && best < kCandidates.size();
    ARROW_ASSIGN_OR_RAISE(DataType type,
                          DataType::Parse(is_typed ? kCandidates[best].type : "STRING"));
    schema.fields.push_back({column.name, std::move(type)});
  }
  return schema;
}

}  // namespace headrace
