// Lets the library call the format, sketch and workbook plugins that are written in Python.

#include <mutex>
#include <shared_mutex>
#include <tuple>

#include <headrace/format_plugin.h>
#include <headrace/sketch_plugin.h>
#include <headrace/workbook_plugin.h>
#include <nanobind/stl/tuple.h>

#include "native/arrow_bridge.h"
#include "native/errors.h"

namespace headrace::python {
namespace {

using StreamPtr = std::shared_ptr<arrow::RecordBatchReader>;

// A thread that asks for the GIL while the interpreter ends never returns. So its end waits for the
// calls that are under way, and later ones fail.
class Gate {
 public:
  static Gate& Shared() {
    static auto* const kGate = new Gate();
    return *kGate;
  }

  /// Runs `body` with the GIL. A Python exception becomes an error that the library may annotate,
  /// but for such as Ctrl-C, which is passed through.
  template <typename Body>
  Status Call(const Body& body) {
    const std::shared_lock lock(mutex_);
    if (is_closed_) return Status::Cancelled("the interpreter is ending");
    const nb::gil_scoped_acquire acquire;
    try {
      body();
      return Status::OK();
    } catch (nb::python_error& error) {
      if (error.matches(PyExc_KeyboardInterrupt) || error.matches(PyExc_SystemExit)) {
        return Hold(std::move(error));
      }
      if (error.matches(PyExc_MemoryError)) return Status::OutOfMemory("out of memory");
      if (error.matches(PyExc_NotImplementedError))
        return Status::NotImplemented(nb::str(error.value()).c_str());
      return Status::UnknownError(nb::str(error.value()).c_str());
    }
  }

  void Close() {
    const nb::gil_scoped_release release;
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
  }

 private:
  std::shared_mutex mutex_;
  bool is_closed_ = false;
};

class PluginStream final : public arrow::RecordBatchReader {
 public:
  /// The first batch gives the schema.
  Status Open(nb::handle plugin, const std::string& path, const std::vector<std::string>& columns) {
    return Gate::Shared().Call([&] {
      batches_ = nb::iter(plugin.attr("read")(path, columns)).release();
      first_ = NextBatchOf(batches_);
      if (first_) schema_ = first_->schema();
    });
  }

  PluginStream() = default;
  PluginStream(const PluginStream&) = delete;
  PluginStream& operator=(const PluginStream&) = delete;
  ~PluginStream() override {
    ARROW_UNUSED(Gate::Shared().Call([&] { batches_.dec_ref(); }));
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    *batch = std::exchange(first_, nullptr);
    return *batch ? Status::OK() : Gate::Shared().Call([&] { *batch = NextBatchOf(batches_); });
  }

 private:
  nb::handle batches_;
  std::shared_ptr<arrow::RecordBatch> first_;
  std::shared_ptr<arrow::Schema> schema_ = arrow::schema({});
};

class PythonPlugin final : public FormatPlugin {
 public:
  /// The reference to `plugin` is never released.
  explicit PythonPlugin(nb::handle plugin) : plugin_(plugin.inc_ref()) {}

  Status CheckAvailable() override {
    return Gate::Shared().Call([&] { plugin_.attr("check")(); });
  }

  Status WriteFile(const WriteRequest& request) override {
    return Gate::Shared().Call(
        [&] { plugin_.attr("write")(ExportedStream{request.rows}, request.path); });
  }

  Result<StreamPtr> ReadFile(const ReadRequest& request) override {
    auto stream = std::make_shared<PluginStream>();
    ARROW_RETURN_NOT_OK(stream->Open(plugin_, request.path, request.columns));
    return stream;
  }

 private:
  nb::handle plugin_;
};

class PythonSketchPlugin final : public SketchPlugin {
 public:
  /// The reference to `plugin` is never released.
  explicit PythonSketchPlugin(nb::handle plugin) : plugin_(plugin.inc_ref()) {}

  Status CheckAvailable() override {
    return Gate::Shared().Call([&] { plugin_.attr("check")(); });
  }

  Status CheckSketches(SketchKind kind, std::span<const std::string_view> sketches) override {
    return Gate::Shared().Call([&] { Call("check_sketches", kind, sketches); });
  }

  Result<std::string> Unite(SketchKind kind, std::span<const std::string_view> sketches) override {
    std::string united;
    ARROW_RETURN_NOT_OK(Gate::Shared().Call([&] {
      const nb::bytes bytes(Call("unite", kind, sketches));
      united.assign(bytes.c_str(), bytes.size());
    }));
    return united;
  }

 private:
  nb::object Call(const char* method, SketchKind kind,
                  std::span<const std::string_view> sketches) const {
    nb::list copies;
    for (const std::string_view sketch : sketches)
      copies.append(nb::bytes(sketch.data(), sketch.size()));
    return plugin_.attr(method)(kind == SketchKind::kHll ? "hll" : "theta", copies);
  }

  nb::handle plugin_;
};

// Owns a Python object on behalf of threads that do not hold the GIL.
class HeldObject {
 public:
  explicit HeldObject(nb::object object) : object_(object.release()) {}
  HeldObject(const HeldObject&) = delete;
  HeldObject& operator=(const HeldObject&) = delete;
  ~HeldObject() {
    ARROW_UNUSED(Gate::Shared().Call([&] { object_.dec_ref(); }));
  }

  /// Returns what `use(object)` does, which runs with the GIL.
  template <typename T, typename Use>
  Result<T> With(const Use& use) const {
    T result;
    ARROW_RETURN_NOT_OK(Gate::Shared().Call([&] { result = use(object_); }));
    return result;
  }

 private:
  nb::handle object_;
};

class PythonSheetCursor final : public SheetCursor {
 public:
  explicit PythonSheetCursor(nb::object cursor) : cursor_(std::move(cursor)) {}

  Result<std::vector<SheetRow>> NextRows() override {
    return cursor_.With<std::vector<SheetRow>>([](nb::handle cursor) {
      std::vector<SheetRow> rows;
      for (const nb::handle row : cursor.attr("next_rows")()) {
        rows.push_back({.number = nb::cast<int32_t>(row[0]), .cells = {}});
        for (const nb::handle cell : nb::object(row[1])) {
          auto [column, kind, text] = nb::cast<std::tuple<int32_t, uint8_t, std::string>>(cell);
          rows.back().cells.push_back(
              {column, static_cast<SheetCell::Kind>(kind), std::move(text)});
        }
      }
      return rows;
    });
  }

  Result<std::vector<MergedRange>> MergedRanges() override {
    return cursor_.With<std::vector<MergedRange>>([](nb::handle cursor) {
      std::vector<MergedRange> ranges;
      for (const nb::handle range : cursor.attr("merged_ranges")()) {
        const auto [first, last, column] = nb::cast<std::tuple<int32_t, int32_t, int32_t>>(range);
        ranges.push_back({first, last, column});
      }
      return ranges;
    });
  }

 private:
  HeldObject cursor_;
};

class PythonWorkbook final : public Workbook {
 public:
  explicit PythonWorkbook(nb::object workbook) : workbook_(std::move(workbook)) {}

  Result<std::vector<std::string>> SheetNames() override {
    return workbook_.With<std::vector<std::string>>([](nb::handle workbook) {
      return nb::cast<std::vector<std::string>>(workbook.attr("sheet_names")());
    });
  }

  Result<std::unique_ptr<SheetCursor>> ReadSheet(const std::string& name) override {
    return workbook_.With<std::unique_ptr<SheetCursor>>([&](nb::handle workbook) {
      return std::make_unique<PythonSheetCursor>(workbook.attr("read_sheet")(name));
    });
  }

 private:
  HeldObject workbook_;
};

class PythonWorkbookPlugin final : public WorkbookPlugin {
 public:
  /// The reference to `plugin` is never released.
  explicit PythonWorkbookPlugin(nb::handle plugin) : plugin_(plugin.inc_ref()) {}

  Status CheckAvailable() override {
    return Gate::Shared().Call([&] { plugin_.attr("check")(); });
  }

  Result<std::unique_ptr<Workbook>> Open(int descriptor) override {
    std::unique_ptr<Workbook> workbook;
    ARROW_RETURN_NOT_OK(Gate::Shared().Call(
        [&] { workbook = std::make_unique<PythonWorkbook>(plugin_.attr("open")(descriptor)); }));
    return workbook;
  }

 private:
  nb::handle plugin_;
};

}  // namespace

void BindPlugins(nb::module_& module) {
  module.def("register_plugin", [](std::string_view format, nb::handle plugin) {
    Unwrap(RegisterFormatPlugin(format, std::make_shared<PythonPlugin>(plugin)));
  });
  module.def("register_sketch_plugin", [](nb::handle plugin) {
    RegisterSketchPlugin(std::make_shared<PythonSketchPlugin>(plugin));
  });
  module.def("register_workbook_plugin", [](nb::handle plugin) {
    RegisterWorkbookPlugin(std::make_shared<PythonWorkbookPlugin>(plugin));
  });
  module.def("close_plugins", [] { Gate::Shared().Close(); });
}

}  // namespace headrace::python
