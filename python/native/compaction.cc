#include <headrace/table.h>

#include "native/bindings.h"
#include "native/errors.h"

namespace headrace::python {

void BindCompaction(nb::module_& module) {
  module.def("compact", [](const Table& table, const std::vector<std::string>& order_by) {
    const CompactionSummary summary =
        Unlocked([&] { return table.Compact({.order_by = order_by}, CheckSignals); });
    return nb::make_tuple(summary.snapshot_id, summary.removed_file_count,
                          summary.added_file_count);
  });
}

}  // namespace headrace::python
