#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <arrow/type_fwd.h>

#include "headrace/error.h"
#include "headrace/predicate.h"
#include "headrace/types.h"
#include "headrace/value.h"

namespace headrace {

class Table;
struct BucketFiles;
struct ReadSpec;
struct TableContext;

struct SplitFile {
  std::string path;
  int64_t size_bytes = 0;
  int64_t row_count = 0;
  int32_t level = 0;
  int64_t schema_id = 0;
};

/// One state of a table: the snapshot of an id, that of a tag, or the one that was the latest at a
/// time. A time without a zone is in that of the process, or in the table's `headrace.time-zone`.
using ReadPoint = std::variant<int64_t, std::string, Timestamp>;

/// The instant of a time such as "2026-01-02", "2026-01-02 03:04:05.678" or "2026-01-02T03:04Z", or
/// of a number of milliseconds since 1970. The zone is as in ReadPoint, unless the text has one.
Result<Timestamp> ParseTime(const Table& table, std::string_view text);

/// What a read does with the kinds of its rows. Only a read of changes has others than `+I`.
enum class RowKindMode : uint8_t {
  kShow,               ///< A first column `_row_kind` has "+I", "-U", "+U" or "-D".
  kSkipRetractions,    ///< Rows of the kinds `-U` and `-D` are left out.
  kRefuseRetractions,  ///< The read fails when it meets such a row.
};

/// Live files of one bucket of one partition, or files that tell how the bucket has changed. Splits
/// of changes must be read in the order of their plan.
class Split {
 public:
  /// A value for each partition key.
  const List& partition() const;
  int32_t bucket() const;
  /// This counts the records of a keyed table before they are merged, and includes rows that
  /// deletion vectors mark. In a split of changes it counts the rows that are looked at.
  int64_t row_count() const;
  int64_t size_bytes() const;
  std::vector<SplitFile> files() const;

  /// The smallest splits that can be read apart. Read one after another, they give the rows of this
  /// one.
  std::vector<Split> Divide() const;

  /// The split as bytes, for a reader of the same table in another process with the same release.
  std::string Serialize() const;
  static Result<Split> Deserialize(const Table& table, std::string_view bytes);

 private:
  friend class ChangeStream;
  friend class ReadBuilder;
  explicit Split(std::shared_ptr<const BucketFiles> files);

  std::shared_ptr<const BucketFiles> files_;
};

struct ReadPlan {
  /// For changes, the snapshot at which they end. Absent if there is none.
  std::optional<int64_t> snapshot_id;
  std::vector<Split> splits;
};

/// Chooses what to read: by default, every column of the latest snapshot.
class ReadBuilder {
 public:
  /// Reads only these columns, in this order. A table with row tracking also has `_ROW_ID`.
  /// `m['key']` gives a column `m_key` with that key's values in the map `m`.
  ReadBuilder& WithProjection(std::vector<std::string> columns);
  /// Reads that snapshot, under the schema that it was committed with.
  ReadBuilder& WithSnapshot(int64_t snapshot_id);
  /// Reads the snapshot of that tag, as WithSnapshot would. Each of these four calls replaces the
  /// others, and whatever the table's `scan.*` and `incremental-*` options choose.
  ReadBuilder& WithTag(std::string name);
  /// Reads the snapshot that was the latest at that time. The read fails with kSnapshotNotFound if
  /// there was none, or it has expired.
  ReadBuilder& WithTime(const Timestamp& time);
  /// Reads the changes that make the rows at `until`, or else the latest, out of those at `since`,
  /// and shows their kinds. It compares the two states, so the snapshots between may have expired.
  /// The id 0 and a time before the first snapshot stand for the empty table.
  ReadBuilder& WithDifference(ReadPoint since, std::optional<ReadPoint> until = {});

  /// By default retractions are skipped, as in the incremental reads of other engines.
  ReadBuilder& WithRowKinds(RowKindMode mode);

  /// Exactly the rows that pass. Partitions, files, row groups and stripes are skipped where their
  /// statistics allow. The columns need not be in the projection. It replaces an earlier filter.
  ReadBuilder& WithFilter(Predicate predicate);

  /// Reads at most this many rows, counted after the filter.
  ReadBuilder& WithLimit(int64_t row_count);

  /// The columns that a projection or filter may name.
  Result<std::vector<DataField>> Fields() const;

  Result<std::vector<Split>> Plan() const;
  /// The same splits, and the snapshot that they are of.
  Result<ReadPlan> PlanWithSnapshot() const;

  /// A stream that holds open only the files of the rows at hand.
  Result<std::shared_ptr<arrow::RecordBatchReader>> Read() const;
  Result<std::shared_ptr<arrow::RecordBatchReader>> Read(const std::vector<Split>& splits) const;

  /// How many rows of those splits are marked as deleted. It reads their deletion vectors.
  Result<int64_t> CountDeletedRows(const std::vector<Split>& splits) const;

 private:
  friend class Table;
  friend class ChangeStream;
  friend class StreamReadBuilder;
  explicit ReadBuilder(std::shared_ptr<const TableContext> table);

  ReadSpec Spec() const;

  std::shared_ptr<const TableContext> table_;
  std::optional<std::vector<std::string>> columns_;
  std::optional<ReadPoint> point_;
  std::optional<ReadPoint> since_;  // If set, the changes from here to `point_` are read.
  std::optional<RowKindMode> kinds_;
  std::optional<Predicate> filter_;
  std::optional<int64_t> limit_;
};

}  // namespace headrace
