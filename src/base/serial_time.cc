#include "base/serial_time.h"

#include <cstdint>
#include <ctime>

namespace headrace {
namespace {

// How far this thread's serial clock is ahead of its CPU clock.
thread_local int64_t serial_clock_lead_nanos = 0;

}  // namespace

std::chrono::nanoseconds SerialTime() {
  timespec cpu = {};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
  return std::chrono::seconds(cpu.tv_sec) +
         std::chrono::nanoseconds(cpu.tv_nsec + serial_clock_lead_nanos);
}

std::chrono::nanoseconds RunAsShared(const std::function<void()>& work) {
  const std::chrono::nanoseconds start = SerialTime();
  work();
  const std::chrono::nanoseconds time = SerialTime() - start;
  AddSerialTime(-time);
  return time;
}

void AddSerialTime(std::chrono::nanoseconds time) { serial_clock_lead_nanos += time.count(); }

}  // namespace headrace
