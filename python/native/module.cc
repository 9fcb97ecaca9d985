#include <chrono>

#include <arrow/config.h>
#include <headrace/serial_time.h>
#include <headrace/version.h>

#include "cli/command.h"
#include "native/bindings.h"
#include "native/errors.h"
#include "native/values.h"

NB_MODULE(_native, module) {
  namespace nb = nanobind;
  using namespace headrace::python;

  // Our copy of Arrow has names of its own, but its symbols lose to any that were loaded globally.
  if (arrow::GetBuildInfo().version_major != ARROW_VERSION_MAJOR) {
    throw nb::import_error(
        "another version of Arrow was loaded with RTLD_GLOBAL; import headrace before it");
  }
  // Objects that are alive when the interpreter ends are the user's, and no leak of ours.
  nb::set_leak_warnings(false);

  FindMainThread();

  module.attr("version") = headrace::Version();
  module.def("serial_seconds",
             [] { return std::chrono::duration<double>(headrace::SerialTime()).count(); });
  module.def("run_command", [](const std::vector<nb::bytes>& arguments) {
    std::vector<std::string> copies;
    copies.reserve(arguments.size());
    for (const nb::bytes& argument : arguments) {
      copies.emplace_back(argument.c_str(), argument.size());
    }
    const nb::gil_scoped_release release;  // Plugins need it on other threads.
    return headrace::cli::Run(std::move(copies));
  });
  ImportValueTypes();
  BindArrow(module);
  BindAlter(module);
  BindBlob(module);
  BindPlugins(module);
  BindRead(module);
  BindFilters(module);
  BindStreamRead(module);
  BindLog(module);
  BindMessages(module);
  BindVariant(module);
  BindWrite(module);
  BindLoad(module);
  BindCommit(module);
  BindTable(module);
  BindCompaction(module);
  BindHistory(module);
  BindMaintenance(module);
  BindEdit(module);
}
