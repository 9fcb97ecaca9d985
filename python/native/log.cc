#include <unistd.h>

#include <headrace/log.h>

#include "native/bindings.h"

namespace headrace::python {
namespace {

int PythonLevelOf(LogLevel level) {
  switch (level) {
    case LogLevel::kDebug:
      return 10;
    case LogLevel::kInfo:
      return 20;
    case LogLevel::kWarning:
      break;
  }
  return 30;
}

int RaiseAgain(void* exception) {
  const nb::object raised = nb::steal(static_cast<PyObject*>(exception));
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
  return -1;
}

// The work that logged must not fail for it: a commit may have been published just before. But
// Ctrl-C and `sys.exit` in a signal handler strike wherever Python code runs on the main thread, so
// those are raised again once it is back in Python.
void SetAside(nb::python_error& error) {
  if (!error.matches(PyExc_Exception) && ::gettid() == ::getpid()) {
    const nb::handle exception = error.value().inc_ref();
    if (Py_AddPendingCall(RaiseAgain, exception.ptr()) == 0) return;
    exception.dec_ref();
  }
  error.discard_as_unraisable("the logger 'headrace'");
}

void LogInPython(nb::handle log, LogLevel level, std::string_view message) {
  if (Py_IsInitialized() == 0) return;
  const nb::gil_scoped_acquire acquire;
  const nb::error_scope exception_under_way;
  try {
    PyObject* text = PyUnicode_DecodeUTF8(message.data(), static_cast<Py_ssize_t>(message.size()),
                                          "backslashreplace");
    if (text == nullptr) throw nb::python_error();
    log(PythonLevelOf(level), nb::steal(text));
  } catch (nb::python_error& error) {
    SetAside(error);
  }
}

}  // namespace

void BindLog(nb::module_& module) {
  // The reference is never given back, since the handler lasts as long as the process.
  module.def("set_log_handler", [](nb::callable log) {
    SetLogHandler([held = log.release()](LogLevel level, std::string_view message) {
      LogInPython(held, level, message);
    });
  });
}

}  // namespace headrace::python
