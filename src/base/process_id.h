#pragma once

#include <sys/types.h>

namespace headrace {

/// As getpid, but with no system call, so that each row of a write can afford it.
pid_t ProcessId();

}  // namespace headrace
