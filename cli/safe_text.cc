#include "cli/safe_text.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace headrace::cli {
namespace {

constexpr auto kFlagsOfSettings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"`add_columns`", "--add-columns"},
    {"`partition`", "--partition"},
    {"`partition_keys`", "--partition-key"},
    {"`backslash_escapes`", "--backslash-escapes"},
    {"`blob_columns`", "--blob-column"},
    {"`catalog`", "--catalog"},
    {"`column_types`", "--type"},
    {"`commit_user`", "--commit-user"},
    {"`date_order`", "--date-order"},
    {"`decimal`", "--decimal"},
    {"`discard_changes`", "--discard-changes"},
    {"`encoding`", "--encoding"},
    {"`external_paths`", "--external-path"},
    {"`format`", "--format"},
    {"`from_snapshot_id`", "--from-snapshot"},
    {"`header_line`", "--header-line"},
    {"`keep_blank_rows`", "--keep-blank-rows"},
    {"`merged_cells`", "--merged-cells"},
    {"`names`", "--names"},
    {"`null`", "--null"},
    {"`order_by`", "--order-by"},
    {"`primary_keys`", "--primary-key"},
    {"`quote`", "--quote"},
    {"`record_column`", "--record-column"},
    {"`separator`", "--separator"},
    {"`sheet`", "--sheet"},
    {"`source_table`", "--source-table"},
    {"`source_types`", "--source-type"},
    {"`time_format`", "--time-format"},
    {"`time_zone`", "--time-zone"},
    {"`writers_stopped`", "--writers-stopped"},
});

// Controls, and the characters that end a line or reverse its direction.
bool IsControl(int32_t c) {
  return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
         (c >= 0x2066 && c <= 0x2069);
}

// `escape` is given the code point of each control, and the value of each byte that is not UTF-8.
template <typename Escape>
std::string WithControlsEscaped(std::string_view text, const Escape& escape) {
  std::string escaped;
  while (!text.empty()) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    int32_t code_point = 0;
    const auto size = utf8proc_iterate(bytes, std::ssize(text), &code_point);
    if (size > 0 && !IsControl(code_point)) {
      escaped += text.substr(0, size);
    } else {
      escaped += escape(size > 0 ? code_point : bytes[0]);
    }
    text.remove_prefix(size > 0 ? size : 1);
  }
  return escaped;
}

// A message gives users' text in single quotes. A quote that touches a word on that side is an
// apostrophe, which neither opens nor closes such text.
bool IsWordAt(std::string_view text, size_t position) {
  return position < text.size() && std::isalnum(static_cast<uint8_t>(text[position])) != 0;
}

}  // namespace

std::string Printable(std::string_view text) {
  return WithControlsEscaped(text, [](int32_t c) -> std::string {
    if (c == '\n') return "\\n";
    return c > 0xFF ? fmt::format("\\u{:04x}", c) : fmt::format("\\x{:02x}", c);
  });
}

std::string PrintableMessage(std::string_view message) {
  std::string spelled;
  bool is_quoted = false;
  for (size_t i = 0; i < message.size();) {
    if (message[i] == '\'' && !IsWordAt(message, is_quoted ? i + 1 : i - 1)) is_quoted = !is_quoted;
    const auto* setting = std::ranges::find_if(kFlagsOfSettings, [&](const auto& entry) {
      return !is_quoted && message.substr(i).starts_with(entry.first);
    });
    const bool is_setting = setting != kFlagsOfSettings.end();
    spelled += is_setting ? setting->second : message.substr(i, 1);
    i += is_setting ? setting->first.size() : 1;
  }
  return Printable(spelled);
}

std::string JsonString(std::string_view text) {
  return PrintableJson(nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/false,
                                                 nlohmann::json::error_handler_t::replace));
}

std::string PrintableJson(std::string_view json) {
  return WithControlsEscaped(json, [](int32_t c) { return fmt::format("\\u{:04x}", c); });
}

size_t WidthOf(std::string_view text) {
  // fmt knows which characters are wide, and shows it by how much padding it leaves out.
  const size_t ample = (2 * text.size()) + 1;
  return ample - (fmt::formatted_size("{:<{}}", text, ample) - text.size());
}

}  // namespace headrace::cli
