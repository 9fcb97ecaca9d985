#include "native/errors.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

namespace headrace::python {
namespace {

class HeldException final : public arrow::StatusDetail {
 public:
  explicit HeldException(nb::python_error error) : error_(std::move(error)) {}

  const char* type_id() const override { return "headrace::python::HeldException"; }
  std::string ToString() const override { return "a Python exception"; }
  nb::handle exception() const { return error_.value(); }

 private:
  nb::python_error error_;  // Takes the GIL by itself when it is destroyed.
};

std::atomic<uint64_t> main_thread_id = 0;

// What a signal handler has raised during this thread's present call.
thread_local Status signalled;

const char* ClassNameOf(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kInvalidArgument:
      return "InvalidArgumentError";
    case ErrorKind::kInvalidData:
      return "InvalidDataError";
    case ErrorKind::kUnsupported:
      return "UnsupportedError";
    case ErrorKind::kInvalidState:
      return "InvalidStateError";
    case ErrorKind::kDatabaseNotFound:
      return "DatabaseNotExistException";
    case ErrorKind::kDatabaseExists:
      return "DatabaseAlreadyExistException";
    case ErrorKind::kDatabaseNotEmpty:
      return "DatabaseNotEmptyException";
    case ErrorKind::kTableNotFound:
      return "TableNotExistException";
    case ErrorKind::kTableExists:
      return "TableAlreadyExistException";
    case ErrorKind::kColumnNotFound:
      return "ColumnNotExistException";
    case ErrorKind::kColumnExists:
      return "ColumnAlreadyExistException";
    case ErrorKind::kTagNotFound:
      return "TagNotExistException";
    case ErrorKind::kTagExists:
      return "TagAlreadyExistException";
    case ErrorKind::kBranchNotFound:
      return "BranchNotExistException";
    case ErrorKind::kBranchExists:
      return "BranchAlreadyExistException";
    case ErrorKind::kSnapshotNotFound:
      return "SnapshotNotExistException";
    case ErrorKind::kCorruptTable:
      return "CorruptTableError";
    case ErrorKind::kStorage:
      return "StorageError";
    case ErrorKind::kCommitConflict:
      return "CommitConflictError";
    case ErrorKind::kCommitUnknown:
      return "CommitUnknownError";
    case ErrorKind::kInterrupted:
    case ErrorKind::kOutOfMemory:
    case ErrorKind::kInternal:
      break;
  }
  return "HeadraceError";
}

}  // namespace

void Raise(const Status& error) {
  if (const auto* held = dynamic_cast<const HeldException*>(error.detail().get())) {
    PyErr_SetObject(held->exception().type().ptr(), held->exception().ptr());
    throw nb::python_error();
  }
  Raise(KindOf(error), error.message());
}

void Raise(ErrorKind kind, const std::string& message) {
  const nb::object type = kind == ErrorKind::kOutOfMemory
                              ? nb::borrow(PyExc_MemoryError)
                              : nb::module_::import_("headrace._errors").attr(ClassNameOf(kind));
  const nb::object text =
      nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
  PyErr_SetObject(type.ptr(), text.ptr());
  throw nb::python_error();
}

Status Hold(nb::python_error error) {
  return {arrow::StatusCode::Cancelled, "stopped by a Python exception",
          std::make_shared<HeldException>(std::move(error))};
}

void FindMainThread() {
  // Python runs this on that thread. The module `threading` may know only a greenlet's id.
  const auto note_thread = [](void* /*argument*/) {
    main_thread_id = PyThread_get_thread_ident();
    return 0;
  };
  Py_AddPendingCall(note_thread, nullptr);
  pthread_atfork(nullptr, nullptr, [] { main_thread_id = PyThread_get_thread_ident(); });
}

Status CheckSignals() {
  // No other thread runs handlers, and one that asked for the GIL at exit would end the process.
  if (PyThread_get_thread_ident() != main_thread_id) return Status::OK();
  // Taking the GIL from a busy thread costs milliseconds, so it is not done at every step.
  thread_local std::chrono::steady_clock::time_point next_check;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_check || !signalled.ok()) return signalled;
  next_check = now + std::chrono::milliseconds(50);

  const nb::gil_scoped_acquire acquire;
  if (PyErr_CheckSignals() != 0) signalled = Hold(nb::python_error());
  return signalled;
}

void RaiseIfSignalled(const Status& outcome) {
  if (signalled.ok()) return;
  const Status raised = std::exchange(signalled, Status::OK());
  try {
    if (outcome.detail() != raised.detail()) Unwrap(outcome);
  } catch (const nb::python_error& error) {
    const nb::handle exception = static_cast<const HeldException&>(*raised.detail()).exception();
    PyException_SetContext(exception.ptr(), error.value().inc_ref().ptr());
  }
  Raise(raised);
}

}  // namespace headrace::python
