#include "commit/conflicts/overwrite_check.h"

#include <algorithm>
#include <cassert>
#include <set>
#include <string>

#include "base/error.h"
#include "commit/conflicts/later_snapshots.h"
#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

// It follows the history by itself, since the snapshot that was shown is no writer's base.
class OverwriteCheck final : public RequirementCheck {
 public:
  OverwriteCheck(const TableContext& table, const SnapshotFile& shown,
                 const PartitionTest& replaces)
      : table_(&table),
        shown_(&shown),
        replaces_(&replaces),
        later_(table, {SnapshotRef::Of(shown)}) {}

  Status CheckLatest(LatestState& latest) override {
    const auto check = [&](const SnapshotFile& snapshot, const std::vector<ManifestEntry>& delta) {
      const bool changes_rows =
          !snapshot.is_compaction() &&
          std::ranges::any_of(delta, *replaces_, &ManifestEntry::partition_row);
      return changes_rows ? Conflict(snapshot.id) : Status::OK();
    };
    ARROW_ASSIGN_OR_RAISE(const auto gap, later_.CatchUpTo(latest.snapshot(), check));
    has_gap_ |= gap.has_value();
    if (!has_gap_) return Status::OK();

    ARROW_ASSIGN_OR_RAISE(const auto shown_files, ReadLiveEntries(*table_, *shown_));
    ARROW_ASSIGN_OR_RAISE(const auto* live_files, latest.LiveFiles());
    return ReplacedAmong(shown_files) == ReplacedAmong(*live_files)
               ? Status::OK()
               : Conflict(latest.snapshot().id);
  }

 private:
  Status Conflict(int64_t snapshot_id) const {
    return Error(ErrorKind::kCommitConflict,
                 "the handle shows snapshot {} of {}, but snapshot {} has other rows where this "
                 "overwrite would replace them; to replace those too, use a handle without "
                 "'scan.snapshot-id', 'scan.tag-name' or the like",
                 shown_->id, table_->path, snapshot_id);
  }

  std::set<std::string> ReplacedAmong(const std::vector<ManifestEntry>& entries) const {
    std::set<std::string> names;
    for (const ManifestEntry& entry : entries) {
      if ((*replaces_)(entry.partition_row)) names.insert(entry.file.file_name);
    }
    return names;
  }

  const TableContext* table_;
  const SnapshotFile* shown_;
  const PartitionTest* replaces_;
  LaterSnapshots later_;
  bool has_gap_ = false;
};

}  // namespace

CheckPtr MakeOverwriteCheck(const TableContext& table, const TableChange& change) {
  const auto required = change.RequirementsOfKind<ReplacedRowsAreAsShown>();
  if (required.empty()) return nullptr;
  assert(required.size() == 1 && change.replaces);
  return std::make_unique<OverwriteCheck>(table, *required[0]->shown, change.replaces);
}

}  // namespace headrace
