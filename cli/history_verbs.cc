// The flags of the verbs for tags, branches and rollbacks.
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/history.h"
#include "cli/verbs.h"

namespace headrace::cli {
namespace {

void DeclareTag(Verbs& verbs) {
  const auto action = std::make_shared<Action>();
  const auto options = std::make_shared<TagOptions>();
  const auto run = [&verbs, action, options](const Table& table) {
    const bool as_json = verbs.common().json;
    const auto& [word, names] = *action;
    if (word == "list") return PrintTags(table, as_json);
    if (word == "rename") return RenameTag(table, names[0], names[1], as_json);
    if (word == "delete") return DeleteTag(table, names[0], as_json);
    return SetTag(table, names[0], *options, word == "replace", as_json);
  };
  CLI::App& verb =
      verbs.AddOnTable("tag", "List, create, move and delete the names of snapshots",
                       {"", "create monday --time-retained '30 d'", "delete monday"}, run);
  AddNumber(verb, "--snapshot", options->snapshot_id, "Tag that snapshot, rather than the latest");
  verb.add_option("--time-retained", options->time_retained,
                  "After this long, `maintain` deletes the tag")
      ->type_name("TIME");
  const std::vector<std::string> flags = {"--snapshot", "--time-retained"};
  AddActions(verb, *action,
             {{"list"}, {"create", 1, flags}, {"replace", 1, flags}, {"rename", 2}, {"delete", 1}});
}

void DeclareBranch(Verbs& verbs) {
  const auto action = std::make_shared<Action>();
  const auto tag = std::make_shared<std::optional<std::string>>();
  const auto forward = std::make_shared<FastForwardOptions>();
  const auto run = [&verbs, action, tag, forward](const Table& table) {
    const bool as_json = verbs.common().json;
    const auto& [word, names] = *action;
    if (word == "list") return PrintBranches(table, as_json);
    if (word == "create") return CreateBranch(table, names[0], *tag, as_json);
    if (word == "rename") return RenameBranch(table, names[0], names[1], as_json);
    if (word == "drop") return DropBranch(table, names[0], as_json);
    return FastForward(table, names[0], *forward, as_json);
  };
  CLI::App& verb =
      verbs.AddOnTable("branch", "List, create, publish and drop its branches",
                       {"", "create audit --tag monday", "fast-forward audit", "drop audit"}, run);
  verb.add_option("--tag", *tag, "Start with the rows of that tag, rather than with none")
      ->type_name("NAME");
  verb.add_flag("--discard-changes", forward->discard_changes,
                "Give up what the table has got since the branch was made");
  AddActions(verb, *action,
             {{"list"},
              {"create", 1, {"--tag"}},
              {"fast-forward", 1, {"--discard-changes"}},
              {"rename", 2},
              {"drop", 1}});
}

void DeclareRollback(Verbs& verbs) {
  const auto point = std::make_shared<PointFlags>();
  const auto options = std::make_shared<RollbackOptions>();
  CLI::App& verb = verbs.AddOnTable(
      "rollback", "Make an earlier snapshot the latest, and discard the later ones",
      {"--snapshot 7 --dry-run", "--time '2026-01-02 18:00'"},
      [&verbs, point, options](const Table& table) {
        return RollBack(table, *point, *options, verbs.common().json);
      });
  AddPointFlags(verb, *point, {"--snapshot", "--tag", "--time"}, "To");
  AddNumber(verb, "--from-snapshot", options->from_snapshot_id,
            "Fail rather than discard a snapshot that came after this one");
  verb.add_flag("--dry-run", options->dry_run, "Tell what would go, and change nothing");
  verb.callback([point] {
    if (!point->snapshot_id && !point->tag && !point->time)
      throw CLI::RequiredError("--snapshot, --tag or --time");
  });
}

}  // namespace

void DeclareHistory(Verbs& verbs) {
  DeclareTag(verbs);
  DeclareBranch(verbs);
  DeclareRollback(verbs);
}

}  // namespace headrace::cli
