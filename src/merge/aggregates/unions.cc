#include "merge/aggregates/unions.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/array/data.h>

#include "base/error.h"
#include "encoding/bitmap.h"
#include "encoding/bitmap64.h"
#include "merge/aggregates/sketches.h"

namespace headrace {
namespace {

using ByteViews = std::span<const std::string_view>;

// A function of serialized sets, in which no order matters.
class SetUnion : public Combiner {
 public:
  Traits traits() const final {
    return {.adds_late_values_last = true, .depends_on_order = false, .refuses_values = true};
  }

  Status CheckValues(const arrow::ArrayData& column, Runs runs) const final {
    const Items values = ItemsOf(column, ValidRuns(column, runs).span());
    return Check(std::get<PodVector<std::string_view>>(values).span());
  }

  Result<Value> Combine(Value held, const FoldSteps& steps) const final {
    PodVector<Run> cells;
    for (const FoldStep step : steps.all) cells.Push({step.row, int64_t{step.row} + 1});
    auto sets = std::get<PodVector<std::string_view>>(ItemsOf(*steps.column, cells.span()));
    sets.Push(std::get<Bytes>(held).data);
    ARROW_ASSIGN_OR_RAISE(std::string united, Unite(sets.span()));
    return Bytes{std::move(united)};
  }

 private:
  virtual Status Check(ByteViews sets) const = 0;
  virtual Result<std::string> Unite(ByteViews sets) const = 0;
};

template <typename Set>
class BitmapUnion final : public SetUnion {
 public:
  explicit BitmapUnion(std::string_view format) : format_(format) {}

  Value Neutral() const override { return Bytes{Set().Serialize()}; }

 private:
  Status NoBitmap() const {
    return Error(ErrorKind::kInvalidData, "the bytes are not {}", format_);
  }

  // A merge passes over what follows a bitmap, as Java's does. In new values that is refused, since
  // bytes of another format can start as an empty bitmap does.
  Status Check(ByteViews sets) const override {
    for (std::string_view bytes : sets) {
      if (!Set::TakeFrom(bytes) || !bytes.empty()) return NoBitmap();
    }
    return Status::OK();
  }

  Result<std::string> Unite(ByteViews sets) const override {
    ARROW_ASSIGN_OR_RAISE(Set united, UniteHalves(sets));
    return united.Serialize();
  }

  // A union can take time in proportion to the larger bitmap, so those of like size are united.
  Result<Set> UniteHalves(ByteViews sets) const {
    if (sets.size() == 1) {
      std::string_view bytes = sets[0];
      std::optional<Set> set = Set::TakeFrom(bytes);
      if (!set) return NoBitmap();
      return std::move(*set);
    }
    ARROW_ASSIGN_OR_RAISE(Set united, UniteHalves(sets.first(sets.size() / 2)));
    ARROW_ASSIGN_OR_RAISE(Set other, UniteHalves(sets.subspan(sets.size() / 2)));
    united.AddAll(std::move(other));
    return united;
  }

  std::string_view format_;
};

class SketchUnion final : public SetUnion {
 public:
  explicit SketchUnion(SketchKind kind) : kind_(kind) {}

  // Only the plugin could make an empty sketch, and that of HLL has a precision, which is a trace.
  Value Neutral() const override { return {}; }

 private:
  Status Check(ByteViews sets) const override { return CheckSketches(kind_, sets); }
  Result<std::string> Unite(ByteViews sets) const override { return UniteSketches(kind_, sets); }

  SketchKind kind_;
};

}  // namespace

CombinerPtr MakeBitmap32Union() {
  return std::make_shared<BitmapUnion<Bitmap>>("a 32-bit Roaring bitmap in the portable format");
}

CombinerPtr MakeBitmap64Union() {
  return std::make_shared<BitmapUnion<Bitmap64>>(
      "a 64-bit Roaring bitmap in the format of Java's Roaring64Bitmap");
}

CombinerPtr MakeSketchUnion(SketchKind kind) { return std::make_shared<SketchUnion>(kind); }

}  // namespace headrace
