// The flags of the verbs that read rows and changes.
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "cli/info.h"
#include "cli/output.h"
#include "cli/read.h"
#include "cli/usage_error.h"
#include "cli/verbs.h"

namespace headrace::cli {
namespace {

void AddSelection(CLI::App& verb, ReadArguments& arguments, const std::string& where_help) {
  verb.add_option("--where", arguments.where, where_help)->type_name("CONDITION");
  AddPointFlags(verb, arguments.point, {"--snapshot", "--tag", "--time"}, "Of");
}

void AddOutputFlags(CLI::App& verb, ReadArguments& arguments) {
  verb.add_option("--format", arguments.format, "How to print them; arrow is an IPC stream")
      ->check(CLI::IsMember(OutputFormats()))
      ->capture_default_str()
      ->excludes("--json");
  verb.add_option("--columns", arguments.columns, "Only these columns; M[KEY] is one key of a map")
      ->type_name("A,B")
      ->allow_extra_args(false);
}

void DeclareRead(Verbs& verbs) {
  const auto arguments = std::make_shared<ReadArguments>();
  CLI::App& verb = verbs.AddOnTable(
      "read", "Print a table's rows",
      {"--columns id,price --format csv", "--where \"price > 10 and city in ('Oslo', 'Bern')\"",
       "--time '2026-01-02 18:00'"},
      [arguments](const Table& table) { return Read(table, *arguments); });
  AddOutputFlags(verb, *arguments);
  verb.add_flag("--spreadsheet", arguments->for_spreadsheet,
                "CSV in which a spreadsheet takes no text for a formula");
  AddSelection(verb, *arguments, "Only the rows that pass, as in SQL");
  AddNumber(verb, "--limit", arguments->limit, "At most this many rows");
  verb.callback([&verbs, arguments] {
    if (verbs.common().json) arguments->format = "jsonl";
    if (arguments->for_spreadsheet && arguments->format != "csv")
      throw CLI::RequiresError("--spreadsheet", "--format csv");
  });
}

void DeclareFiles(Verbs& verbs) {
  const auto arguments = std::make_shared<ReadArguments>();
  const auto list_files = [&verbs, arguments](const Table& table) -> Status {
    ARROW_ASSIGN_OR_RAISE(const ReadBuilder builder, Select(table, *arguments));
    return PrintFiles(table, builder, verbs.common().json);
  };
  AddSelection(verbs.AddOnTable("files", "List the data files of a snapshot",
                                {R"(--where "day = '2026-01-02'")"}, list_files),
               *arguments, "Only those that may hold rows that pass");
}

void DeclareChanges(Verbs& verbs) {
  const auto arguments = std::make_shared<ChangesArguments>();
  CLI::App& verb =
      verbs.AddOnTable("changes", "Print the rows that snapshots have added, updated and deleted",
                       {"--since 7", "--since-tag monday --until-tag tuesday --net",
                        "--consumer mirror --follow --json"},
                       [arguments](const Table& table) { return PrintChanges(table, *arguments); });
  ReadArguments& read = arguments->read;
  AddOutputFlags(verb, read);
  verb.add_option("--where", read.where, "Only of the rows that pass, as in SQL")
      ->type_name("CONDITION");
  AddPointFlags(verb, arguments->since, {"--since", "--since-tag", "--since-time"}, "After");
  AddPointFlags(verb, read.point, {"--until", "--until-tag", "--until-time"}, "Up to");
  verb.add_option("--consumer", arguments->consumer_id,
                  "Keep the progress in the table under this id, and go on from there")
      ->type_name("ID");
  verb.add_flag("--compare", arguments->compares,
                "Give the old rows of a keyed table, also without a changelog");
  verb.add_flag("--follow", arguments->follows, "Wait for more snapshots, until an interrupt");
  verb.add_option("--poll-seconds", arguments->poll_seconds, "How often to look for them")
      ->type_name("S")
      ->check(CLI::Range(0.001, 1e9))
      ->capture_default_str()
      ->needs("--follow");
  verb.add_flag("--net", arguments->is_net, "Compare the two ends, and skip what lies between")
      ->excludes("--consumer", "--follow");
  verb.callback([&verbs, arguments] {
    std::string& format = arguments->read.format;
    if (verbs.common().json) format = "jsonl";
    if (arguments->follows && format != "table" && format != "jsonl")
      throw CLI::RequiresError("--follow", "--format table or jsonl");
  });
}

void DeclareConsumer(Verbs& verbs) {
  const auto action = std::make_shared<Action>();
  const auto next_id = std::make_shared<std::optional<int64_t>>();
  const auto run = [&verbs, action, next_id](const Table& table) {
    const bool as_json = verbs.common().json;
    if (action->word == "list") return PrintConsumers(table, as_json);
    if (action->word == "delete") return DeleteConsumer(table, action->names[0], as_json);
    if (!*next_id) return UsageError("reset needs --next-snapshot");
    return ResetConsumer(table, action->names[0], **next_id, as_json);
  };
  CLI::App& verb = verbs.AddOnTable("consumer", "List, move and delete the readers of its changes",
                                    {"", "reset mirror --next-snapshot 8", "delete mirror"}, run);
  AddNumber(verb, "--next-snapshot", *next_id, "The first snapshot whose changes it is to get");
  AddActions(verb, *action, {{"list"}, {"reset", 1, {"--next-snapshot"}}, {"delete", 1}});
}

}  // namespace

void DeclareReading(Verbs& verbs) {
  DeclareRead(verbs);
  DeclareChanges(verbs);
  DeclareConsumer(verbs);
  DeclareFiles(verbs);
}

}  // namespace headrace::cli
