// The flags of the verbs that take files.

#include <map>
#include <memory>
#include <set>

#include "cli/verbs.h"
#include "cli/write.h"

namespace headrace::cli {
namespace {

CLI::Option* AddCharacter(CLI::App& verb, const std::string& flag,
                          const std::map<std::string, char>& words,
                          const std::function<void(char)>& set, const std::string& help) {
  const auto take = [=](const std::string& text) {
    if (!words.contains(text) && text.size() != 1)
      throw CLI::ValidationError(flag, "it takes one ASCII character");
    set(words.contains(text) ? words.at(text) : text[0]);
  };
  return verb.add_option_function<std::string>(flag, take, help)->type_name("CHAR");
}

void AddFileFlags(CLI::App& verb, FileOptions& files, LoadOptions& load) {
  const auto set_order = [&files](const std::string& order) {
    files.date_order = order == "dmy" ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
  };
  const auto set_merged = [&files](const std::string& rule) {
    files.merged_cells = rule == "repeat" ? MergedCells::kRepeat : MergedCells::kOnce;
  };
  const auto set_nulls = [&files](const std::vector<std::string>& texts) {
    files.null_texts = texts;
  };
  for (CLI::Option* flag : {
           verb.add_option(
                   "--format", files.format,
                   "csv, json, xlsx, parquet, orc, avro, arrow, debezium-json or canal-json")
               ->type_name("NAME")
               ->transform([](const std::string& name) { return name == "jsonl" ? "json" : name; }),
           verb.add_option("--encoding", files.encoding,
                           "If not UTF-8: gb18030, cp932, cp1252, ...")
               ->type_name("NAME"),
           AddCharacter(
               verb, "--decimal", {}, [&files](char mark) { files.decimal_mark = mark; },
               "The decimal mark: . or ,"),
           verb.add_option_function<std::string>(
                   "--date-order", set_order, "Whether 01/02/2026 has the day or the month first")
               ->check(CLI::IsMember({"dmy", "mdy"})),
           AddRepeated(verb, "--time-format", files.time_formats, "PATTERN",
                       "Such as '%d.%m.%y %Hh%M', or epoch-millis"),
           verb.add_option("--time-zone", load.time_zone,
                           "Of timestamps without an offset: Asia/Shanghai, +08:00, ...")
               ->type_name("ZONE"),
           verb.add_option_function<std::vector<std::string>>(
                   "--null", set_nulls, "This is null in any column; repeat for more")
               ->type_name("TEXT")
               ->allow_extra_args(false),
           AddCharacter(
               verb, "--separator",
               {{"tab", '\t'}, {"\\t", '\t'}, {"\\x01", '\x01'}, {"\\001", '\x01'}},
               [&files](char mark) { files.separator = mark; }, "Between the cells of CSV, or tab"),
           AddCharacter(
               verb, "--quote", {{"none", '\0'}}, [&files](char mark) { files.quote = mark; },
               "Round cells, or none"),
           verb.add_flag_callback(
               "--backslash-escapes", [&files] { files.backslash_escapes = true; },
               R"(In quotes, \" is a quote, as Spark writes it)"),
           AddNumber(verb, "--header-line", files.header_line, "The header is on this line"),
           verb.add_option("--names", files.names, "The columns, if there is no header")
               ->type_name("A,B")
               ->delimiter(',')
               ->allow_extra_args(false),
           verb.add_flag("--keep-blank-rows", files.keep_blank_rows,
                         "A row of only separators is a row of nulls"),
           verb.add_option("--sheet", files.sheet, "The sheet of a workbook that has several")
               ->type_name("NAME"),
           verb.add_option_function<std::string>(
                   "--merged-cells", set_merged,
                   "Whether each row of merged cells gets their value")
               ->check(CLI::IsMember({"repeat", "once"})),
           verb.add_option("--record-column", files.record_column,
                           "Keep each JSON record whole in this VARIANT column")
               ->type_name("COLUMN"),
       }) {
    flag->group("Reading files, in place of what is detected");
  }
}

void RefuseFileFlagsBeside(const CLI::App& verb, const CLI::Option& other) {
  for (const CLI::Option* flag : verb.get_options()) {
    if (other && *flag && flag->get_group().starts_with("Reading"))
      throw CLI::ExcludesError(other.get_name(), flag->get_name());
  }
}

void AddTableFlags(CLI::App& verb, WriteArguments& arguments) {
  LoadOptions& load = arguments.load;
  for (CLI::Option* flag : {
           AddRepeated(verb, "--partition-key", load.partition_keys, "COLUMN",
                       "Partition by this column"),
           AddRepeated(verb, "--primary-key", load.primary_keys, "COLUMN",
                       "Key by this column, so that writes upsert"),
           AddPairs(verb, "--type", arguments.types, "COLUMN=TYPE",
                    "In place of the type that is inferred"),
           AddRepeated(verb, "--blob-column", load.blob_columns, "COLUMN",
                       "Store the files that this column names, as blobs"),
       }) {
    flag->group("A new table");
  }
}

void AddChangeFlags(CLI::App& verb, FileOptions& files) {
  for (CLI::Option* flag : {
           verb.add_option("--source-table", files.source_table, "Take only this table's events")
               ->type_name("NAME"),
           AddPairs(verb, "--source-type", files.source_types, "COLUMN=TYPE",
                    "Without a schema: MicroTimestamp, Decimal(2), bytes, ..."),
       }) {
    flag->group("Reading change events, with --format debezium-json or canal-json");
  }
}

CLI::Option* AddRejects(CLI::App& verb, FileOptions& files) {
  return verb
      .add_option("--rejects", files.rejects_path,
                  "Put bad rows in this CSV file, and load the rest")
      ->type_name("FILE");
}

void DeclareWrite(Verbs& verbs) {
  const auto arguments = std::make_shared<WriteArguments>();
  CLI::App& verb =
      verbs.Add("write", "Load files as one snapshot, creating the table if it is missing",
                {"jan.csv feb.csv.gz --partition-key day", "exports/ --dry-run",
                 "'logs/*.jsonl' --rejects bad.csv", "- --commit-seconds 5"},
                [&verbs, arguments] { return Write(verbs.common(), *arguments); });
  CLI::Option* files = verb.add_option(
      "FILE", arguments->paths,
      "CSV, JSON, Parquet, ORC, Avro or Arrow; folders, patterns, or - for standard input");
  verb.add_flag_callback(
      "--overwrite", [arguments] { arguments->load.mode = LoadMode::kOverwrite; },
      "Replace the table, or the partitions that get rows");
  AddPairs(verb, "--partition", arguments->partition, "COLUMN=VALUE",
           "All rows are of this partition, and --overwrite replaces just it")
      ->each([columns = std::make_shared<std::set<std::string>>()](const std::string& pair) {
        const std::string column = pair.substr(0, pair.find('=', 1));
        if (!columns->insert(column).second)
          throw CLI::ValidationError("column '" + column + "' is given twice");
      });
  verb.add_flag_callback(
      "--no-create", [arguments] { arguments->load.may_create = false; },
      "Fail if the table is missing");
  verb.add_flag("--add-columns", arguments->load.add_columns,
                "Add the columns that the table lacks");
  CLI::Option* rejects = AddRejects(verb, arguments->files);
  CLI::Option* dry_run = verb.add_flag("--dry-run", arguments->dry_run,
                                       "Show the columns and first rows, and write nothing")
                             ->excludes(rejects);
  AddNumber(verb, "--commit-rows", arguments->commit_rows, "Commit standard input every N rows")
      ->excludes(dry_run);
  verb.add_option("--commit-seconds", arguments->commit_seconds,
                  "Commit its rows once one has waited this long")
      ->type_name("S")
      ->check(CLI::Range(0.001, 1e9))
      ->excludes(dry_run);
  CLI::Option* blobs =
      verb.add_option(
              "--blobs", arguments->blob_folder,
              "Instead, load each file under this folder as a row of path, size and content")
          ->type_name("DIR")
          ->excludes(files, rejects, dry_run);
  verb.add_option("--commit-user", arguments->files.commit_user,
                  "Store the position in the input under this name, and go on from it")
      ->type_name("NAME")
      ->excludes(dry_run, blobs);
  AddTableFlags(verb, *arguments);
  AddFileFlags(verb, arguments->files, arguments->load);
  AddChangeFlags(verb, arguments->files);
  verb.callback([&verb, arguments, blobs] {
    if (arguments->paths.empty() && !arguments->blob_folder)
      throw CLI::RequiredError("FILE or --blobs");
    if ((arguments->commit_rows || arguments->commit_seconds) &&
        arguments->paths != std::vector<std::string>{"-"})
      throw CLI::ValidationError("--commit-rows and --commit-seconds need - as the only FILE");
    RefuseFileFlagsBeside(verb, *blobs);
  });
}

void DeclareCreate(Verbs& verbs) {
  const auto arguments = std::make_shared<WriteArguments>();
  const auto columns = std::make_shared<std::vector<std::string>>();
  CLI::App& verb = verbs.Add(
      "create", "Create an empty table",
      {"'id BIGINT, price DECIMAL(10, 2), tags ARRAY<STRING>' --primary-key id",
       "--like jan.csv --type zip=STRING"},
      [&verbs, arguments, columns] { return Create(verbs.common(), *arguments, *columns); });
  CLI::Option* given = verb.add_option("COLUMNS", *columns, "Names and types, as in SQL");
  CLI::Option* like = verb.add_option("--like", arguments->paths,
                                      "Instead, the columns that `write` would give these files")
                          ->type_name("FILE")
                          ->excludes(given);
  AddTableFlags(verb, *arguments);
  AddFileFlags(verb, arguments->files, arguments->load);
  AddChangeFlags(verb, arguments->files);
  verb.callback([&verb, given, like] {
    if (!*given && !*like) throw CLI::RequiredError("COLUMNS or --like");
    for (const CLI::Option* flag : verb.get_options()) {
      const bool needs_files = flag->get_group().starts_with("Reading") ||
                               flag->check_lname("type") || flag->check_lname("blob-column");
      if (*flag && needs_files && !*like) throw CLI::RequiresError(flag->get_name(), "--like");
    }
  });
}

void DeclareDelete(Verbs& verbs) {
  const auto arguments = std::make_shared<WriteArguments>();
  arguments->load.mode = LoadMode::kDelete;
  const auto where = std::make_shared<std::optional<std::string>>();
  CLI::App& verb = verbs.Add(
      "delete", "Delete the rows that pass a condition, or whose primary keys are in files",
      {R"(--where "day < '2026-01-01'" --dry-run)", "cancelled.csv"}, [&verbs, arguments, where] {
        return *where ? DeleteWhere(verbs.common(), **where, arguments->dry_run)
                      : Write(verbs.common(), *arguments);
      });
  CLI::Option* files =
      verb.add_option("FILE", arguments->paths, "Files with the key columns, as for `write`");
  CLI::Option* condition =
      verb.add_option("--where", *where, "Instead, the rows that pass, as in SQL")
          ->type_name("CONDITION")
          ->excludes(files);
  verb.add_flag("--dry-run", arguments->dry_run, "Count those rows, and delete nothing")
      ->needs(condition);
  AddPairs(verb, "--type", arguments->types, "COLUMN=TYPE",
           "Says that keys such as 007 are numbers of the column's type")
      ->excludes(condition);
  AddRejects(verb, arguments->files)->excludes(condition);
  AddFileFlags(verb, arguments->files, arguments->load);
  verb.callback([&verb, files, condition] {
    if (!*files && !*condition) throw CLI::RequiredError("FILE or --where");
    RefuseFileFlagsBeside(verb, *condition);
  });
}

}  // namespace

void DeclareWriting(Verbs& verbs) {
  DeclareWrite(verbs);
  DeclareCreate(verbs);
  DeclareDelete(verbs);
}

}  // namespace headrace::cli
