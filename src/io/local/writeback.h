#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace headrace {

/// Gives the disk a head start on a file that is being written, so that little is left for its
/// sync. That sync reports any failure.
///
/// To start the disk costs a good part of what the writes do, so another thread does it if one may.
class Writeback {
 public:
  /// Is told that the file now has `size_bytes`.
  void Advance(int descriptor, int64_t size_bytes);

 private:
  bool StartOnOtherThread(int descriptor, int64_t offset, int64_t length);

  int64_t started_bytes_ = 0;
  std::shared_ptr<std::atomic<bool>> is_starting_;  // Null until another thread is first asked.
};

}  // namespace headrace
