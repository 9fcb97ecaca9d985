#include "cli/command.h"

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <iostream>
#include <map>
#include <optional>
#include <regex>

#include <CLI/CLI.hpp>
#include <headrace/headrace.h>

#include "cli/cell_text.h"
#include "cli/info.h"
#include "cli/output.h"
#include "cli/write.h"

namespace headrace::cli {
namespace {

enum ExitCode : uint8_t { kFailed = 1, kUsage = 2, kOutcomeUnknown = 3, kInterrupted = 130 };

constexpr const char* kTableHelp = "The table's directory, such as warehouse/shop.db/orders";

struct ReadArguments {
  std::string table;
  std::string format = "table";
  std::vector<std::string> columns;
  std::optional<int64_t> snapshot_id;
  std::optional<std::string> tag;
  std::optional<int64_t> limit;
};

// At the commas, but for those in a map's key: `m[a,b]` and `m['a],b']` are one column each.
std::vector<std::string> SplitColumns(const std::vector<std::string>& lists) {
  const std::regex column(R"re(([^,\[]*\[('(\\.|[^'\\])*'|"(\\.|[^"\\])*"|[^\]]*)\]|[^,]*),)re");
  std::vector<std::string> columns;
  for (const std::string& list : lists) {
    const std::string text = list + ',';
    for (std::sregex_iterator it(text.begin(), text.end(), column), end; it != end; ++it)
      columns.push_back(it->str(1));
  }
  return columns;
}

Status Read(const ReadArguments& arguments) {
  ARROW_ASSIGN_OR_RAISE(const Table table, Table::Open(arguments.table));
  ReadBuilder builder = table.NewReadBuilder();
  if (!arguments.columns.empty()) builder.WithProjection(SplitColumns(arguments.columns));
  if (arguments.snapshot_id) builder.WithSnapshot(*arguments.snapshot_id);
  if (arguments.tag) builder.WithTag(*arguments.tag);
  if (arguments.limit) builder.WithLimit(*arguments.limit);
  ARROW_ASSIGN_OR_RAISE(const auto rows, builder.Read());
  return PrintRows(*rows, arguments.format);
}

// CLI11 would take a leading zero for octal.
std::string InDecimal(std::string number) {
  while (number.size() > 1 && number.front() == '0') number.erase(0, 1);
  return number;
}

CLI::App* DeclareWrite(CLI::App& app, WriteArguments& arguments) {
  CLI::App* verb = app.add_subcommand(
      "write", "Load CSV or Parquet files, or a folder of blobs, as one snapshot");
  verb->footer(
      "A missing table is created from the data.\n\n"
      "Example: headrace write warehouse/shop.db/orders jan.csv feb.csv --partition-key day");
  verb->add_option("TABLE", arguments.table, kTableHelp)->required();
  CLI::Option* files = verb->add_option("FILE", arguments.files, "The files to load");
  verb->add_option("--blobs", arguments.blob_folder,
                   "Instead, load each file under this folder as a row of path, size and content")
      ->type_name("DIR")
      ->excludes(files);
  verb->callback([&] {
    if (arguments.files.empty() && !arguments.blob_folder)
      throw CLI::RequiredError("FILE or --blobs");
  });
  const auto repeated = [&](const char* flag, auto& values, const char* name, const char* help) {
    return verb->add_option(flag, values, help)->type_name(name)->allow_extra_args(false);
  };
  repeated("--partition-key", arguments.load.partition_keys, "COLUMN",
           "Partition a new table by this column; repeat for more");
  repeated("--blob-column", arguments.load.blob_columns, "COLUMN",
           "Store the files that this column names, as blobs; repeat for more");
  repeated("--primary-key", arguments.load.primary_keys, "COLUMN",
           "Key a new table by this column, so that writes upsert; repeat for more");
  repeated("--option", arguments.options, "KEY=VALUE", "A table option; repeat for more")
      ->check([](const std::string& text) {
        return text.find('=', 1) == std::string::npos ? "'" + text + "' is not KEY=VALUE" : "";
      });
  verb->add_flag("--overwrite", arguments.load.overwrite,
                 "Replace the table, or the partitions that get rows");
  return verb;
}

CLI::App* DeclareDelete(CLI::App& app, WriteArguments& arguments) {
  CLI::App* verb = app.add_subcommand("delete", "Delete the rows whose primary keys are in files");
  verb->footer("Example: headrace delete warehouse/shop.db/orders cancelled.csv");
  verb->add_option("TABLE", arguments.table, kTableHelp)->required();
  verb->add_option("FILE", arguments.files, "CSV or Parquet files with the key columns")
      ->required();
  verb->callback([&] { arguments.load.deletes = true; });
  return verb;
}

CLI::App* DeclareRead(CLI::App& app, ReadArguments& arguments) {
  CLI::App* verb = app.add_subcommand("read", "Print a table's rows");
  verb->footer("Example: headrace read warehouse/shop.db/orders --columns id,price --format csv");
  verb->add_option("TABLE", arguments.table, kTableHelp)->required();
  verb->add_option("--format", arguments.format, "How to print them; arrow is an IPC stream")
      ->check(CLI::IsMember(OutputFormats()))
      ->capture_default_str();
  verb->add_option("--columns", arguments.columns, "Only these columns; M[KEY] is one key of a map")
      ->type_name("A,B")
      ->allow_extra_args(false);
  verb->add_option("--snapshot", arguments.snapshot_id, "That snapshot, rather than the latest")
      ->type_name("N")
      ->transform(InDecimal);
  verb->add_option("--tag", arguments.tag, "The snapshot of that tag")
      ->type_name("NAME")
      ->excludes("--snapshot");
  verb->add_option("--limit", arguments.limit, "At most this many rows")
      ->type_name("N")
      ->transform(InDecimal);
  return verb;
}

int ExitCodeOf(const Status& status) {
  if (status.ok()) return 0;
  std::cerr << "headrace: " << Printable(status.message()) << '\n';
  if (KindOf(status) == ErrorKind::kInterrupted) return kInterrupted;
  return KindOf(status) == ErrorKind::kCommitUnknown ? kOutcomeUnknown : kFailed;
}

}  // namespace

int Run(std::vector<std::string> arguments) {
  // Python changes both, and a command should end quietly on either.
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGINT, SIG_DFL);

  CLI::App app("Writes and reads Apache Paimon tables.", "headrace");
  app.set_version_flag("--version", "headrace " + std::string(Version()));
  app.require_subcommand(0, 1);
  WriteArguments write;
  ReadArguments read;
  std::string info_table;
  const CLI::App* write_verb = DeclareWrite(app, write);
  const CLI::App* delete_verb = DeclareDelete(app, write);
  const CLI::App* read_verb = DeclareRead(app, read);
  CLI::App* info_verb = app.add_subcommand("info", "Describe a table");
  info_verb->add_option("TABLE", info_table, kTableHelp)->required();

  CLI::App* compact_verb = app.add_subcommand("compact", "Merge sorted runs, or join small files");
  compact_verb->add_option("TABLE", write.table, kTableHelp)->required();

  try {
    std::ranges::reverse(arguments);  // As CLI11 wants them.
    app.parse(arguments);
    if (write_verb->parsed() || delete_verb->parsed()) return ExitCodeOf(Write(write));
    if (compact_verb->parsed()) return ExitCodeOf(Compact(write.table));
    if (read_verb->parsed()) return ExitCodeOf(Read(read));
    if (info_verb->parsed()) return ExitCodeOf(PrintInfo(info_table));
    std::cerr << app.help();
    return kUsage;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsage;
  } catch (const std::exception& error) {
    return ExitCodeOf(Status::UnknownError(error.what()));
  }
}

}  // namespace headrace::cli
