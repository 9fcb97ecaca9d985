// Which options a stored schema may get, and how they may differ from one schema to the next.
#pragma once

#include <string_view>

#include "headrace/error.h"
#include "headrace/schema.h"

namespace headrace {

/// Refuses the options that a new table cannot have: secrets, misspelt keys, and a snapshot to
/// show.
Status CheckOptionsOfNewTable(const Options& options);

/// Adds the options under which a new table's files mean the same to every reader.
void AddOptionsOfNewTable(Options& options);

/// Refuses a change of an option that stays as it is even in a table without snapshots.
Status CheckIdentityIsKept(const Options& before, const Options& after);
/// Refuses to store the options of an incremental read.
Status CheckReadsStayWhole(const Options& before, const Options& after);

/// For a table that has rows: refuses to take back an option that may be set but never unset.
Status CheckOneWayOptionsAreKept(const Options& before, const Options& after);

/// The error for an option that cannot change because of the rows that the table has.
Status FixedByRows(const Options& before, std::string_view key);

/// Whether the two shift ORC's zoned timestamps differently, by `orc.timestamp-ltz.legacy.type`.
bool OrcTimestampsDiffer(const Options& one, const Options& other);

/// Whether `after` would read the zoned timestamps in ORC files of `before` through another zone.
bool ChangesOrcTimeZone(const Schema& before, const Options& after);

/// Gives `options` the `ignore-delete` of `other`.
void TakeIgnoreDeleteFrom(const Options& other, Options& options);

/// Fails unless the options allow a nullable column to become NOT NULL.
Status CheckMayForbidNulls(const Options& options);

/// For a table that has rows: fails unless either options allow a switch of
/// `deletion-vectors.enabled`.
Status CheckMaySwitchVectors(const Options& before, const Options& after);

/// Whether the two put rows in the same places: they have the same keys, and each could override
/// the options of the other.
bool IsLaidOutAlike(const Schema& one, const Schema& other);

}  // namespace headrace
