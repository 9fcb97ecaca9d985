#pragma once

#include <string>
#include <string_view>

#include <headrace/error.h>

namespace headrace::cli {

/// From now on an interrupt or a request to terminate makes the check fail with that message.
InterruptCheck CatchSignals(std::string message);

/// Prints what has been done, and cannot fail: an exit code that denied it would invite a repeat.
Status Report(std::string_view text);

/// Reports what has been done or, after a dry run, prints what would be.
Status Conclude(std::string_view text, bool was_dry_run);

}  // namespace headrace::cli
