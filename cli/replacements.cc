#include "cli/replacements.h"

#include <fmt/format.h>

#include "cli/cell_text.h"
#include "cli/safe_text.h"

namespace headrace::cli {

std::string ReplacementsText(std::string_view verb,
                             const std::vector<ReplacedPartition>& replaced) {
  if (replaced.empty()) return fmt::format("{} no rows\n", verb);
  std::string text;
  for (const auto& [before, new_row_count] : replaced) {
    text += fmt::format(
        "{} {} of {} with {}\n", verb,
        before.row_count ? Count(*before.row_count, "row") : Count(before.record_count, "record"),
        before.name.empty() ? "the table" : Printable(before.name), Count(new_row_count, "row"));
  }
  return text;
}

Json ReplacementsJson(const std::vector<ReplacedPartition>& replaced) {
  Json partitions = Json::array();
  for (const auto& [before, new_row_count] : replaced) {
    partitions.push_back({{"name", before.name},
                          {"row_count", OrNull(before.row_count)},
                          {"record_count", before.record_count},
                          {"new_row_count", new_row_count}});
  }
  return partitions;
}

}  // namespace headrace::cli
