#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include "native/errors.h"

namespace headrace::python {

// The library's writers take one thread at a time, and without the GIL nothing else ensures that.
template <typename T>
class Guarded {
 public:
  explicit Guarded(T object) : object_(std::move(object)) {}
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;

  // A writer waits for its background work, in which a plugin may need the GIL.
  ~Guarded() {
    const nb::gil_scoped_release release;
    const T dropped = std::move(object_);
  }

  /// Returns what `body(object)` does, unwrapped. `keep`, if there is one, is as for Unlocked.
  template <typename Body, typename... Keep>
  auto Use(const Body& body, const Keep&... keep) {
    const auto use_alone = [&] {
      const std::scoped_lock lock(mutex_);
      // Only this thread can be inside: from its own input stream, or from a signal handler.
      if (in_use_) {
        const nb::gil_scoped_acquire acquire;
        Raise(ErrorKind::kInvalidState, "the writer is in the middle of another call");
      }
      in_use_ = true;
      const auto leave = [](bool* in_use) { *in_use = false; };
      const std::unique_ptr<bool, decltype(leave)> guard(&in_use_, leave);
      return body(object_);
    };
    return Unlocked(use_alone, keep...);
  }

 private:
  std::recursive_mutex mutex_;
  bool in_use_ = false;
  T object_;
};

template <typename T>
std::unique_ptr<Guarded<T>> Guard(T object) {
  return std::make_unique<Guarded<T>>(std::move(object));
}

}  // namespace headrace::python
