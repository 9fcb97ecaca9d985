#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <headrace/table.h>

#include "cli/common.h"
#include "cli/read.h"

namespace headrace::cli {

/// The verbs of the command, as they are declared.
class Verbs {
 public:
  explicit Verbs(CLI::App& app) : app_(&app) {}

  const Common& common() const { return common_; }

  /// `examples` are what follows the verb and its table.
  CLI::App& Add(const std::string& name, const std::string& help,
                const std::vector<std::string>& examples, std::function<Status()> run);

  /// As Add, for a verb that needs the table to exist.
  CLI::App& AddOnTable(const std::string& name, const std::string& help,
                       const std::vector<std::string>& examples,
                       std::function<Status(const Table&)> run);

  /// As Add, for a verb that takes a warehouse in place of a table.
  CLI::App& AddOnWarehouse(const std::string& name, const std::string& help,
                           const std::vector<std::string>& examples, std::function<Status()> run);

  /// Runs the verb that was parsed. Returns nothing if none was.
  std::optional<Status> Run() const;

 private:
  CLI::App& AddVerb(const std::string& name, const std::string& help,
                    const std::string& example_place, const std::vector<std::string>& examples,
                    std::function<Status()> run);

  CLI::App* app_;
  Common common_;
  std::vector<std::pair<const CLI::App*, std::function<Status()>>> runs_;
};

/// Declares an option for whole numbers.
template <typename Number>
CLI::Option* AddNumber(CLI::App& verb, const std::string& flag, Number& number,
                       const std::string& help) {
  // CLI11 would take a leading zero for octal.
  const auto in_decimal = [](std::string text) {
    while (text.size() > 1 && text.front() == '0') text.erase(0, 1);
    return text;
  };
  return verb.add_option(flag, number, help)->type_name("N")->transform(in_decimal);
}

/// Declares an option that may be repeated, and takes one value each time.
CLI::Option* AddRepeated(CLI::App& verb, const std::string& flag, std::vector<std::string>& values,
                         const std::string& name, const std::string& help);
CLI::Option* AddPairs(CLI::App& verb, const std::string& flag, Options& pairs,
                      const std::string& name, const std::string& help);

/// Declares `flags` for a snapshot id, a tag and a time, of which one may be given.
void AddPointFlags(CLI::App& verb, PointFlags& point, const std::array<std::string, 3>& flags,
                   const std::string& help);

/// What a verb such as `tag` is to do, and to which names.
struct Action {
  std::string word = "list";
  std::vector<std::string> names;
};

struct ActionSpec {
  std::string word;
  size_t name_count = 0;
  std::vector<std::string> flags = {};  ///< Those that only some of the verb's actions take.
};

/// Declares the arguments ACTION and NAME, and checks them and the flags against `specs`.
void AddActions(CLI::App& verb, Action& action, const std::vector<ActionSpec>& specs);

/// `write`, `create` and `delete`.
void DeclareWriting(Verbs& verbs);
/// `read`, `files`, `changes` and `consumer`.
void DeclareReading(Verbs& verbs);
/// `tables`, `info`, `snapshots` and `partitions`.
void DeclareDescribing(Verbs& verbs);
void DeclareAlter(Verbs& verbs);
/// `tag`, `branch` and `rollback`.
void DeclareHistory(Verbs& verbs);
/// `maintain`, `compact`, `expire`, `clean` and `verify`, which says whether the table `is_sound`.
void DeclareMaintenance(Verbs& verbs, bool& is_sound);

}  // namespace headrace::cli
