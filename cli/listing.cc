#include "cli/listing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <headrace/value.h>

#include "cli/cell_text.h"
#include "cli/output.h"
#include "cli/safe_text.h"

namespace headrace::cli {

void Listing::Add(const Json& object, Grid::Cells cells) {
  if (as_json_) {
    text_ += JsonLine(object);
    return;
  }
  for (std::string& cell : cells) cell = Printable(cell);
  grid_.Add(std::move(cells), text_);
}

Status Listing::Print() {
  if (!as_json_) grid_.Finish(text_);
  return cli::Print(std::exchange(text_, {}));
}

std::string Digits(int64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string NamesLine(std::string_view deed, std::string_view noun,
                      const std::vector<std::string>& names) {
  if (names.empty()) return "";
  return fmt::format("{} {}: {}\n", deed, Count(std::ssize(names), noun),
                     Printable(fmt::to_string(fmt::join(names, ", "))));
}

std::string TimeText(int64_t millis) { return Value(Timestamp{millis, 0, true}).ToString(); }

}  // namespace headrace::cli
