#include "cli/listing.h"

#include <fmt/format.h>
#include <headrace/value.h>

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

std::string TimeText(int64_t millis) { return Value(Timestamp{millis, 0, true}).ToString(); }

}  // namespace headrace::cli
