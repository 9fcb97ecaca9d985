#include <headrace/read.h>

#include "native/arrow_bridge.h"
#include "native/errors.h"
#include "native/values.h"

namespace headrace::python {

void BindRead(nb::module_& module) {
  nb::class_<Split>(module, "Split")
      .def_prop_ro("partition", [](const Split& self) { return ToPython(self.partition()); })
      .def_prop_ro("bucket", &Split::bucket)
      .def_prop_ro("row_count", &Split::row_count)
      .def_prop_ro("file_size", &Split::file_size_bytes)
      .def_prop_ro("file_paths", &Split::file_paths);

  // Each "with" makes a copy, so that a scan or read is not changed by later calls.
  nb::class_<ReadBuilder>(module, "ReadBuilder")
      .def("with_projection",
           [](ReadBuilder self, std::vector<std::string> columns) {
             return ReadBuilder(self.WithProjection(std::move(columns)));
           })
      .def("with_snapshot",
           [](ReadBuilder self, int64_t id) { return ReadBuilder(self.WithSnapshot(id)); })
      .def("with_limit",
           [](ReadBuilder self, int64_t limit) { return ReadBuilder(self.WithLimit(limit)); })
      .def("plan", [](const ReadBuilder& self) { return Unlocked([&] { return self.Plan(); }); })
      .def("read", [](const ReadBuilder& self, const std::vector<Split>& splits) {
        return ExportedStream{Unlocked([&] { return self.Read(splits); })};
      });
}

}  // namespace headrace::python
