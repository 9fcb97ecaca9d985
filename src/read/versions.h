// Finding the snapshot that an id, a tag, a time or a watermark stands for.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "metadata/table_context.h"

namespace headrace {

/// Nothing only for the latest version of a table that has no snapshot.
Result<std::optional<SnapshotFile>> SnapshotAt(const TableContext& table,
                                               const TableVersion& version);

/// As SnapshotAt, for an end of a range of changes. Nothing also stands for the table before its
/// first snapshot: the id 0, or a time before snapshot 1.
Result<std::optional<SnapshotFile>> SnapshotOrNoneAt(const TableContext& table,
                                                     const TableVersion& version);

/// The snapshot of that id, or nothing if there is none or it has expired.
Result<std::optional<SnapshotFile>> FindSnapshot(const TableContext& table, int64_t id);

/// Refuses a snapshot, as a tag may have one, from which the table's later snapshots do not go on.
Status CheckHistoryGoesOnFrom(const TableContext& table, const SnapshotFile& snapshot);

/// The tag, snapshot id or watermark that `name` stands for.
Result<TableVersion> VersionNamed(const TableContext& table, const VersionName& name);

/// Among the snapshots that have not expired, the two on either side of a time.
struct TimeSplit {
  std::optional<SnapshotFile> until;  ///< The last that was committed at or before the time.
  std::optional<SnapshotFile> after;
};
Result<TimeSplit> SnapshotsAround(const TableContext& table, int64_t time_millis);

/// ParseTime states the contract.
Result<Timestamp> TimeOfText(std::string_view text);

/// The instant of `time`. As in Java, a wall clock is in the zone of the process, unless the
/// table's `headrace.time-zone` names another.
Result<int64_t> MillisOf(const TableContext& table, const Timestamp& time);

/// The instant that `version` gives, or nothing if it is no time.
Result<std::optional<int64_t>> MillisOfVersion(const TableContext& table,
                                               const TableVersion& version);

}  // namespace headrace
