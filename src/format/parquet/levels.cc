#include "format/parquet/levels.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_run_reader.h>
#include <arrow/util/bitmap_ops.h>

#include "base/bytes.h"
#include "columns/data_size.h"
#include "columns/packed_array.h"
#include "format/parquet/rle.h"

namespace headrace {
namespace {

// One kind of level in a page: a 4-byte length, then the runs. Levels that can only be 0 are not
// stored.
class LevelEncoder {
 public:
  explicit LevelEncoder(int max_level)
      : is_stored_(max_level > 0),
        runs_(static_cast<int>(std::bit_width(static_cast<unsigned>(max_level))), bytes_) {}
  LevelEncoder(const LevelEncoder&) = delete;
  LevelEncoder& operator=(const LevelEncoder&) = delete;
  ~LevelEncoder() = default;

  void Add(uint8_t level, int64_t count) {
    if (is_stored_ && count > 0) runs_.Add(level, count);
  }
  void AddValidity(const uint8_t* bitmap, int64_t offset, int64_t count, uint8_t level_of_null) {
    runs_.AddBits(bitmap, offset, count, level_of_null);
  }

  void MoveTo(ByteVector& page) {
    if (!is_stored_) return;
    runs_.Flush();
    StoreBytes(page.Extend(sizeof(uint32_t)), static_cast<uint32_t>(bytes_.size()));
    page.Append(bytes_.data(), bytes_.size());
  }

 private:
  bool is_stored_;
  ByteVector bytes_;
  RleEncoder<uint8_t> runs_;
};

bool IsRunEndEncoded(const arrow::ArrayData& array) {
  return array.type->id() == arrow::Type::RUN_END_ENCODED;
}

// Turns positions in a run-end encoded array into those of its runs' values.
void TakeRepeats(const arrow::ArrayData& encoded, Levels& levels) {
  const std::span ends(encoded.child_data[0]->GetValues<int32_t>(1), encoded.child_data[0]->length);
  const PodVector<Run> positions = std::move(levels.values);
  for (const Run run : positions.span()) {
    const int64_t begin = encoded.offset + run.begin;
    const int64_t end = encoded.offset + run.end;
    const Run found = {std::ranges::upper_bound(ends, begin) - ends.begin(),
                       std::ranges::lower_bound(ends, end) - ends.begin() + 1};
    uint32_t* repeats = levels.repeats.Extend(found.size());
    for (int64_t i = 1; i < found.size(); ++i)
      repeats[i] = ends[found.begin + i] - ends[found.begin + i - 1];
    repeats[0] = ends[found.begin] - begin;
    repeats[found.size() - 1] -= ends[found.end - 1] - end;
    levels.values.Push(found);
  }
}

}  // namespace

Levels Levels::OfNulls(const Leaf& leaf, uint8_t definition, int64_t row_count) {
  Levels levels = {.count = row_count};
  const auto put = [&](int max_level, uint8_t level) {
    LevelEncoder encoder(max_level);
    encoder.Add(level, row_count);
    encoder.MoveTo(levels.bytes);
  };
  put(leaf.max_repetition_level, 0);
  put(leaf.max_definition_level, definition);
  return levels;
}

// Walks the path depth first, a run of positions at a time, so that a flat column takes a single
// step.
class LeafView::Flattener {
 public:
  explicit Flattener(const LeafView& view)
      : view_(&view),
        repetitions_(view.leaf_->max_repetition_level),
        definitions_(view.leaf_->max_definition_level) {}

  // Each position in `run` is reached through `definition` optional or repeated nodes, inside
  // `list_depth` lists.
  void Visit(size_t depth, Run run, uint8_t definition, uint8_t list_depth) {
    const Node& node = view_->nodes_[depth];
    const uint8_t valid_definition = definition + (node.nullable ? 1 : 0);
    if (node.validity == nullptr) return VisitValid(depth, run, valid_definition, list_depth);
    if (depth + 1 == view_->nodes_.size()) return VisitLeaf(node, run, definition, list_depth);

    arrow::internal::BitRunReader reader(node.validity, node.array->offset + run.begin, run.size());
    for (int64_t position = run.begin; position < run.end;) {
      const arrow::internal::BitRun bits = reader.NextRun();
      if (bits.set) {
        const Run valid = node.is_packed() ? NextPacked(node, position, bits.length)
                                           : Run{position, position + bits.length};
        VisitValid(depth, valid, valid_definition, list_depth);
      } else {
        Emit(bits.length, definition, list_depth);
      }
      position += bits.length;
    }
  }

  Levels Finish() {
    repetitions_.MoveTo(levels_.bytes);
    definitions_.MoveTo(levels_.bytes);
    const arrow::ArrayData& leaf = *view_->nodes_.back().values;
    if (IsRunEndEncoded(leaf)) TakeRepeats(leaf, levels_);
    return std::move(levels_);
  }

 private:
  // `run` is of positions in the node's values.
  void VisitValid(size_t depth, Run run, uint8_t definition, uint8_t list_depth) {
    const Node& node = view_->nodes_[depth];
    if (depth + 1 == view_->nodes_.size()) {
      Emit(run.size(), definition, list_depth);
      AddValues(run);
    } else if (!node.is_list()) {
      Visit(depth + 1, {node.ChildPosition(run.begin), node.ChildPosition(run.end)}, definition,
            list_depth);
    } else {
      for (int64_t position = run.begin; position < run.end; ++position) {
        const Run elements = {node.ChildPosition(position), node.ChildPosition(position + 1)};
        if (elements.begin == elements.end) {
          Emit(1, definition, list_depth);
        } else {
          Visit(depth + 1, elements, definition + 1, list_depth + 1);
          next_repetition_ = list_depth;
        }
      }
    }
  }

  // The definition levels of a leaf with nulls are its bitmap.
  void VisitLeaf(const Node& node, Run run, uint8_t definition, uint8_t list_depth) {
    const int64_t offset = node.array->offset + run.begin;
    definitions_.AddValidity(node.validity, offset, run.size(), definition);
    AddRepetitions(run.size(), list_depth);
    if (node.is_packed()) {
      const int64_t count = arrow::internal::CountSetBits(node.validity, offset, run.size());
      if (count > 0) AddValues(NextPacked(node, run.begin, count));
      return;
    }
    arrow::internal::VisitSetBitRunsVoid(
        node.validity, offset, run.size(), [&](int64_t first, int64_t count) {
          AddValues({run.begin + first, run.begin + first + count});
        });
  }

  // Positions only rise, so each bit of a packed node is counted once.
  Run NextPacked(const Node& node, int64_t position, int64_t value_count) {
    packed_value_ +=
        arrow::internal::CountSetBits(node.validity, packed_position_, position - packed_position_);
    packed_position_ = position;
    return {packed_value_, packed_value_ + value_count};
  }

  void Emit(int64_t count, uint8_t definition, uint8_t list_depth) {
    definitions_.Add(definition, count);
    AddRepetitions(count, list_depth);
  }

  void AddRepetitions(int64_t count, uint8_t list_depth) {
    repetitions_.Add(std::exchange(next_repetition_, list_depth), 1);
    repetitions_.Add(list_depth, count - 1);
    levels_.count += count;
  }

  void AddValues(Run run) {
    levels_.value_count += run.size();
    PodVector<Run>& runs = levels_.values;
    if (!runs.empty() && runs[runs.size() - 1].end == run.begin) {
      runs[runs.size() - 1].end = run.end;
    } else {
      runs.Push(run);
    }
  }

  const LeafView* view_;
  LevelEncoder repetitions_;
  LevelEncoder definitions_;
  Levels levels_;
  uint8_t next_repetition_ = 0;  // The depth of the innermost list that is not yet over.
  // A position in the packed node, and how many values come before it.
  int64_t packed_position_ = 0;
  int64_t packed_value_ = 0;
};

int64_t LeafView::Node::ChildPosition(int64_t position) const {
  if (list_offsets != nullptr) return list_offsets[position];
  return (values->offset + position) * std::max<int64_t>(list_size, 1);
}

LeafView::LeafView(const arrow::RecordBatch& batch, const Leaf& leaf) : leaf_(&leaf) {
  const arrow::ArrayDataVector* siblings = &batch.column_data();
  for (const PathStep& step : leaf.path) {
    const arrow::ArrayData& array = *(*siblings)[step.child];
    const arrow::ArrayData& values = IsPacked(array) ? *array.child_data[0] : array;
    const arrow::Type::type id = values.type->id();
    const auto* fixed = dynamic_cast<const arrow::FixedSizeListType*>(values.type.get());
    nodes_.push_back({
        .array = &array,
        .values = &values,
        .nullable = step.nullable,
        .validity = step.nullable && array.GetNullCount() > 0 ? array.buffers[0]->data() : nullptr,
        .list_offsets = id == arrow::Type::LIST || id == arrow::Type::MAP
                            ? values.GetValues<int32_t>(1)
                            : nullptr,
        .list_size = fixed == nullptr ? 0 : fixed->list_size(),
    });
    siblings = &values.child_data;
  }
}

const arrow::ArrayData& LeafView::values() const {
  const arrow::ArrayData& leaf = *nodes_.back().values;
  return IsRunEndEncoded(leaf) ? *leaf.child_data[1] : leaf;
}

int64_t LeafView::BytesOf(Run rows) const {
  int64_t level_count = 0;
  for (const Node& node : nodes_) {
    // A packed node's levels take about a bit for each row.
    if (node.is_packed()) level_count += rows.size() / 8;
    if (node.is_list()) level_count += rows.size();
    if (node.is_packed())
      rows = {PackedValuesBefore(*node.array, rows.begin),
              PackedValuesBefore(*node.array, rows.end)};
    if (&node == &nodes_.back() || rows.size() == 0) break;
    rows = {node.ChildPosition(rows.begin), node.ChildPosition(rows.end)};
  }
  return level_count + DataBytes(*nodes_.back().values, rows.begin, rows.end);
}

std::optional<uint8_t> LeafView::LevelOfNulls() const {
  uint8_t level = 0;
  for (const Node& node : nodes_) {
    if (node.validity != nullptr)
      return node.array->GetNullCount() == node.array->length ? std::optional(level) : std::nullopt;
    if (node.is_list()) break;
    level += node.nullable ? 1 : 0;
  }
  return std::nullopt;
}

Levels LeafView::Flatten(Run rows) const {
  Flattener flattener(*this);
  flattener.Visit(0, rows, 0, 0);
  return flattener.Finish();
}

}  // namespace headrace
