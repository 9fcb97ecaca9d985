#include "cli/output.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include "cli/cell_text.h"

namespace headrace::cli {
namespace {

using Rows = arrow::RecordBatchReader;
using Cells = std::vector<std::string>;

// Calls `add_line(batch, row, text)` for each row, and prints the text in large pieces.
template <typename AddLine>
Status PrintLines(Rows& rows, const AddLine& add_line) {
  constexpr size_t kPieceBytes = size_t{64} << 10;
  std::string text;
  for (const auto& next : rows) {
    ARROW_ASSIGN_OR_RAISE(const auto batch, next);
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      add_line(*batch, row, text);
      if (text.size() >= kPieceBytes) ARROW_RETURN_NOT_OK(Print(std::exchange(text, {})));
    }
  }
  return Print(text);
}

// Aligns rows by the widths of the first few, so that the rest can stream.
class Grid {
 public:
  explicit Grid(const arrow::Schema& schema) : held_(1) {
    for (const auto& field : schema.fields()) {
      held_[0].push_back(Printable(field->name()));
      is_number_.push_back(arrow::is_numeric(*field->type()) || arrow::is_decimal(*field->type()));
    }
  }

  void Add(Cells cells, std::string& text) {
    constexpr size_t kMeasuredRows = 1000;
    if (held_.empty()) return AddLine(cells, text);
    held_.push_back(std::move(cells));
    if (held_.size() > kMeasuredRows) AddHeld(text);
  }

  void AddHeld(std::string& text) {
    constexpr size_t kMaxWidth = 48;  // Longer cells are printed whole, and push their row aside.
    if (held_.empty()) return;
    Cells rules;
    for (size_t i = 0; i < is_number_.size(); ++i) {
      size_t width = 0;
      for (const Cells& cells : held_) width = std::max(width, WidthOf(cells[i]));
      widths_.push_back(std::min(width, kMaxWidth));
      rules.emplace_back(widths_.back(), '-');
    }
    held_.insert(held_.begin() + 1, std::move(rules));
    for (const Cells& cells : std::exchange(held_, {})) AddLine(cells, text);
  }

 private:
  void AddLine(const Cells& cells, std::string& text) const {
    for (size_t i = 0; i < cells.size(); ++i) {
      const size_t padding = widths_[i] - std::min(widths_[i], WidthOf(cells[i]));
      text.append(is_number_[i] ? padding : 0, ' ').append(cells[i]);
      if (i + 1 < cells.size()) text.append((is_number_[i] ? 0 : padding) + 2, ' ');
    }
    text += '\n';
  }

  std::vector<Cells> held_;
  std::vector<bool> is_number_;
  std::vector<size_t> widths_;
};

Status PrintTable(Rows& rows) {
  Grid grid(*rows.schema());
  ARROW_RETURN_NOT_OK(PrintLines(rows, [&](const auto& batch, int64_t row, std::string& text) {
    Cells cells;
    for (const auto& column : batch.columns()) {
      cells.push_back(column->IsNull(row) ? "NULL" : Printable(CellText(*column, row)));
    }
    grid.Add(std::move(cells), text);
  }));
  std::string rest;
  grid.AddHeld(rest);
  return Print(rest);
}

// An empty string is quoted, which tells it from null.
std::string CsvField(const std::string& cell) {
  if (!cell.empty() && cell.find_first_of(",\"\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

Status PrintCsv(Rows& rows) {
  std::string header;
  for (const std::string& name : rows.schema()->field_names()) header += CsvField(name) + ",";
  header.back() = '\n';
  ARROW_RETURN_NOT_OK(Print(header));
  return PrintLines(rows, [](const auto& batch, int64_t row, std::string& text) {
    for (const auto& column : batch.columns()) {
      if (column->IsValid(row)) text += CsvField(CellText(*column, row));
      text += ',';
    }
    text.back() = '\n';
  });
}

Status PrintJsonLines(Rows& rows) {
  return PrintLines(rows, [](const auto& batch, int64_t row, std::string& text) {
    for (int i = 0; i < batch.num_columns(); ++i) {
      text += (i == 0 ? "{" : ",") + JsonString(batch.column_name(i)) + ":" +
              CellJson(*batch.column(i), row);
    }
    text += "}\n";
  });
}

// Arrow's own stream to standard output does not notice a full disk.
class BinaryOutput final : public arrow::io::OutputStream {
 public:
  static Result<std::shared_ptr<BinaryOutput>> Open() {
    if (::isatty(STDOUT_FILENO) == 0) return std::make_shared<BinaryOutput>();
    return Status::Invalid("this --format is binary; send the output to a file or a pipe");
  }

  Status Write(const void* data, int64_t size) override {
    position_ += size;
    return Print({static_cast<const char*>(data), static_cast<size_t>(size)});
  }
  Result<int64_t> Tell() const override { return position_; }
  Status Close() override { return Status::OK(); }
  bool closed() const override { return false; }

 private:
  int64_t position_ = 0;
};

template <typename Writer>
Status CopyBatches(Rows& rows, Writer& writer) {
  for (const auto& next : rows) {
    ARROW_ASSIGN_OR_RAISE(const auto batch, next);
    ARROW_RETURN_NOT_OK(writer.WriteRecordBatch(*batch));
  }
  return writer.Close();
}

Status PrintArrow(Rows& rows) {
  ARROW_ASSIGN_OR_RAISE(const auto output, BinaryOutput::Open());
  ARROW_ASSIGN_OR_RAISE(const auto writer, arrow::ipc::MakeStreamWriter(output, rows.schema()));
  return CopyBatches(rows, *writer);
}

Status PrintParquet(Rows& rows) {
  ARROW_ASSIGN_OR_RAISE(const auto output, BinaryOutput::Open());
  ARROW_ASSIGN_OR_RAISE(
      const auto writer,
      parquet::arrow::FileWriter::Open(
          *rows.schema(), arrow::default_memory_pool(), output,
          parquet::WriterProperties::Builder().compression(arrow::Compression::ZSTD)->build(),
          parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  return CopyBatches(rows, *writer);
}

struct Format {
  std::string_view name;
  Status (*print)(Rows&);
};

constexpr auto kFormats = std::to_array<Format>({{"table", PrintTable},
                                                 {"csv", PrintCsv},
                                                 {"jsonl", PrintJsonLines},
                                                 {"arrow", PrintArrow},
                                                 {"parquet", PrintParquet}});

}  // namespace

Status Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return Status::OK();
  }
  return Status::IOError("cannot write the output: ", std::generic_category().message(errno));
}

std::vector<std::string> OutputFormats() {
  std::vector<std::string> names;
  names.reserve(kFormats.size());
  for (const Format& format : kFormats) names.emplace_back(format.name);
  return names;
}

Status PrintRows(Rows& rows, const std::string& format) {
  return std::ranges::find(kFormats, format, &Format::name)->print(rows);
}

}  // namespace headrace::cli
