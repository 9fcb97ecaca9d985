// Deletes, updates and merges, both as whole snapshots and as commit messages.
#include "headrace/edit.h"

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <arrow/record_batch.h>
#include <nanobind/stl/tuple.h>

#include "headrace/table.h"
#include "headrace/write.h"
#include "native/arrow_bridge.h"
#include "native/bindings.h"
#include "native/errors.h"
#include "native/guarded.h"
#include "native/values.h"

namespace headrace::python {
namespace {

struct Edit {
  RowEdit rows;
};

// For each column, "source", "target" or "literal", and then a name or a value.
using GivenValues = std::map<std::string, std::pair<std::string, nb::object>>;
using Names = std::vector<std::string>;

Assignments ToAssignments(const GivenValues& given) {
  Assignments values;
  for (const auto& [column, value] : given) {
    if (value.first == "source") {
      values[column] = SourceColumn{nb::cast<std::string>(value.second)};
    } else if (value.first == "target") {
      values[column] = TargetColumn{nb::cast<std::string>(value.second)};
    } else {
      values[column] = ToValue(value.second);
    }
  }
  return values;
}

// The function takes an ArrowBatch, and returns an object with `__arrow_c_array__`.
ComputedColumns ToComputed(Names columns, Names read_columns, nb::callable function,
                           int64_t batch_rows) {
  const auto compute = [held = HeldCallable(std::move(function))](
                           const ComputedColumns::Batch& rows) -> Result<ComputedColumns::Batch> {
    const nb::gil_scoped_acquire acquire;
    try {
      return ImportBatch((*held)(ExportedBatch{rows}));
    } catch (nb::python_error& error) {
      return Hold(std::move(error));
    }
  };
  return {std::move(columns), std::move(read_columns), compute, batch_rows};
}

arrow::RecordBatchVector AllBatchesOf(nb::handle source) {
  return Unwrap(ImportStream(source)->ToRecordBatches());
}

// A clause's values, which a delete lacks, its condition and its star.
using GivenClauses =
    std::vector<std::tuple<std::optional<GivenValues>, std::string, MergeRows::Star>>;

Edit MakeMerge(nb::handle source, const std::vector<std::pair<std::string, std::string>>& on,
               const GivenClauses& when_matched, const GivenClauses& when_not_matched,
               MergeRows::RepeatedKeys repeated_keys, bool nulls_match) {
  MergeRows merge = {
      .source = AllBatchesOf(source), .repeated_keys = repeated_keys, .nulls_match = nulls_match};
  for (const auto& [target, name] : on) merge.on.push_back({target, name});
  for (const auto& [values, condition, star] : when_matched)
    merge.when_matched.push_back(
        {values ? std::optional(ToAssignments(*values)) : std::nullopt, condition, star});
  for (const auto& [values, condition, star] : when_not_matched)
    merge.when_not_matched.push_back(
        {ToAssignments(values.value_or(GivenValues())), condition, star});
  return {std::move(merge)};
}

void BindEditKinds(nb::module_& module) {
  nb::enum_<MergeRows::RepeatedKeys>(module, "RepeatedKeys")
      .value("REFUSE", MergeRows::RepeatedKeys::kRefuse)
      .value("REFUSE_IF_MATCHED", MergeRows::RepeatedKeys::kRefuseIfMatched)
      .value("TAKE_LAST", MergeRows::RepeatedKeys::kTakeLast);
  nb::enum_<MergeRows::Star>(module, "Star")
      .value("NONE", MergeRows::Star::kNone)
      .value("SOURCE_COLUMNS", MergeRows::Star::kSourceColumns)
      .value("TABLE_COLUMNS", MergeRows::Star::kTableColumns);
  nb::class_<ComputedColumns>(module, "ComputedColumns").def_static("of", ToComputed);
  nb::class_<Edit>(module, "Edit")
      .def_static(
          "delete",
          [](std::optional<Predicate> where) { return Edit{DeleteRows{std::move(where)}}; },
          nb::arg().none())
      .def_static("delete_row_ids",
                  [](std::vector<int64_t> ids) { return Edit{DeleteRowIds{std::move(ids)}}; })
      .def_static(
          "update",
          [](std::optional<Predicate> where, const GivenValues& values,
             std::optional<ComputedColumns> computed) {
            return Edit{UpdateRows{std::move(where), ToAssignments(values), std::move(computed)}};
          },
          nb::arg().none(), nb::arg(), nb::arg().none())
      .def_static("merge", MakeMerge);
  module.def("parse_condition", [](const Table& table, const std::string& text) {
    const auto fields = Unlocked([&] { return table.NewReadBuilder().Fields(); });
    return Unwrap(Predicate::Parse(text, fields));
  });
}

template <typename Body>
nb::tuple RunEditor(const Table& table, const Body& body) {
  const EditSummary summary =
      Unlocked([&] { return body(table.NewRowEditor().WithInterruptCheck(CheckSignals)); });
  return nb::make_tuple(summary.snapshot_id, summary.deleted_count, summary.updated_count,
                        summary.inserted_count);
}

void BindEditor(nb::module_& module) {
  module.def("apply_edit", [](const Table& table, const Edit& edit, bool is_dry_run) {
    return RunEditor(table, [&](const RowEditor& editor) {
      return is_dry_run ? editor.DryRun(edit.rows) : editor.Apply(edit.rows);
    });
  });
  module.def("fill", [](const Table& table, const Names& columns, nb::handle source,
                        bool is_whole) {
    const auto stream = ImportStream(source);
    const auto batches = is_whole ? Unwrap(stream->ToRecordBatches()) : arrow::RecordBatchVector();
    return RunEditor(table, [&](const RowEditor& editor) {
      return is_whole ? editor.Fill(columns, batches) : editor.Fill(columns, *stream);
    });
  });
}

void BindUpdate(nb::module_& module) {
  nb::class_<Guarded<ShardUpdate>>(module, "ShardUpdate")
      .def(
          "read",
          [](Guarded<ShardUpdate>& self, const std::optional<Names>& columns) {
            return ExportedStream{
                self.Use([&](ShardUpdate& shard) { return shard.Read(columns); })};
          },
          nb::arg().none())
      .def("write",
           [](Guarded<ShardUpdate>& self, nb::handle source) {
             const arrow::RecordBatchVector batches = AllBatchesOf(source);
             self.Use([&](ShardUpdate& shard) { return shard.Write(batches); });
           })
      .def("prepare_commit", [](Guarded<ShardUpdate>& self) {
        return self.Use([](ShardUpdate& shard) { return shard.PrepareCommit(); });
      });

  // "with" makes a copy, so that other users of the update are not changed.
  nb::class_<BatchTableUpdate>(module, "Update")
      .def("with_update_type",
           [](BatchTableUpdate self, Names columns) {
             return BatchTableUpdate(self.WithUpdateType(std::move(columns)));
           })
      .def("prepare",
           [](const BatchTableUpdate& self, const Edit& edit) {
             return Unlocked([&] { return self.Prepare(edit.rows); });
           })
      .def("update_by_row_id",
           [](const BatchTableUpdate& self, nb::handle source, bool is_whole) {
             const auto stream = ImportStream(source);
             if (!is_whole) return Unlocked([&] { return self.UpdateByRowId(*stream); });
             const auto batches = Unwrap(stream->ToRecordBatches());
             return Unlocked([&] { return self.UpdateByRowId(batches); });
           })
      .def("new_shard_update", [](const BatchTableUpdate& self, int32_t shard, int32_t count) {
        return Guard(Unlocked([&] { return self.NewShardUpdate(shard, count); }));
      });
}

}  // namespace

void BindEdit(nb::module_& module) {
  BindEditKinds(module);
  BindEditor(module);
  BindUpdate(module);
}

}  // namespace headrace::python
