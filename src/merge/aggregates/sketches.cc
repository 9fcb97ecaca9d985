#include "merge/aggregates/sketches.h"

#include <memory>
#include <mutex>
#include <utility>

#include "base/error.h"

namespace headrace {
namespace {

struct SketchRegistry {
  // Never destroyed, so that a writer may still use it while the process exits.
  static SketchRegistry& Shared() {
    static auto* const kRegistry = new SketchRegistry();
    return *kRegistry;
  }

  std::mutex mutex;
  std::shared_ptr<SketchPlugin> plugin;
};

Result<std::shared_ptr<SketchPlugin>> FindSketchPlugin() {
  SketchRegistry& registry = SketchRegistry::Shared();
  const std::scoped_lock lock(registry.mutex);
  if (registry.plugin) return registry.plugin;
  return Error(ErrorKind::kUnsupported,
               "sketches need a plugin. The Python package and its command have one: "
               "pip install 'headrace[sketches]'");
}

// A merge calls the plugin for each key, so it is asked whether it is available only after a
// failure.
Status BlameSketchFailure(SketchPlugin& plugin, SketchKind kind, const Status& failure) {
  if (failure.ok()) return failure;
  ARROW_RETURN_NOT_OK(
      Blame(plugin.CheckAvailable(), ErrorKind::kUnsupported, "sketches need a library"));
  return Blame(failure, ErrorKind::kInvalidData,
               kind == SketchKind::kHll ? "the bytes are not an HLL sketch"
                                        : "the bytes are not a compact theta sketch");
}

}  // namespace

void RegisterSketchPlugin(std::shared_ptr<SketchPlugin> plugin) {
  SketchRegistry& registry = SketchRegistry::Shared();
  // The old plugin is destroyed outside the lock.
  const std::scoped_lock lock(registry.mutex);
  registry.plugin.swap(plugin);
}

Status CheckSketches(SketchKind kind, std::span<const std::string_view> sketches) {
  ARROW_ASSIGN_OR_RAISE(const auto plugin, FindSketchPlugin());
  return BlameSketchFailure(*plugin, kind, plugin->CheckSketches(kind, sketches));
}

Result<std::string> UniteSketches(SketchKind kind, std::span<const std::string_view> sketches) {
  ARROW_ASSIGN_OR_RAISE(const auto plugin, FindSketchPlugin());
  Result<std::string> united = plugin->Unite(kind, sketches);
  ARROW_RETURN_NOT_OK(BlameSketchFailure(*plugin, kind, united.status()));
  return united;
}

}  // namespace headrace
