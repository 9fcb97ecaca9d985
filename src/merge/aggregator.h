#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "columns/row_limits.h"
#include "headrace/error.h"
#include "headrace/schema.h"
#include "headrace/value.h"
#include "merge/aggregates/combiner.h"
#include "options/merge_options.h"

namespace headrace {

/// The value of one column while a key's records are folded: null, that of a row, or a new one.
struct HeldValue {
  static constexpr int64_t kNone = -1;

  static HeldValue At(const arrow::ArrayData& column, int64_t row);
  bool is_null() const { return row == kNone && made.is_null(); }

  int64_t row = kNone;
  Value made = {};
  /// Whether the column has had a value. Only the functions that keep a first value look at this.
  bool has_begun = false;
};

/// One of Java's aggregate functions, set up for one column.
class Aggregator {
 public:
  /// Refuses a function that is unknown, or is not for the column's type.
  static Result<Aggregator> Make(const DataField& field, const AggregateOptions& options);

  /// Which of the values that a column is given make its result.
  enum class Reach : uint8_t {
    kLast,
    kLastNonNull,
    kFirst,
    kFirstNonNull,
    kAllInAnyOrder,
    kAllInOrder
  };

  const std::string& name() const { return name_; }
  Reach reach() const;
  bool keeps_first() const { return reach() == Reach::kFirst || reach() == Reach::kFirstNonNull; }
  bool combines_values() const {
    return reach() == Reach::kAllInAnyOrder || reach() == Reach::kAllInOrder;
  }
  bool takes_retractions() const;
  bool ignores_retractions() const { return ignores_retractions_; }

  /// Whether a retraction does what some added value would, whatever is held.
  bool retracts_by_adding() const { return function_ == Function::kSum; }

  /// Whether each step rounds to the column's scale, so that 0.05 * 0.05 * 100 depends on its
  /// order.
  bool rounds_to_scale() const {
    return function_ == Function::kProduct && field_.type.kind() == TypeKind::kDecimal &&
           field_.type.scale() > 0;
  }

  /// A value that leaves no trace once others are added to it. Null if there is none.
  Value Neutral() const;

  /// Makes a writer refuse the values of the column on which a merge would fail.
  void AddChecksTo(RowLimits& limits) const;

  /// Whether adding the value of that row takes something from older records, as a retraction does.
  bool Removes(const arrow::ArrayData& column, int64_t row) const;
  /// Whether that is so for any value.
  bool may_remove() const { return function_ == Function::kMergeMapWithKeyTime; }

  /// Whether a `count-limit` applies to nested keys. Among some records of a key it would drop the
  /// updates of nested rows that older records have.
  bool limits_keys() const { return without_limit_ != nullptr; }
  /// Whether those rows of the column may have more nested keys than that limit.
  bool MayExceedLimit(const arrow::ArrayData& column, std::span<const uint32_t> rows) const;

  /// Whether the function only notes its steps, so that Finish must follow.
  bool notes_steps() const { return combiner_ != nullptr; }

  /// Applies the value of one row to what is held, or else notes that in `steps`.
  Status Apply(FoldStep step, const arrow::ArrayData& column, HeldValue& held,
               std::vector<FoldStep>& steps) const {
    // Inline, since most steps are of this kind and take only a few instructions.
    if (step.kind == FoldStep::Kind::kAdd && !combiner_) return Add(held, column, step.row);
    return ApplyOther(step, column, held, steps);
  }
  /// Applies the steps that were noted, of which there is at least one.
  Status Finish(std::span<const FoldStep> steps, const arrow::ArrayData& column, HeldValue& held,
                bool lifts_key_limit) const;

 private:
  enum class Function : uint8_t {
    kLast,
    kLastNonNull,
    kFirst,
    kFirstNonNull,
    kSum,
    kProduct,
    kMin,
    kMax,
    kAnd,
    kOr,
    // These have a Combiner.
    kListAgg,
    kCollect,
    kMergeMap,
    kMergeMapWithKeyTime,
    kNestedUpdate,
    kNestedPartialUpdate,
    kBitmap32,
    kBitmap64,
    kHllSketch,
    kThetaSketch
  };

  Aggregator(std::string name, Function function, DataField field);

  bool FitsType() const;
  Result<CombinerPtr> MakeCombiner(const AggregateOptions& options) const;
  Status Add(HeldValue& held, const arrow::ArrayData& column, int64_t row) const;
  Status ApplyOther(FoldStep step, const arrow::ArrayData& column, HeldValue& held,
                    std::vector<FoldStep>& steps) const;
  void Note(FoldStep step, const arrow::ArrayData& column, HeldValue& held,
            std::vector<FoldStep>& steps) const;
  Status Retract(HeldValue& held, const arrow::ArrayData& column, int64_t row) const;
  Status Fold(HeldValue& held, HeldValue next, const arrow::ArrayData& column) const;
  Result<Value> Combine(Value first, Value second) const;
  Value Take(HeldValue& held, const arrow::ArrayData& column) const;
  Status Keep(Result<Value> value, HeldValue& held) const;

  std::string name_;
  Function function_;
  DataField field_;
  bool ignores_retractions_ = false;
  CombinerPtr combiner_;
  Combiner::Traits traits_;  // Of the combiner, if there is one.
  CombinerPtr without_limit_;
  int64_t key_limit_ = AggregateOptions::kNoCountLimit;
};

}  // namespace headrace
