// Carries errors between statuses and Python exceptions, in both directions.
#pragma once

#include <string>
#include <utility>

#include <headrace/error.h>
#include <headrace/interrupt_scope.h>

#include "native/bindings.h"

namespace headrace::python {

/// Raises the exception class of the error's kind, or the very exception that the error holds.
[[noreturn]] void Raise(const Status& error);
[[noreturn]] void Raise(ErrorKind kind, const std::string& message);

/// An error that holds a Python exception, which the library passes through unchanged.
Status Hold(nb::python_error error);

/// Learns which thread runs Python's signal handlers. Is called as the module is imported.
void FindMainThread();

/// An InterruptCheck that runs Python's signal handlers, such as the one for Ctrl-C. What one of
/// them raises is returned again and again, until RaiseIfSignalled.
Status CheckSignals();

/// Raises what a signal handler has raised during a call. The call may have gone on after that, and
/// if it has failed for another reason, its error becomes the exception's context.
void RaiseIfSignalled(const Status& outcome);

inline void Unwrap(const Status& status) {
  if (!status.ok()) Raise(status);
}

template <typename T>
T Unwrap(Result<T> result) {
  Unwrap(result.status());
  return std::move(result).ValueUnsafe();
}

/// Runs `body` without the GIL, and unwraps the Status or Result that it returns.
///
/// A signal that comes during the call is raised as it returns, and the result is then lost. If the
/// call cannot be repeated, `keep` must put its result where Python finds it. It runs with the GIL.
template <typename Body, typename Keep>
auto Unlocked(const Body& body, const Keep& keep) {
  auto outcome = [&] {
    const nb::gil_scoped_release release;
    const InterruptScope interrupts(CheckSignals);
    return body();
  }();
  if (outcome.ok()) keep(outcome);
  RaiseIfSignalled(arrow::ToStatus(outcome));
  return Unwrap(std::move(outcome));
}

template <typename Body>
auto Unlocked(const Body& body) {
  return Unlocked(body, [](const auto& /*outcome*/) {});
}

}  // namespace headrace::python
