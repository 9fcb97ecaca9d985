#include "read/incremental.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "metadata/manifest_reader.h"
#include "read/change_plan.h"
#include "read/versions.h"
#include "schema/schema_comparison.h"

namespace headrace {
namespace {

// As in Java, two names are tags only if both are.
Result<IncrementalRange> WithNamesResolved(const TableContext& table, IncrementalRange range) {
  const auto* start = std::get_if<VersionName>(&range.start);
  const auto* end = std::get_if<VersionName>(&range.end);
  if (start == nullptr || end == nullptr) return range;
  ARROW_ASSIGN_OR_RAISE(const std::vector<std::string> tags, table.store->TagNames());
  if (std::ranges::count(tags, start->text) > 0 && std::ranges::count(tags, end->text) > 0) {
    return IncrementalRange{start->text, end->text,
                            range.compares_tags ? IncrementalRange::Mode::kDiff : range.mode};
  }
  const auto start_id = ParseNumber<int64_t>(start->text);
  const auto end_id = ParseNumber<int64_t>(end->text);
  if (start_id && end_id) return IncrementalRange{*start_id, *end_id, range.mode};
  return Error(ErrorKind::kTagNotFound, "{} and {} are neither two tags of {} nor two snapshot ids",
               Quote(start->text), Quote(end->text), table.path);
}

Status CheckTimesRise(const TableContext& table, const IncrementalRange& range) {
  ARROW_ASSIGN_OR_RAISE(const auto start_millis, MillisOfVersion(table, range.start));
  ARROW_ASSIGN_OR_RAISE(const auto end_millis, MillisOfVersion(table, range.end));
  if (!start_millis || !end_millis || *start_millis <= *end_millis) return Status::OK();
  return Error(ErrorKind::kInvalidArgument, "the range of times ends before it starts");
}

int64_t EndOfRowIds(const std::vector<ManifestEntry>& entries) {
  int64_t end = 0;
  for (const ManifestEntry& entry : entries)
    end = std::max(end, entry.file.first_row_id.value_or(0) + entry.file.row_count);
  return end;
}

// The files that some snapshots have stored, in the order of the snapshots.
class StoredFiles {
 public:
  StoredFiles(const TableContext& table, bool reads_changelog)
      : table_(&table), reads_changelog_(reads_changelog) {}

  Status Add(const SnapshotFile& snapshot) {
    if (snapshot.is_overwrite()) {
      Log(LogLevel::kWarning,
          "{}: an incremental read leaves out what snapshot {} has overwritten, deleted or "
          "updated; "
          "'incremental-between-scan-mode' = 'diff' has it",
          table_->path, snapshot.id);
    }
    if (!reads_changelog_ && snapshot.commit_kind != "APPEND") {
      first_new_row_id_.reset();
      return Status::OK();
    }
    if (snapshot.is_overwrite()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(auto entries, reads_changelog_ ? ReadChangelogEntries(*table_, snapshot)
                                                         : ReadDeltaEntries(*table_, snapshot));
    if (std::ranges::count(entries, ManifestEntry::kDelete, &ManifestEntry::kind) > 0)
      return NeedsDiff(snapshot, "removes files");
    if (table_->options.has_data_evolution)
      ARROW_RETURN_NOT_OK(CheckRowsAreWhole(snapshot, entries));
    std::ranges::move(entries, std::back_inserter(entries_));
    return Status::OK();
  }

  std::vector<ManifestEntry> Finish() { return std::move(entries_); }

 private:
  Status NeedsDiff(const SnapshotFile& snapshot, std::string_view reason) const {
    return Error(ErrorKind::kUnsupported,
                 "{}: snapshot {} {}, which an incremental read shows only with "
                 "'incremental-between-scan-mode' = 'diff'",
                 table_->path, snapshot.id, reason);
  }

  // The files of an update have only some columns. Java shows nulls in the others, unless the rows
  // themselves are new within the range.
  Status CheckRowsAreWhole(const SnapshotFile& snapshot, const std::vector<ManifestEntry>& added) {
    if (!first_new_row_id_) {
      ARROW_ASSIGN_OR_RAISE(const auto older, ReadBaseEntries(*table_, snapshot));
      first_new_row_id_ = EndOfRowIds(older);
    }
    const bool has_older_rows = std::ranges::any_of(added, [&](const ManifestEntry& entry) {
      return entry.file.first_row_id && entry.file.first_row_id < first_new_row_id_;
    });
    return has_older_rows ? NeedsDiff(snapshot, "updates columns of older rows") : Status::OK();
  }

  const TableContext* table_;
  bool reads_changelog_;
  std::vector<ManifestEntry> entries_;
  // The rows from this id on were appended in the range, and have not been compacted since.
  std::optional<int64_t> first_new_row_id_;
};

// As for a read of that snapshot, level 0 does not count where its options hide it.
Result<TableFiles> FilesShownAt(const TableView& view,
                                const std::optional<SnapshotFile>& snapshot) {
  if (!snapshot) return TableFiles();
  const TableContext& table = *view.table;
  ARROW_RETURN_NOT_OK(CheckMergesAlike(view, snapshot->schema_id));
  ARROW_ASSIGN_OR_RAISE(const TableSchema schema, table.store->ReadSchema(snapshot->schema_id));
  const bool hides_level_zero =
      table.has_primary_key() &&
      TableOptions::Parse(schema, table.overrides).Hides(/*bucket=*/0, /*level=*/0);
  return TableFiles::Of(table, snapshot, hides_level_zero ? 1 : 0);
}

// Both ends are read under the handle's schema, which would hide that such a column has changed.
Status CheckNoneIsReplacedSince(const TableContext& table, const SnapshotFile& start,
                                const std::vector<DataField>& fields) {
  ARROW_ASSIGN_OR_RAISE(const TableSchema earlier, table.store->ReadSchema(start.schema_id));
  const std::optional<std::string> replaced = ReplacedColumn(earlier.fields, fields);
  if (!replaced) return Status::OK();
  return Error(ErrorKind::kInvalidState,
               "{}: column {} was replaced by another since snapshot {}, and cannot be compared",
               table.path, Quote(*replaced), start.id);
}

Result<Splits> PlanCompared(const TableView& view, const std::optional<Filter>& filter,
                            const std::optional<SnapshotFile>& start,
                            const std::optional<SnapshotFile>& end, RowKindSet kinds) {
  ARROW_ASSIGN_OR_RAISE(TableFiles before, FilesShownAt(view, start));
  ARROW_ASSIGN_OR_RAISE(TableFiles after, FilesShownAt(view, end));
  return PlanDifference(view, filter, std::move(before), std::move(after), kinds);
}

Result<Splits> PlanStored(const TableView& view, const std::optional<Filter>& filter,
                          int64_t start_id, int64_t end_id, IncrementalRange::Mode mode) {
  using enum IncrementalRange::Mode;
  const TableContext& table = *view.table;
  const bool has_changelog = table.options.changelog_producer != ChangelogProducer::kNone;
  StoredFiles files(table, mode == kChangelog || (mode == kAuto && has_changelog));
  for (int64_t id = start_id + 1; id <= end_id; ++id) {
    ARROW_ASSIGN_OR_RAISE(const SnapshotFile snapshot, table.store->ReadSnapshot(id));
    ARROW_RETURN_NOT_OK(files.Add(snapshot));
  }
  return table.has_primary_key() ? PlanRecords(view, filter, files.Finish())
                                 : PlanDifference(view, filter, {}, {files.Finish()});
}

}  // namespace

Result<PlannedSplits> PlanIncremental(const TableView& view, const std::optional<Filter>& filter,
                                      const std::vector<DataField>& needed_fields,
                                      const IncrementalRange& given, RowKindSet kinds) {
  const TableContext& table = *view.table;
  ARROW_ASSIGN_OR_RAISE(const auto fallback, view.Fallback());
  if (fallback) {
    return Error(ErrorKind::kUnsupported,
                 "option 'scan.fallback-branch' is not supported in a read of changes");
  }
  ARROW_ASSIGN_OR_RAISE(const IncrementalRange range, WithNamesResolved(table, given));
  ARROW_RETURN_NOT_OK(CheckTimesRise(table, range));
  ARROW_ASSIGN_OR_RAISE(const auto end, SnapshotOrNoneAt(table, range.end));
  const int64_t end_id = SnapshotRef::Of(end).id;
  const bool compares = range.mode == IncrementalRange::Mode::kDiff;

  // Stored changes are in the snapshots after the start, so that one may have expired.
  std::optional<SnapshotFile> start;
  int64_t start_id = std::max<int64_t>(end_id - 1, 0);
  if (const auto* id = std::get_if<int64_t>(&range.start); id != nullptr && *id >= 0 && !compares) {
    start_id = *id;
  } else if (!std::holds_alternative<std::monostate>(range.start)) {
    ARROW_ASSIGN_OR_RAISE(start, SnapshotOrNoneAt(table, range.start));
    start_id = SnapshotRef::Of(start).id;
  }
  if (start_id > end_id) {
    return Error(ErrorKind::kInvalidArgument,
                 "the range starts at snapshot {}, after its end at {}", start_id, end_id);
  }
  if (start) {
    ARROW_RETURN_NOT_OK(compares ? CheckNoneIsReplacedSince(table, *start, needed_fields)
                                 : CheckHistoryGoesOnFrom(table, *start));
  }
  ARROW_ASSIGN_OR_RAISE(Splits splits,
                        compares ? PlanCompared(view, filter, start, end, kinds)
                                 : PlanStored(view, filter, start_id, end_id, range.mode));
  return PlannedSplits{end_id, std::move(splits)};
}

}  // namespace headrace
