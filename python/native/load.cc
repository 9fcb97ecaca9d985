#include <headrace/load.h>

#include "native/arrow_bridge.h"
#include "native/commit.h"
#include "native/errors.h"

namespace headrace::python {
namespace {

template <typename... Arguments>
Status Call(const nb::handle& function, const Arguments&... arguments) {
  const nb::gil_scoped_acquire acquire;
  try {
    function(arguments...);
    return Status::OK();
  } catch (nb::python_error& error) {
    return Hold(std::move(error));
  }
}

// Runs `load(options)` without the GIL. A warning that Python raises stops it before it commits.
template <typename Load>
CommitSummary WithCallbacks(LoadOptions options, const nb::callable& warn,
                            const nb::object& progress, const Load& load) {
  Status raised;
  options.on_warning = [&](const std::string& warning) {
    if (raised.ok()) raised = Call(warn, warning);
  };
  options.interrupt_check = [&] { return raised.ok() ? CheckSignals() : raised; };
  if (!progress.is_none()) {
    options.on_progress = [&](const LoadProgress& now) {
      return Call(progress, now.row_count, now.fraction);
    };
  }
  return Unlocked([&] { return load(options); });
}

void BindOptions(nb::module_& module) {
  nb::class_<LoadOptions>(module, "LoadOptions")
      .def(nb::init())
      .def_rw("partition_keys", &LoadOptions::partition_keys)
      .def_rw("primary_keys", &LoadOptions::primary_keys)
      .def_rw("options", &LoadOptions::options)
      .def_rw("storage_options", &LoadOptions::storage_options)
      .def_rw("catalog", &LoadOptions::catalog)
      .def("overwrite", [](LoadOptions& self) { self.mode = LoadMode::kOverwrite; })
      .def_rw("may_create", &LoadOptions::may_create)
      .def("set_partition",
           [](LoadOptions& self, const nb::dict& partition) {
             self.partition = ToPartitionSpec(partition);
           })
      .def_rw("add_columns", &LoadOptions::add_columns)
      .def_rw("blob_columns", &LoadOptions::blob_columns)
      .def_rw("time_zone", &LoadOptions::time_zone)
      .def_rw("vector_columns", &LoadOptions::vector_columns)
      .def_prop_ro("column_types_json",
                   [](const LoadOptions& self) {
                     Schema schema;
                     for (const auto& [name, type] : self.column_types)
                       schema.fields.push_back({name, type});
                     return schema.ToJson();
                   })
      .def("set_type", [](LoadOptions& self, const std::string& column, const std::string& text) {
        const Result<DataType> type = DataType::Parse(text);
        if (!type.ok())
          Raise(type.status().WithMessage("column '", column, "': ", type.status().message()));
        self.column_types.insert_or_assign(column, *type);
      });

  nb::class_<FileOptions>(module, "FileOptions")
      .def(nb::init())
      .def_rw("format", &FileOptions::format)
      .def_rw("commit_user", &FileOptions::commit_user)
      .def_rw("source_table", &FileOptions::source_table)
      .def_rw("source_types", &FileOptions::source_types)
      .def_rw("encoding", &FileOptions::encoding)
      .def_rw("time_formats", &FileOptions::time_formats)
      .def_rw("null_texts", &FileOptions::null_texts)
      .def_rw("backslash_escapes", &FileOptions::backslash_escapes)
      .def_rw("header_line", &FileOptions::header_line)
      .def_rw("names", &FileOptions::names)
      .def_rw("keep_blank_rows", &FileOptions::keep_blank_rows)
      .def_rw("sheet", &FileOptions::sheet)
      .def("set_repeats_merged",
           [](FileOptions& self, bool repeats) {
             self.merged_cells = repeats ? MergedCells::kRepeat : MergedCells::kOnce;
           })
      .def_rw("record_column", &FileOptions::record_column)
      .def_rw("rejects_path", &FileOptions::rejects_path)
      .def(
          "set_marks",
          [](FileOptions& self, std::optional<uint8_t> decimal, std::optional<uint8_t> separator,
             std::optional<uint8_t> quote) {
            self.decimal_mark = decimal;
            self.separator = separator;
            self.quote = quote;
          },
          nb::arg().none(), nb::arg().none(), nb::arg().none())
      .def("set_day_first", [](FileOptions& self, bool is_first) {
        self.date_order = is_first ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
      });
}

}  // namespace

void BindLoad(nb::module_& module) {
  BindOptions(module);
  module.def(
      "load",
      [](const std::string& location, nb::handle source, const LoadOptions& given,
         const nb::callable& warn, const nb::object& progress) {
        const auto stream = ImportStream(source);
        return WithCallbacks(given, warn, progress, [&](const LoadOptions& options) {
          return Load(location, *stream, options);
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def(
      "load_files",
      [](const std::string& location, const std::vector<std::string>& paths,
         const LoadOptions& given, const FileOptions& files, const nb::callable& warn,
         const nb::object& progress) {
        return WithCallbacks(given, warn, progress, [&](const LoadOptions& options) {
          return LoadFiles(location, paths, options, files);
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace headrace::python
