#include "base/serial_time.h"

#include <ctime>

namespace headrace {
namespace {

// How far this thread's serial clock is ahead of its CPU clock.
thread_local std::chrono::nanoseconds serial_clock_lead{0};

}  // namespace

std::chrono::nanoseconds SerialTime() {
  timespec cpu = {};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
  return std::chrono::seconds(cpu.tv_sec) + std::chrono::nanoseconds(cpu.tv_nsec) +
         serial_clock_lead;
}

std::chrono::nanoseconds RunAsShared(const std::function<void()>& work) {
  const std::chrono::nanoseconds start = SerialTime();
  work();
  const std::chrono::nanoseconds time = SerialTime() - start;
  serial_clock_lead -= time;
  return time;
}

void AddSerialTime(std::chrono::nanoseconds time) { serial_clock_lead += time; }

}  // namespace headrace
