// Text that users or the library gave, made fit for a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace headrace::cli {

/// Spells out controls and bytes that are not UTF-8, so that the text stays on one line and cannot
/// drive a terminal.
std::string Printable(std::string_view text);

/// The same for a message of the library. It also spells each setting that the message names, such
/// as `add_columns` with its backticks, as the command's flag.
std::string PrintableMessage(std::string_view message);

/// A JSON string that is as safe to print. Bytes that are not UTF-8 become U+FFFD.
std::string JsonString(std::string_view text);

/// The same value as `json`, which has no space between its tokens, and as safe to print.
std::string PrintableJson(std::string_view json);

/// About how many columns of a terminal printable UTF-8 takes.
size_t WidthOf(std::string_view text);

}  // namespace headrace::cli
