// The tags that a table's options make and delete.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "metadata/table_context.h"

namespace headrace {

/// Whether `tag.automatic-creation` gives that name to tags.
bool IsAutomaticTag(const AutoTagOptions& options, std::string_view name);

/// Tags each period that has ended with the first snapshot after its end. Returns the new names.
Result<std::vector<std::string>> TagPeriods(const TableContext& table, bool dry_run);

/// With `tag.automatic-creation=batch`, points the tag of the batch at the latest snapshot.
Status TagBatch(const TableContext& table);

/// The tags whose lifetime is over, and the oldest automatic ones beyond their maximum count.
/// `planned_count` more automatic tags are taken to exist.
Result<std::map<std::string, TagFile>> ExpiredTags(const TableContext& table, size_t planned_count);

}  // namespace headrace
