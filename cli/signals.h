#pragma once

#include <string>
#include <string_view>

#include <headrace/error.h>

namespace headrace::cli {

/// From now on an interrupt or a request to terminate makes the check fail with that message.
InterruptCheck CatchSignals(std::string message);

/// Prints what has been done, and cannot fail: an exit code that denied it would invite a repeat.
Status Report(std::string_view text);

}  // namespace headrace::cli
