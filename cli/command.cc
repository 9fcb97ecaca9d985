#include "cli/command.h"

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <functional>
#include <iostream>
#include <map>
#include <optional>
#include <regex>

#include <CLI/CLI.hpp>
#include <headrace/headrace.h>

#include "cli/cell_text.h"
#include "cli/info.h"
#include "cli/maintain.h"
#include "cli/output.h"
#include "cli/write.h"

namespace headrace::cli {
namespace {

enum ExitCode : uint8_t { kFailed = 1, kUsage = 2, kOutcomeUnknown = 3, kInterrupted = 130 };

constexpr const char* kTableHelp = "The table's directory, such as warehouse/shop.db/orders";

// What every verb takes.
struct Place {
  std::string table;
  Options storage_options;
};

struct ReadArguments {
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

Status Read(const Table& table, const ReadArguments& arguments) {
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

// A value that is refused is not repeated, since it may be a secret.
void AddPairs(CLI::App& verb, const std::string& flag, Options& options, const std::string& help) {
  const auto take = [flag, &options](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      const size_t equals = pair.find('=', 1);
      if (equals == std::string::npos) throw CLI::ValidationError(flag, "it takes KEY=VALUE");
      options[pair.substr(0, equals)] = pair.substr(equals + 1);
    }
  };
  verb.add_option_function<std::vector<std::string>>(flag, take, help + "; repeat for more")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

CLI::App* DeclareVerb(CLI::App& app, const char* name, const char* help, Place& place) {
  CLI::App* verb = app.add_subcommand(name, help);
  verb->add_option("TABLE", place.table, kTableHelp)->required();
  AddPairs(*verb, "--storage-option", place.storage_options,
           "How to reach the table, such as s3.endpoint=URL");
  return verb;
}

CLI::App* DeclareWrite(CLI::App& app, Place& place, WriteArguments& arguments) {
  CLI::App* verb = DeclareVerb(
      app, "write", "Load CSV or Parquet files, or a folder of blobs, as one snapshot", place);
  verb->footer(
      "A missing table is created from the data.\n\n"
      "Example: headrace write warehouse/shop.db/orders jan.csv feb.csv --partition-key day");
  CLI::Option* files = verb->add_option("FILE", arguments.files,
                                        "The files to load, or - for CSV on standard input");
  verb->add_option("--blobs", arguments.blob_folder,
                   "Instead, load each file under this folder as a row of path, size and content")
      ->type_name("DIR")
      ->excludes(files);
  verb->callback([&] {
    if (arguments.files.empty() && !arguments.blob_folder)
      throw CLI::RequiredError("FILE or --blobs");
    if ((arguments.commit_rows || arguments.commit_seconds) && !arguments.reads_standard_input())
      throw CLI::ValidationError("--commit-rows and --commit-seconds need - as the only FILE");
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
  AddPairs(*verb, "--option", arguments.load.options, "A table option");
  verb->add_option("--commit-rows", arguments.commit_rows, "Commit standard input every N rows")
      ->type_name("N")
      ->transform(InDecimal);
  verb->add_option("--commit-seconds", arguments.commit_seconds,
                   "Commit its rows once one has waited this long")
      ->type_name("S")
      ->check(CLI::Range(0.001, 1e9));
  verb->add_flag("--overwrite", arguments.load.overwrite,
                 "Replace the table, or the partitions that get rows");
  return verb;
}

CLI::App* DeclareDelete(CLI::App& app, Place& place, WriteArguments& arguments) {
  CLI::App* verb =
      DeclareVerb(app, "delete", "Delete the rows whose primary keys are in files", place);
  verb->footer("Example: headrace delete warehouse/shop.db/orders cancelled.csv");

  verb->add_option("FILE", arguments.files, "CSV or Parquet files with the key columns")
      ->required();
  verb->callback([&] { arguments.load.deletes = true; });
  return verb;
}

CLI::App* DeclareRead(CLI::App& app, Place& place, ReadArguments& arguments) {
  CLI::App* verb = DeclareVerb(app, "read", "Print a table's rows", place);
  verb->footer("Example: headrace read warehouse/shop.db/orders --columns id,price --format csv");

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

CLI::App* DeclareExpire(CLI::App& app, Place& place, ExpireOptions& options) {
  CLI::App* verb =
      DeclareVerb(app, "expire", "Delete old snapshots and the files that only they need", place);
  verb->footer(
      "Defaults come from the table's options.\n\nExample: headrace expire "
      "warehouse/shop.db/orders --older-than '7 d' --dry-run");
  verb->add_option("--retain-min", options.retain_min, "Keep this many, however old")
      ->type_name("N")
      ->transform(InDecimal);
  verb->add_option("--retain-max", options.retain_max, "Keep no more, however new")
      ->type_name("N")
      ->transform(InDecimal);
  verb->add_option("--older-than", options.older_than,
                   "Keep those that were the latest within this time")
      ->type_name("TIME");
  verb->add_flag("--dry-run", options.dry_run, "List the files, and delete nothing");
  return verb;
}

CLI::App* DeclareClean(CLI::App& app, Place& place, CleanOptions& options) {
  CLI::App* verb =
      DeclareVerb(app, "clean", "Delete old files that no snapshot or tag needs", place);
  verb->add_option("--older-than", options.older_than,
                   "Spare newer files, which a writer may yet commit")
      ->type_name("TIME")
      ->capture_default_str();
  verb->add_flag("--dry-run", options.dry_run, "List the files, and delete nothing");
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
  // An argument that was not understood may be a storage option, so its value is not repeated.
  app.failure_message([](const CLI::App* failed, const CLI::Error& error) {
    return std::regex_replace(CLI::FailureMessage::simple(failed, error),
                              std::regex(R"(((s3a?|fs)\.[^=\s]*=|://[^/\s:]*:)\S+)"), "$1...");
  });
  Place place;
  WriteArguments write;
  ReadArguments read;
  ExpireOptions expire;
  CleanOptions clean;
  const CLI::App* write_verb = DeclareWrite(app, place, write);
  const CLI::App* delete_verb = DeclareDelete(app, place, write);
  const std::vector<std::pair<const CLI::App*, std::function<Status(const Table&)>>> table_verbs = {
      {DeclareRead(app, place, read), [&](const Table& table) { return Read(table, read); }},
      {DeclareVerb(app, "info", "Describe a table", place), PrintInfo},
      {DeclareVerb(app, "compact", "Merge sorted runs, or join small files", place), Compact},
      {DeclareExpire(app, place, expire),
       [&](const Table& table) { return Expire(table, expire); }},
      {DeclareClean(app, place, clean), [&](const Table& table) { return Clean(table, clean); }},
      {DeclareVerb(app, "verify", "Check every file that a snapshot or tag needs", place), Verify},
  };

  try {
    std::ranges::reverse(arguments);  // As CLI11 wants them.
    app.parse(arguments);
    write.table = place.table;
    write.load.storage_options = place.storage_options;
    if (write_verb->parsed() || delete_verb->parsed()) return ExitCodeOf(Write(write));
    for (const auto& [verb, run] : table_verbs) {
      if (!verb->parsed()) continue;
      const Result<Table> table = Table::Open(place.table, place.storage_options);
      return ExitCodeOf(table.ok() ? run(*table) : table.status());
    }
    std::cerr << app.help();
    return kUsage;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsage;
  } catch (const std::exception& error) {
    return ExitCodeOf(Status::UnknownError(error.what()));
  }
}

}  // namespace headrace::cli
