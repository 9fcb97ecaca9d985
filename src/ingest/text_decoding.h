#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "ingest/byte_source.h"

namespace headrace {

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

inline std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.starts_with(kUtf8Mark) ? text.substr(kUtf8Mark.size()) : text;
}

/// The text of `source` in UTF-8, without a byte order mark. `encoding` is a name that iconv
/// knows. Without one, the text is UTF-16 or UTF-32 if it starts so, and otherwise its first bytes
/// beyond ASCII tell UTF-8 from Windows-1252. UTF-8 passes unchecked, so that errors can name rows.
Result<std::unique_ptr<ByteSource>> DecodeText(std::unique_ptr<Lookahead> source,
                                               const std::optional<std::string>& encoding,
                                               std::function<void(const std::string&)> warn);

}  // namespace headrace
