#pragma once

#include <memory>

#include "maintenance/record_replay.h"
#include "operations/edit/edit_context.h"
#include "write/routing_writer.h"

namespace headrace {

/// Writes the rows of an edit that go wherever their partition and bucket are, as a writer's do. It
/// is for the caller's thread alone, and owns its files until its changes are released.
class RowOutput {
 public:
  /// `context` must outlive the output.
  explicit RowOutput(const EditContext& context);

  /// Takes what an editor has routed: rows with the columns of the context's `file_table`, or
  /// records without their sequence numbers.
  Status WriteChanged(BatchPtr rows);

  /// Takes canonical rows of the table. No changed row may follow.
  Status WriteNew(BatchPtr rows);

  Status Finish();

  /// Call it after Finish.
  PendingChanges& changes() { return changes_; }

 private:
  Status Use(const TablePtr& table);
  Status Write(BatchPtr rows);

  const EditContext* context_;
  WriteRequest request_;
  TablePtr table_;  // That of the open writer, if there is one.
  std::unique_ptr<RoutingWriter> writer_;
  PendingChanges changes_;
};

}  // namespace headrace
