#include "format/plugin/registry.h"

#include <map>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace headrace {
namespace {

class Registry {
 public:
  // Never destroyed, so that a writer may still use it while the process exits.
  static Registry& Shared() {
    static auto* const kRegistry = new Registry();
    return *kRegistry;
  }

  std::shared_ptr<FormatPlugin> Get(std::string_view format) {
    const std::scoped_lock lock(mutex_);
    return plugins_[std::string(format)];
  }

  // The old one is returned, to be destroyed outside the lock.
  std::shared_ptr<FormatPlugin> Exchange(std::string_view format,
                                         std::shared_ptr<FormatPlugin> plugin) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(plugins_[std::string(format)], std::move(plugin));
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<FormatPlugin>> plugins_;
};

}  // namespace

bool NeedsPlugin(std::string_view format) { return format == "lance" || format == "vortex"; }

Status RegisterFormatPlugin(std::string_view format, std::shared_ptr<FormatPlugin> plugin) {
  if (!NeedsPlugin(format)) {
    return Error(ErrorKind::kInvalidArgument, "a plugin is for lance or vortex, not for {}",
                 Quote(format));
  }
  Registry::Shared().Exchange(format, std::move(plugin));
  return Status::OK();
}

Result<std::shared_ptr<FormatPlugin>> FindPlugin(std::string_view format) {
  std::shared_ptr<FormatPlugin> plugin = Registry::Shared().Get(format);
  if (!plugin) {
    return Error(ErrorKind::kUnsupported,
                 "the format {0} needs a plugin. The Python package and its command have one: "
                 "pip install 'headrace[{0}]'",
                 format);
  }
  ARROW_RETURN_NOT_OK(
      Blame(plugin->CheckAvailable(), ErrorKind::kUnsupported, Format("the format {}", format)));
  return plugin;
}

}  // namespace headrace
