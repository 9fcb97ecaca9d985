// Carries errors between statuses and Python exceptions, in both directions.
#pragma once

#include <string>
#include <utility>

#include <headrace/error.h>

#include "native/bindings.h"

namespace headrace::python {

/// Raises the exception class of the error's kind, or the very exception that the error holds.
[[noreturn]] void Raise(const Status& error);
[[noreturn]] void Raise(ErrorKind kind, const std::string& message);

/// An error that holds a Python exception, which the library passes through unchanged.
Status Hold(nb::python_error error);

/// An InterruptCheck that runs Python's signal handlers, such as the one for Ctrl-C.
Status CheckSignals();

inline void Unwrap(const Status& status) {
  if (!status.ok()) Raise(status);
}

template <typename T>
T Unwrap(Result<T> result) {
  Unwrap(result.status());
  return std::move(result).ValueUnsafe();
}

/// Runs `body` without the GIL, and unwraps the Status or Result that it returns.
template <typename Body>
auto Unlocked(const Body& body) {
  return Unwrap([&] {
    const nb::gil_scoped_release release;
    return body();
  }());
}

}  // namespace headrace::python
