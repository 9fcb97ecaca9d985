// What an overwrite replaces, for people and for scripts.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <headrace/partition.h>

#include "cli/json.h"

namespace headrace::cli {

/// A line for each partition, which starts with `verb`.
std::string ReplacementsText(std::string_view verb, const std::vector<ReplacedPartition>& replaced);

Json ReplacementsJson(const std::vector<ReplacedPartition>& replaced);

}  // namespace headrace::cli
