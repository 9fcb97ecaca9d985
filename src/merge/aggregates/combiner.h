// The aggregate functions whose result grows with their input: text, arrays, maps, bitmaps and
// sketches.
//
// Making a new result for each record would take quadratic time for a key with many records. So a
// fold only notes the steps of such a column, and its Combiner then takes them all in one call.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include <arrow/type_fwd.h>

#include "columns/array_values.h"
#include "headrace/error.h"
#include "headrace/types.h"
#include "headrace/value.h"

namespace headrace {

/// What one record does to a column.
struct FoldStep {
  enum class Kind : uint8_t {
    kAdd,
    /// The record is late in its sequence group. Its value takes the place of what is held, as it
    /// is, and what was held is added to that. Only a step of this kind can have a null value.
    kAddBefore,
    kRetract
  };

  uint32_t row;
  Kind kind;
};

/// The steps of one key, the oldest first, and the column that has their values.
struct FoldSteps {
  Value ValueOf(FoldStep step) const { return ValueAt(*column, step.row, *type); }

  std::span<const FoldStep> all;
  const arrow::ArrayData* column;
  const DataType* type;
};

/// One such function, set up for one column. Any thread may call, and several at once.
class Combiner {
 public:
  /// How a function differs from the others.
  struct Traits {
    /// Whether a value that is added to a null is tidied, as of its repeats. If not, it becomes
    /// what is held without a step, so Combine never starts from a null.
    bool tidies_first_value = false;
    /// Whether a late record is added like any other, so that no step is a kAddBefore.
    bool adds_late_values_last = false;
    bool depends_on_order = true;
    bool takes_retractions = false;
    /// Whether CheckValues can fail.
    bool refuses_values = false;
  };

  virtual ~Combiner() = default;

  virtual Traits traits() const = 0;

  /// What `held` becomes. There is at least one step. If `held` is null, the first is a kAdd.
  virtual Result<Value> Combine(Value held, const FoldSteps& steps) const = 0;

  /// A value that leaves no trace once others are added to it. Null if there is none.
  virtual Value Neutral() const = 0;

  /// Refuses those values of a column on which Combine would fail.
  virtual Status CheckValues(const arrow::ArrayData& /*column*/, Runs /*runs*/) const {
    return Status::OK();
  }

  /// Whether that value, which is not null, takes something away from the values before it.
  virtual bool Removes(const arrow::ArrayData& /*column*/, int64_t /*row*/) const { return false; }
};

using CombinerPtr = std::shared_ptr<const Combiner>;

}  // namespace headrace
