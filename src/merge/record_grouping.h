// The engines partial-update and aggregation fold a key's records into a row, and that fold is not
// associative. If a flush or a compaction folded whichever records it happened to have, the row
// would depend on when those ran:
//
//   stored       in the merge           folded into one    and a reader then
//   +I n=100     -D, +I n=1             +I n=1             sums 101
//   +I tags=[a]  -U tags=[a], +U [b]    +I tags=[b]        collects [a, b]
//   (ts=2 later) +I ts=1 x=1, +I ts=3   +I ts=3 x=1        prefers x=1 to the x of ts=2
//   +I p=100.00  +I p=0.05, +I p=0.05   +I p=0.00          multiplies to 0.00, not 0.25
//   +I {k: 1}    +I {}, +I {k: null}    +I {}              keeps k in a merge_map_with_keytime
//
// So records are folded only in groups whose one record acts as they would, and the groups of a key
// are stored in files of their own. Any reader, Java's too, then folds the right row from them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "merge/key_fold.h"
#include "merge/merge_rules.h"

namespace headrace {

/// Finds the groups into which the records of one key may be folded.
class RecordGrouping {
 public:
  /// Rows of the batch, the oldest first.
  using Group = std::span<const uint32_t>;

  /// A late record could come between any two. Where each such place matters, only so many of the
  /// newest groups stay apart, since every one is a sorted run.
  static constexpr size_t kMaxGroupsForLateRecords = 16;

  /// Each group becomes a file, which every reader of the bucket holds open.
  static constexpr size_t kMaxNewGroups = 256;

  /// Both must outlive this. `are_oldest` says that no other record was written before these.
  RecordGrouping(const MergeRules& rules, const arrow::RecordBatch& records, bool are_oldest);

  /// The groups of one key's records, the oldest first, until the next call. Records that can have
  /// no effect are in none. `fold` is of the same records. It is left set up to fold these groups,
  /// with any values.
  Result<std::span<const Group>> Split(Group rows, KeyFold& fold);

  /// Whether the record is a delete that removes the row, if it is new enough.
  bool MayRemoveRow(uint32_t row) const;

 private:
  // Why a group must end with a record.
  enum class End : uint8_t { kNo, kForLateRecords, kAlways };

  // These methods take positions among the kept records.
  bool IsRetractionAt(size_t at) const { return IsRetraction(kinds_[kept_[at]]); }
  bool HasValueAt(int column, size_t at) const;
  bool Changes(int column, size_t at) const;
  void EndGroupAt(size_t at, End reason);
  void Isolate(size_t at);

  bool HasAnyValue(const std::vector<int>& columns, uint32_t row) const;
  Aggregator::Reach ReachOf(int column) const;

  void KeepThoseWithAnEffect(Group rows);
  void FormGroups();
  Status SplitWhereNullsRemain(KeyFold& fold);
  Result<size_t> SizeOfStorableStart(Group group, KeyFold& fold) const;
  bool CanFoldFromNothing() const;
  void IsolateRetractionsOf(int column);
  void IsolateRemovalsOf(int column);
  void SeparateFactorsOf(int column);
  void LeaveRoomForLateRecords(int column);
  void LimitGroupsForLateRecords();
  void LeaveLimitsToReaders();
  void AddGroup(size_t begin, size_t end);

  const MergeRules* rules_;
  const arrow::RecordBatch* records_;
  const RowKind* kinds_;
  bool has_no_older_records_;
  bool aggregates_;
  bool removes_rows_;
  // Whether retractions without an insert can be folded into one record.
  bool folds_retractions_alone_ = true;
  std::vector<int> value_columns_;     // The columns outside the primary key.
  std::vector<int> required_columns_;  // The value columns that are NOT NULL.
  // The value columns whose result depends on where a late record lands.
  std::vector<int> columns_with_order_;
  // The value columns that round to their scale at each step.
  std::vector<int> rounding_columns_;
  std::vector<int> removing_columns_;  // Those in which an added value can remove older ones.
  std::vector<int> limited_columns_;   // Those with a `count-limit` on their nested keys.

  std::vector<uint32_t> kept_;
  std::vector<End> ends_;  // For each kept record, whether a group must end with it.
  std::vector<Group> groups_;
};

}  // namespace headrace
