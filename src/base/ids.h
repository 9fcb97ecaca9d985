#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace headrace {

/// 64 bits from the system's generator, which forked processes do not share.
uint64_t RandomBits();

/// A version 4 UUID in its usual spelling.
std::string RandomUuid();

/// Hands out `<prefix><uuid>-<n><suffix>`, counting from 0. Thread-safe.
class FileNamer {
 public:
  explicit FileNamer(std::string uuid) : uuid_(std::move(uuid)) {}

  std::string Next(std::string_view prefix, std::string_view suffix = {});

 private:
  std::string uuid_;
  std::atomic<int64_t> next_ = 0;
};

}  // namespace headrace
