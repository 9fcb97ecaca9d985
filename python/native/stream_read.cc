#include <headrace/stream.h>
#include <headrace/stream_read.h>
#include <headrace/table.h>
#include <headrace/transaction.h>

#include "native/arrow_bridge.h"
#include "native/errors.h"
#include "native/guarded.h"
#include "native/read.h"

namespace headrace::python {
namespace {

void BindStreamBuilder(nb::module_& module) {
  using Builder = StreamReadBuilder;
  using Point = const std::optional<BoundPoint>&;
  // Each "with" makes a copy, as those of a ReadBuilder do.
  nb::class_<Builder>(module, "StreamReadBuilder")
      .def_static("of", [](const Table& table) { return table.NewStreamReadBuilder(); })
      .def("with_projection",
           [](Builder self, std::vector<std::string> columns) {
             return Builder(self.WithProjection(std::move(columns)));
           })
      .def("with_filter",
           [](Builder self, Predicate filter) {
             return Builder(self.WithFilter(std::move(filter)));
           })
      .def("with_consumer_id",
           [](Builder self, std::string id, bool ignores_progress) {
             return Builder(self.WithConsumerId(std::move(id), ignores_progress));
           })
      .def("with_start_after",
           [](Builder self, Point point) { return Builder(self.WithStartAfter(PointOf(point))); })
      .def("with_end",
           [](Builder self, Point point) { return Builder(self.WithEnd(PointOf(point))); })
      .def("with_comparison", [](Builder self) { return Builder(self.WithComparison()); })
      .def("new_read_builder", &Builder::NewReadBuilder)
      .def("open", [](const Builder& self) { return Unlocked([&] { return self.Open(); }); });
}

void BindConsumers(nb::module_& module) {
  using Id = const std::string&;
  nb::class_<Consumers>(module, "Consumers")
      .def(nb::init<const Table&>())
      .def("list", [](const Consumers& self) { return Unlocked([&] { return self.List(); }); })
      .def("next_snapshot_of",
           [](const Consumers& self, Id id) {
             return Unlocked([&] { return self.NextSnapshotOf(id); });
           })
      .def("reset",
           [](const Consumers& self, Id id, int64_t next_snapshot_id) {
             Unlocked([&] { return self.Reset(id, next_snapshot_id); });
           })
      .def("delete_idle",
           [](const Consumers& self, int64_t since_millis) {
             Unlocked([&] { return self.DeleteIdle(since_millis); });
           })
      .def("delete",
           [](const Consumers& self, Id id) { return Unlocked([&] { return self.Delete(id); }); });
}

void TakeNextInto(ChangeStream& stream, nb::list taken) {
  Unlocked([&] { return stream.Next(); },
           [&](const Result<std::optional<Changes>>& next) {
             if (const std::optional<Changes>& changes = *next) taken.append(*changes);
           });
}

TableWrite& TargetOf(TableWrite& writer) { return writer; }
TableWrite& TargetOf(Transaction& transaction) { return transaction.writer(); }

template <typename Target>
void WriteChangesTo(Guarded<Target>& target, nb::handle source, bool has_whole_deletes) {
  const auto changes = ImportStream(source);
  target.Use(
      [&](Target& object) { return WriteChanges(*changes, TargetOf(object), has_whole_deletes); });
}

}  // namespace

void BindStreamRead(nb::module_& module) {
  BindStreamBuilder(module);
  BindConsumers(module);
  nb::class_<Changes>(module, "Changes")
      .def_ro("snapshot", &Changes::snapshot)
      .def_ro("has_all_rows", &Changes::has_all_rows)
      .def_ro("has_whole_deletes", &Changes::has_whole_deletes)
      .def_prop_ro("splits", [](const Changes& self) { return self.splits; });
  nb::class_<ChangeStream>(module, "ChangeStream")
      .def("take_next_into", TakeNextInto)
      .def("acknowledge", [](ChangeStream& self) { Unlocked([&] { return self.Acknowledge(); }); })
      // These wait for a thread that is taking the next changes, which may need the GIL.
      .def_prop_ro("next_snapshot_id", &ChangeStream::next_snapshot_id,
                   nb::call_guard<nb::gil_scoped_release>())
      .def_prop_ro("has_ended", &ChangeStream::has_ended, nb::call_guard<nb::gil_scoped_release>());
  module.def("write_changes", WriteChangesTo<BatchTableWrite>);
  module.def("write_changes", WriteChangesTo<StreamTableWrite>);
  module.def("write_changes", WriteChangesTo<Transaction>);
}

}  // namespace headrace::python
