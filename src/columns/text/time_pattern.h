#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "columns/text/time_text.h"
#include "headrace/error.h"

namespace headrace {

/// A user's spelling of a date, a time of day or both, in the directives of strptime.
///
/// Abseil parses by it, but is lax. It fills in what a pattern lacks, moves a 60th second to the
/// next minute, drops digits, passes over the weekday, and takes "2026111" for "%Y%m%d". So a
/// pattern must be complete, and text fits only if printing its value gives the text back.
class TimePattern {
 public:
  /// Fails with kInvalidArgument, and says what is wrong with the pattern.
  static Result<TimePattern> Compile(std::string_view pattern);

  /// Nothing unless all of `text` fits. Without a date in the pattern, the day is 1970-01-01.
  std::optional<Moment> Parse(std::string_view text) const;

  bool has_date() const { return Has("d"); }
  /// Whether it takes what looks like ISO 8601 for another date, as "%Y-%d-%m" does.
  bool contradicts_iso() const { return letters_.find("Ydm") != std::string::npos; }

 private:
  // A directive, or else one byte that stands for itself.
  struct Part {
    char letter = 0;
    char literal = 0;
    bool may_be_short = false;  // No other number touches it, so 05 may be written as 5.
  };

  Status AddParts(std::string_view pattern);
  Status CheckIsComplete() const;
  std::optional<int32_t> FindLiteralOffset() const;
  bool Has(std::string_view letters) const {
    return letters_.find_first_of(letters) != std::string::npos;
  }
  bool IsSpellingOf(std::string_view text, std::string_view printed) const;

  std::vector<Part> parts_;
  std::string letters_;
  std::optional<int32_t> literal_offset_seconds_;  // As in "%FT%TZ".
  std::string parse_format_;
  std::string print_format_;  // Prints the value of each directive, with a '|' after it.
};

}  // namespace headrace
