#include "cli/info.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <headrace/table.h>

#include "cli/cell_text.h"
#include "cli/output.h"

namespace headrace::cli {
namespace {

using Lines = std::vector<std::pair<std::string, std::string>>;

std::string Aligned(const Lines& lines, std::string_view indent) {
  size_t width = 0;
  for (const auto& [label, value] : lines) width = std::max(width, WidthOf(Printable(label)));
  std::string text;
  for (const auto& [label, value] : lines) {
    const std::string shown = Printable(label);
    text += fmt::format("{}{}{:{}}{}\n", indent, shown, "", width - WidthOf(shown) + 2,
                        Printable(value));
  }
  return text;
}

Status AddContent(const Table& table, const Snapshot& snapshot, Lines& lines) {
  const Value time = Timestamp{snapshot.time_millis, 0, true};
  lines.emplace_back(
      "Snapshot", fmt::format("{} ({} at {})", snapshot.id, snapshot.commit_kind, time.ToString()));
  const Result<std::vector<Split>> splits = table.NewReadBuilder().WithSnapshot(snapshot.id).Plan();
  if (!splits.ok() && KindOf(splits.status()) == ErrorKind::kUnsupported) {
    lines.emplace_back("Not readable", splits.status().message());
    return Status::OK();
  }
  ARROW_RETURN_NOT_OK(splits);
  int64_t row_count = 0;
  int64_t file_count = 0;
  int64_t size_bytes = 0;
  for (const Split& split : *splits) {
    row_count += split.row_count();
    file_count += std::ssize(split.file_paths());
    size_bytes += split.file_size_bytes();
  }
  lines.emplace_back(
      "Content",
      fmt::format("{} in {}, {}",
                  Count(row_count, table.schema().primary_keys.empty() ? "row" : "unmerged record"),
                  Count(file_count, "file"), SizeText(size_bytes)));
  return Status::OK();
}

}  // namespace

Status PrintInfo(const Table& table) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<Snapshot> snapshot, table.LatestSnapshot());
  const Schema& schema = table.schema();

  Lines summary = {{"Table", table.path()}};
  if (schema.comment) summary.emplace_back("Comment", *schema.comment);
  const auto add_keys = [&](const char* label, const std::vector<std::string>& keys) {
    if (!keys.empty()) summary.emplace_back(label, fmt::to_string(fmt::join(keys, ", ")));
  };
  add_keys("Partitioned by", schema.partition_keys);
  add_keys("Primary key", schema.primary_keys);
  if (snapshot) {
    ARROW_RETURN_NOT_OK(AddContent(table, *snapshot, summary));
  } else {
    summary.emplace_back("Snapshot", "none");
  }

  Lines columns;
  for (const DataField& field : schema.fields) {
    columns.emplace_back(field.name, field.type.ToString());
  }
  std::string text = Aligned(summary, "") + "\nColumns\n" + Aligned(columns, "  ");
  Lines options;
  for (const auto& [key, value] : schema.options) {
    // Other writers may have stored credentials.
    const bool is_of_storage = key.starts_with("s3") || key.starts_with("fs.");
    options.emplace_back(key, is_of_storage ? "(not shown)" : value);
  }
  if (!options.empty()) text += "\nOptions\n" + Aligned(options, "  ");
  return Print(text);
}

}  // namespace headrace::cli
