#pragma once

#include <chrono>

namespace headrace {

/// A clock of the CPU time that more threads could not have shortened, for the calling thread.
///
/// It runs while this thread computes alone. Of work that Headrace shares out, it counts the
/// longest part: the heaviest column of a batch, say, or all that the busiest file does in order.
/// The difference of two readings, over the CPU time of the process, bounds what more cores gain.
std::chrono::nanoseconds SerialTime();

}  // namespace headrace
