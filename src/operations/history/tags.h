// An expiry deletes a snapshot or a tag, then looks at what the remaining ones need, and only then
// deletes files. So whoever copies a snapshot does the reverse: stores the copy, and then looks
// whether its source is still there. Of two that race, at least one sees the other.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/history.h"
#include "metadata/table_context.h"

namespace headrace {

/// A snapshot, and what keeps its files: the tag of that name, or else the history itself.
struct HeldSnapshot {
  /// From the history or, if it has expired there, from a tag. Fails with kSnapshotNotFound.
  static Result<HeldSnapshot> Find(const TableContext& table, int64_t id);
  static Result<HeldSnapshot> OfTag(const TableContext& table, std::string_view name);

  /// Fails with kSnapshotNotFound unless the files have been kept until now.
  Status CheckIsStillHeld(const TableContext& table) const;

  StoredSnapshot snapshot;
  std::optional<std::string> tag_name = {};
};

/// What to do if the name of a new tag is taken.
enum class IfTagExists : uint8_t { kFail, kReplace };

/// Without `retained_millis`, the tag has the table's default lifetime.
Status WriteTag(const TableContext& table, std::string_view name, const HeldSnapshot& source,
                std::optional<int64_t> retained_millis, IfTagExists if_exists);

/// As MetadataStore::DeleteTag, but another process may have deleted the tag already.
Status DeleteTagIfThere(MetadataStore& store, std::string_view name);

/// The Table methods of the same names state the contracts.
Status CreateTag(const TableContext& table, std::string_view name, const TagOptions& options);
Status ReplaceTag(const TableContext& table, std::string_view name, const TagOptions& options);
Status RenameTag(const TableContext& table, std::string_view name, std::string_view new_name);
Result<Tag> GetTag(const TableContext& table, std::string_view name);
Result<std::vector<Tag>> DescribeTags(const TableContext& table);

}  // namespace headrace
