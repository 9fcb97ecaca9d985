#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "headrace/error.h"

namespace headrace {

/// Spares parsing the same text twice in a row. It goes by the whole text, and not by where that
/// came from, so it is never out of date. Thread-safe.
template <typename T>
class LastParsed {
 public:
  /// Returns `parse(text)`, which must depend on nothing else if it succeeds.
  template <typename Parse>
  Result<T> Of(std::string_view text, const Parse& parse) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const Parsed> known = last_;
    lock.unlock();
    if (known && known->text == text) return known->value;

    ARROW_ASSIGN_OR_RAISE(T value, parse(text));
    auto parsed = std::make_shared<const Parsed>(Parsed{std::string(text), value});
    lock.lock();
    last_ = std::move(parsed);
    return value;
  }

 private:
  struct Parsed {
    std::string text;
    T value;
  };

  std::mutex mutex_;
  std::shared_ptr<const Parsed> last_;
};

}  // namespace headrace
