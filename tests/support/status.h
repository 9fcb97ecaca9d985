#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <gmock/gmock.h>

#include "headrace/error.h"

namespace headrace::testing {

/// These fail the test, by throwing, unless all went well.
inline void Ok(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Ok(Result<T> result) {
  Ok(result.status());
  return std::move(result).ValueUnsafe();
}

/// Whether a Status or Result is an error of that kind, with `part` in its message.
template <typename Outcome>
::testing::AssertionResult Fails(const Outcome& outcome, ErrorKind kind, const std::string& part) {
  const Status status = arrow::ToStatus(outcome);
  if (!status.ok() && KindOf(status) == kind && status.message().find(part) != std::string::npos) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "the outcome is " << status.ToString();
}

}  // namespace headrace::testing
