#include "cli/write.h"

#include <unistd.h>

#include <chrono>
#include <cmath>

#include <arrow/table.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <headrace/edit.h>
#include <headrace/predicate.h>
#include <headrace/row_edit.h>
#include <headrace/table.h>

#include "cli/cell_text.h"
#include "cli/info.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "cli/replacements.h"
#include "cli/safe_text.h"
#include "cli/signals.h"

namespace headrace::cli {
namespace {

using Clock = std::chrono::steady_clock;

Result<LoadOptions> OptionsOf(const Common& common, const WriteArguments& arguments,
                              ProgressBar& bar) {
  LoadOptions options = arguments.load;
  ARROW_ASSIGN_OR_RAISE(options.catalog, OpenCatalog(common));
  if (!options.catalog) options.storage_options = common.storage_options;
  options.options = common.options;
  for (const auto& [column, text] : arguments.types) {
    const Result<DataType> type = DataType::Parse(text);
    if (!type.ok())
      return type.status().WithMessage("--type ", column, ": ", type.status().message());
    options.column_types.emplace(column, *type);
  }
  options.partition = {arguments.partition.begin(), arguments.partition.end()};
  options.interrupt_check = CatchSignals("interrupted; nothing was committed");
  options.on_warning = [&bar](const std::string& warning) {
    bar.Clear();
    fmt::print(stderr, "headrace: warning: {}\n", PrintableMessage(warning));
  };
  options.on_progress = [&bar](const LoadProgress& progress) {
    bar.Show(progress);
    return Status::OK();
  };
  return options;
}

std::string Describe(const CommitSummary& summary, const Common& common,
                     const WriteArguments& arguments, Clock::duration time) {
  const double seconds = std::chrono::duration<double>(time).count();
  const bool overwrites = arguments.load.mode == LoadMode::kOverwrite;
  if (common.json) {
    Json json = {{"snapshot_id", OrNull(summary.snapshot_id)},
                 {"row_count", summary.row_count},
                 {"rejected_count", summary.rejected_count},
                 {"hidden_count", summary.hidden_count},
                 {"file_count", summary.file_count},
                 {"size_bytes", summary.size_bytes},
                 {"seconds", seconds}};
    if (overwrites) json["replaced_partitions"] = ReplacementsJson(summary.replaced_partitions);
    return JsonLine(json);
  }
  std::string text =
      summary.snapshot_id
          ? fmt::format("Wrote {} to {} as snapshot {} ({}, {}, {:.1f} s)",
                        Count(summary.row_count,
                              arguments.load.mode == LoadMode::kDelete ? "delete" : "row"),
                        common.table, *summary.snapshot_id, Count(summary.file_count, "file"),
                        SizeText(summary.size_bytes), seconds)
          : "No rows to write to " + common.table;
  if (summary.rejected_count > 0)
    text += fmt::format("; rejected {}, see {}", Count(summary.rejected_count, "row"),
                        *arguments.files.rejects_path);
  if (summary.hidden_count > 0)
    text += fmt::format("; {} hidden from readers until the table is compacted",
                        Count(summary.hidden_count, "row"));
  return Printable(text) + "\n" +
         (overwrites ? ReplacementsText("Replaced", summary.replaced_partitions) : "");
}

Status PrintPreview(const LoadPreview& preview, const Common& common, bool overwrites) {
  arrow::TableBatchReader rows(preview.rows);
  if (common.json) {
    Json json = {{"is_new", preview.is_new},
                 {"columns", ColumnsJson(preview.schema)},
                 {"rows", Json::array()}};
    if (overwrites) json["replaced_partitions"] = ReplacementsJson(preview.replaced_partitions);
    for (const auto& next : rows) {
      ARROW_ASSIGN_OR_RAISE(const auto batch, next);
      for (int64_t row = 0; row < batch->num_rows(); ++row)
        json["rows"].push_back(Json::parse(RowJson(*batch, row)));
    }
    return Print(JsonLine(json));
  }
  ARROW_RETURN_NOT_OK(Print(
      fmt::format("Would {} {}\n{}\nColumns\n{}\n", preview.is_new ? "create" : "write to",
                  Printable(common.table),
                  overwrites ? ReplacementsText("Would replace", preview.replaced_partitions) : "",
                  ColumnsText(preview.schema))));
  return PrintRows(rows, "table");
}

bool Exists(const std::string& table, const LoadOptions& options) {
  if (!options.catalog) return Table::Open(table, options.storage_options).ok();
  const Result<Identifier> identifier = ParseIdentifier(table);
  return identifier.ok() && options.catalog->GetTable(*identifier).ok();
}

// Like a load, it also creates a missing database.
Result<Table> CreateAt(const std::string& table, const Schema& schema, const LoadOptions& options) {
  if (!options.catalog) return Table::Create(table, schema, options.storage_options);
  ARROW_ASSIGN_OR_RAISE(const Identifier identifier, ParseIdentifier(table));
  Result<Table> created = options.catalog->CreateTable(identifier, schema);
  if (created.ok() || KindOf(created.status()) != ErrorKind::kDatabaseNotFound) return created;
  const Status status = options.catalog->CreateDatabase(identifier.database);
  if (!status.ok() && KindOf(status) != ErrorKind::kDatabaseExists) return status;
  return options.catalog->CreateTable(identifier, schema);
}

}  // namespace

Status Write(const Common& common, const WriteArguments& arguments) {
  constexpr int64_t kPreviewRows = 10;
  ProgressBar bar;
  ARROW_ASSIGN_OR_RAISE(const LoadOptions options, OptionsOf(common, arguments, bar));
  if (arguments.dry_run) {
    ARROW_ASSIGN_OR_RAISE(
        const LoadPreview preview,
        PreviewFiles(common.table, arguments.paths, kPreviewRows, options, arguments.files));
    bar.Clear();
    return PrintPreview(preview, common, options.mode == LoadMode::kOverwrite);
  }
  auto start = Clock::now();
  const auto report = [&](const CommitSummary& summary) {
    bar.Clear();
    const auto now = Clock::now();
    ARROW_UNUSED(Report(Describe(summary, common, arguments, now - std::exchange(start, now))));
  };
  if (arguments.commit_rows || arguments.commit_seconds) {
    FollowOptions follow = {.commit_rows = arguments.commit_rows, .on_commit = report};
    if (arguments.commit_seconds)
      follow.commit_millis = std::llround(*arguments.commit_seconds * 1000);
    return FollowPipe(common.table, STDIN_FILENO, follow, options, arguments.files);
  }
  ARROW_ASSIGN_OR_RAISE(const CommitSummary summary,
                        arguments.blob_folder
                            ? LoadBlobs(common.table, *arguments.blob_folder, options)
                            : LoadFiles(common.table, arguments.paths, options, arguments.files));
  report(summary);
  return Status::OK();
}

Status DeleteWhere(const Common& common, const std::string& condition, bool dry_run) {
  ARROW_ASSIGN_OR_RAISE(const Table table, OpenTable(common));
  ARROW_ASSIGN_OR_RAISE(const std::vector<DataField> fields, table.NewReadBuilder().Fields());
  ARROW_ASSIGN_OR_RAISE(Predicate where, Predicate::Parse(condition, fields));
  const RowEdit edit = DeleteRows{std::move(where)};
  RowEditor editor = table.NewRowEditor();
  editor.WithInterruptCheck(CatchSignals("interrupted; nothing was deleted"));
  ARROW_ASSIGN_OR_RAISE(const EditSummary summary,
                        dry_run ? editor.DryRun(edit) : editor.Apply(edit));
  const Json json = {{"dry_run", dry_run},
                     {"snapshot_id", OrNull(summary.snapshot_id)},
                     {"deleted_count", summary.deleted_count}};
  std::string text = (dry_run ? "Would delete " : "Deleted ") + Count(summary.deleted_count, "row");
  if (summary.snapshot_id) text += fmt::format(" as snapshot {}", *summary.snapshot_id);
  return Conclude(common.json ? JsonLine(json) : text + "\n", dry_run);
}

Status Create(const Common& common, const WriteArguments& arguments,
              const std::vector<std::string>& columns) {
  ProgressBar bar;
  ARROW_ASSIGN_OR_RAISE(const LoadOptions options, OptionsOf(common, arguments, bar));
  Schema schema = {{}, options.partition_keys, options.primary_keys, options.options};
  if (Exists(common.table, options)) {
    // With a schema that nothing else is wrong with, the error says that the table exists.
    schema = {{{"id", *DataType::Parse("INT")}}};
  } else if (columns.empty()) {
    ARROW_ASSIGN_OR_RAISE(const LoadPreview preview,
                          PreviewFiles(common.table, arguments.paths, 1, options, arguments.files));
    schema = preview.schema;
  } else {
    ARROW_ASSIGN_OR_RAISE(const DataType row,
                          DataType::Parse(fmt::format("ROW<{}>", fmt::join(columns, ", "))));
    schema.fields = row.children();
  }
  ARROW_ASSIGN_OR_RAISE(const Table table, CreateAt(common.table, schema, options));
  bar.Clear();
  if (!columns.empty()) std::ranges::for_each(table.Warnings(), options.on_warning);
  if (common.json)
    return Report(JsonLine({{"path", table.path()}, {"columns", ColumnsJson(table.schema())}}));
  return Report(fmt::format("Created {}\n\nColumns\n{}", Printable(common.table),
                            ColumnsText(table.schema())));
}

}  // namespace headrace::cli
