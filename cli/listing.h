#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <headrace/error.h>

#include "cli/grid.h"
#include "cli/json.h"

namespace headrace::cli {

/// What a verb lists: a grid for people, or an object on each line for scripts.
class Listing {
 public:
  Listing(bool as_json, Grid::Cells names, std::vector<bool> is_number)
      : as_json_(as_json), grid_(std::move(names), std::move(is_number)) {}

  /// One item in both forms. The cells may have any text.
  void Add(const Json& object, Grid::Cells cells);
  Status Print();

 private:
  bool as_json_;
  Grid grid_;
  std::string text_;
};

/// "1,200".
std::string Digits(int64_t number);
/// A line such as "Deleted 2 tags: a, b", or nothing if there are no names.
std::string NamesLine(std::string_view deed, std::string_view noun,
                      const std::vector<std::string>& names);
/// An instant in ISO 8601, in UTC.
std::string TimeText(int64_t millis);

}  // namespace headrace::cli
