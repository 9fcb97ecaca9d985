#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "columns/default_values.h"
#include "columns/key_normalizer.h"
#include "columns/row_builder.h"
#include "write/routing_writer.h"
#include "write/row_kinds.h"
#include "write/write_request.h"

namespace headrace {

/// Refuses a column that the request's write type, if it has one, leaves out.
Status CheckInWriteType(const WriteRequest& request, const std::string& column);

/// Gathers the rows that a user writes one at a time. Each passes the checks of a batch as it
/// comes, so that a bad row is refused alone.
class SingleRows {
 public:
  /// The reference arguments must outlive all calls.
  SingleRows(const TableContext& table, RoutingWriter& files, const DefaultValues& defaults,
             const RowKinds& kinds, const KeyNormalizer& keys, const WriteRequest& request);

  /// Turns a user's row into a List of canonical values for the columns of a RoutedBatch. Returns
  /// false if the table ignores rows of that kind.
  Result<bool> Check(Value& row, RowKind kind);

  /// Adds the row that has just passed Check. After a failure, rows are lost.
  Status Add(const Value& row);

  bool empty() const { return builder_.row_count() == 0; }
  /// Whether the rows must be taken now: they fill a batch, or the last has a blob that cannot
  /// wait.
  bool is_due() const { return is_due_; }
  /// How many rows were added since the writer opened. Messages number rows by it.
  int64_t total_count() const { return total_count_; }

  /// Returns the rows that have gathered, and starts afresh.
  Result<RoutedBatch> Take();

 private:
  Status FitToWriteType(Value& row) const;
  Status CheckValues(Value& row);
  Status CheckRoute(const List& values);

  RoutingWriter* files_;
  const DefaultValues* defaults_;
  const RowKinds* kinds_;
  const KeyNormalizer* keys_;
  const WriteRequest* request_;
  DataType row_type_;
  bool has_blobs_;
  bool is_partitioned_;
  std::vector<RowLimits> limits_;        // For each column.
  std::vector<size_t> watched_columns_;  // Those whose limits look at the values.
  int64_t lowest_max_row_bytes_;

  RowBuilder builder_;
  int64_t checked_bytes_ = 0;  // The size of the row that was checked last.
  int64_t gathered_bytes_ = 0;
  int64_t total_count_ = 0;
  bool is_due_ = false;
};

}  // namespace headrace
