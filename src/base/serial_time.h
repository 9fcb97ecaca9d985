// How code that shares out work keeps the clock of SerialTime.
#pragma once

#include <chrono>
#include <functional>

#include "headrace/serial_time.h"

namespace headrace {

/// Runs work that any thread could have run. Its serial time is returned, and is taken off this
/// thread's clock.
std::chrono::nanoseconds RunAsShared(const std::function<void()>& work);

/// Puts on this thread's clock the time of shared work that it could not go on without.
void AddSerialTime(std::chrono::nanoseconds time);

}  // namespace headrace
