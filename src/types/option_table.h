#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace headrace {

enum class Support : uint8_t {
  kHonoured,
  kLayout,     ///< Honoured, and decides where rows are stored, so no handle may override it.
  kKeyed,      ///< The same in a table with a primary key. In any other, as kNoWriting.
  kHarmless,   ///< Meant for other jobs: it changes nothing that a writer must do.
  kNoWriting,  ///< Any value but the default refuses writers.
  kNoReading,  ///< Any value but the default refuses readers.
  kNoAccess,   ///< Any value but the default refuses both.
};

struct OptionSpec {
  std::string_view key;  ///< One `*` stands for any text.
  Support support;
  std::string_view default_value = {};  ///< Java's; empty if it has none.
  std::string_view note = {};
};

/// Every option that Headrace knows. docs/options.md is generated from this.
std::span<const OptionSpec> KnownOptions();

/// The first entry that matches, or null.
const OptionSpec* FindOption(std::string_view key);

}  // namespace headrace
