#include "ingest/workbook/open_workbook.h"

#include <algorithm>
#include <mutex>
#include <span>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace headrace {
namespace {

struct WorkbookRegistry {
  static WorkbookRegistry& Shared() {
    static auto* const kRegistry = new WorkbookRegistry();
    return *kRegistry;
  }

  std::mutex mutex;
  std::shared_ptr<WorkbookPlugin> plugin;
};

std::shared_ptr<WorkbookPlugin> FindWorkbookPlugin() {
  WorkbookRegistry& registry = WorkbookRegistry::Shared();
  const std::scoped_lock lock(registry.mutex);
  return registry.plugin;
}

std::string ListSheets(std::span<const std::string> names) {
  constexpr size_t kMaxListed = 30;
  std::vector<std::string> items;
  for (const std::string& name : names.first(std::min(names.size(), kMaxListed)))
    items.push_back(Quote(name));
  if (names.size() > kMaxListed) items.push_back(Format("and {} more", names.size() - kMaxListed));
  return JoinText(items, ", ");
}

Result<bool> HasCells(Workbook& workbook, const std::string& sheet) {
  ARROW_ASSIGN_OR_RAISE(const auto cursor, BlameWorkbook(workbook.ReadSheet(sheet)));
  ARROW_ASSIGN_OR_RAISE(const auto rows, BlameWorkbook(cursor->NextRows()));
  return !rows.empty();
}

}  // namespace

void RegisterWorkbookPlugin(std::shared_ptr<WorkbookPlugin> plugin) {
  WorkbookRegistry& registry = WorkbookRegistry::Shared();
  // The old plugin is destroyed outside the lock.
  const std::scoped_lock lock(registry.mutex);
  registry.plugin.swap(plugin);
}

Status BlameWorkbook(const Status& status) {
  return Blame(status,
               status.IsNotImplemented() ? ErrorKind::kUnsupported : ErrorKind::kInvalidData,
               "cannot be read as a workbook");
}

Result<std::unique_ptr<Workbook>> OpenWorkbook(int descriptor) {
  constexpr std::string_view kNeed = "it is a zip file or a workbook, and workbooks need a reader";
  const std::shared_ptr<WorkbookPlugin> plugin = FindWorkbookPlugin();
  if (!plugin) {
    return Error(ErrorKind::kUnsupported,
                 "{}. The Python package and its command have one: pip install 'headrace[excel]'",
                 kNeed);
  }
  ARROW_RETURN_NOT_OK(Blame(plugin->CheckAvailable(), ErrorKind::kUnsupported, kNeed));
  return BlameWorkbook(plugin->Open(descriptor));
}

Result<std::string> ChooseSheet(Workbook& workbook, const std::optional<std::string>& wanted) {
  ARROW_ASSIGN_OR_RAISE(const auto names, BlameWorkbook(workbook.SheetNames()));
  if (wanted && std::ranges::count(names, *wanted) > 0) return *wanted;
  if (wanted) {
    return Error(ErrorKind::kInvalidArgument, "there is no sheet {}, only {}", Quote(*wanted),
                 ListSheets(names));
  }
  if (names.size() == 1) return names[0];

  std::vector<std::string> filled;
  for (const std::string& name : names) {
    ARROW_ASSIGN_OR_RAISE(const bool has_cells,
                          Annotate(HasCells(workbook, name), "sheet " + Quote(name)));
    if (has_cells) filled.push_back(name);
  }
  if (filled.size() == 1) return filled[0];
  if (filled.empty()) return Error(ErrorKind::kInvalidData, "it is empty, and has no header");
  return Error(ErrorKind::kInvalidData, "the sheets {} have cells; `sheet` says which to load",
               ListSheets(filled));
}

}  // namespace headrace
