// Every option that Headrace knows: what it does with the option, and how a value is spelt.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "headrace/error.h"
#include "headrace/options.h"

namespace headrace {

enum class Support : uint8_t {
  kHonoured,
  kCallerOnly,  ///< Honoured when a caller gives it. A stored schema never has it.
  kLayout,      ///< Honoured, and decides where rows are stored, so no handle may override it.
  kKeyed,       ///< As kLayout in a table with a primary key, and as kNoWriting in any other.
  kHarmless,    ///< Meant for other jobs: it changes nothing that a writer must do.
  kNoWriting,   ///< Any value but the default refuses writers.
  kNoReading,   ///< Any value but the default refuses readers.
  kNoAccess,    ///< Any value but the default refuses both.
};

/// The values that Java can parse for an option.
struct Syntax {
  enum class Kind : uint8_t { kText, kInt, kLong, kReal, kSize, kDuration, kChoice };

  Kind kind;
  /// The allowed words in lower case, separated by spaces. A value may be in any case.
  std::string_view choices = {};
};

/// Short names for the rows of the option table.
namespace syntax {

constexpr Syntax OneOf(std::string_view choices) { return {Syntax::Kind::kChoice, choices}; }

inline constexpr Syntax kText = {Syntax::Kind::kText};
inline constexpr Syntax kInt = {Syntax::Kind::kInt};
inline constexpr Syntax kLong = {Syntax::Kind::kLong};
inline constexpr Syntax kReal = {Syntax::Kind::kReal};
inline constexpr Syntax kSize = {Syntax::Kind::kSize};
inline constexpr Syntax kDuration = {Syntax::Kind::kDuration};
inline constexpr Syntax kFlag = OneOf("true false");

}  // namespace syntax

struct OptionSpec {
  std::string_view key;  ///< A `*` stands for a part that varies in Java too, such as a column.
  Support support;
  Syntax syntax;
  /// Java's default. Empty if there is none, and for kHarmless.
  std::string_view default_value = {};
  std::string_view note = {};
};

/// docs/options.md is generated from this.
std::span<const OptionSpec> KnownOptions();

/// The entry with exactly that key, or else the one whose pattern matches, or else null.
const OptionSpec* FindOption(std::string_view key);

bool IsCallerOnlyOption(std::string_view key);

/// Removes the options that only a caller may give from `options`, and returns them.
Options TakeCallerOnlyOptions(Options& options);

/// For a key that is unknown, the known one that it is a slip of the pen away from, if any.
std::optional<std::string> OptionMeantBy(std::string_view key);

/// Refuses a key of `given` for which OptionMeantBy finds one, unless `stored` has it already.
Status CheckSpelling(const Options& stored, const Options& given);

/// `key`, or its older name if only that is set.
std::string_view KeyInUse(const Options& options, std::string_view key);

/// The value that holds for `key`: its own, that of an older name, or the default. A choice is in
/// lower case, so that two settings which mean the same compare equal.
std::string SettingOf(const Options& options, std::string_view key);

}  // namespace headrace
