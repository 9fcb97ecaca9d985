// Changes are applied in runs of events. All new rows of a run are written in their order, and then
// the keys are deleted whose last change is a delete. In a table where the last record of a key is
// its row, that equals applying each change in turn, and takes two calls of the writer.
#pragma once

#include <span>

#include "columns/conform.h"
#include "ingest/changes/change_event.h"
#include "ingest/changes/schema_drift.h"
#include "ingest/infer/notation.h"
#include "metadata/table_context.h"

namespace headrace {

/// Refuses a table that would not be equal to its source after the changes.
Status CheckCanMirror(const TableContext& table);

/// Either batch is null if it would have no rows.
struct ChangeBatch {
  BatchPtr rows;
  BatchPtr deleted_keys;
};

struct ChangeReading {
  const EventFormat* format;
  const Notation* notation;
  /// A null is passed over if the table lacks its column, which a later value will add.
  bool awaits_columns;
  /// If it is null, rows are not checked against the columns of older ones.
  MirrorContent* content = nullptr;
};

/// Takes sound events that are no truncations. kInvalidData says that one of them does not fit the
/// table, and a CapacityError that they are too much for one batch.
Result<ChangeBatch> MakeChangeBatch(std::span<const ChangeEvent> events, const TableContext& table,
                                    const ChangeReading& reading);

}  // namespace headrace
