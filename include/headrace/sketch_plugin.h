#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "headrace/error.h"

namespace headrace {

/// The sketches of the aggregate functions `hll_sketch` and `theta_sketch`.
enum class SketchKind : uint8_t { kHll, kTheta };

/// The library of Apache DataSketches, which Headrace does not link. Sketches are in that library's
/// serialized forms. Any thread may call, and several at once.
class SketchPlugin {
 public:
  virtual ~SketchPlugin() = default;

  /// Is called after another call has failed, to tell a missing library from a bad sketch. An error
  /// says what to install.
  virtual Status CheckAvailable() { return Status::OK(); }

  /// Is called with the values that a writer is given, of which there may be none. Fails if Unite
  /// would fail on any of them, or if the library is missing.
  virtual Status CheckSketches(SketchKind kind, std::span<const std::string_view> sketches) = 0;

  /// The union of one key's sketches, of which there are at least two, in its compact form.
  virtual Result<std::string> Unite(SketchKind kind,
                                    std::span<const std::string_view> sketches) = 0;
};

/// Lets this process write and merge sketches. It replaces an earlier plugin; null removes it.
void RegisterSketchPlugin(std::shared_ptr<SketchPlugin> plugin);

}  // namespace headrace
