#pragma once

#include <chrono>
#include <cstdint>
#include <thread>

namespace headrace {

/// The time of day, which tests replace.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual int64_t NowMillis() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
  }

  virtual void SleepMillis(int64_t millis) {
    std::this_thread::sleep_for(std::chrono::milliseconds(millis));
  }
};

}  // namespace headrace
