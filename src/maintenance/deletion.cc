#include "maintenance/deletion.h"

#include <utility>

#include "base/error.h"
#include "write/pack_references.h"

namespace headrace {

Status CheckIsWhole(const FileInventory& needed) {
  if (needed.faults().empty()) return Status::OK();
  return Annotate(needed.faults()[0], "cannot tell which files are needed");
}

Status CheckCanBeMaintained(const TableContext& table) {
  ARROW_RETURN_NOT_OK(table.options.read_support);
  ARROW_RETURN_NOT_OK(table.store->CheckHasSchema(table.schema.id));
  ARROW_RETURN_NOT_OK(table.store->CheckHistory());
  return table.LatestSnapshot().status();
}

Result<std::set<std::string>> ResolveExternalPaths(const std::vector<std::string>& given) {
  std::set<std::string> paths;
  for (const std::string& text : given) {
    ARROW_ASSIGN_OR_RAISE(std::string path, Annotate(ResolvePath(text), "external_paths"));
    paths.insert(std::move(path));
  }
  return paths;
}

CleanupSummary SortOut(std::vector<OwnFile> files, const FileInventory& needed) {
  const std::set<std::string_view> needed_names = needed.Names();
  const std::optional<std::string>& unlisted = needed.file_without_pack_list();
  CleanupSummary summary;
  for (OwnFile& file : files) {
    if (needed_names.contains(FileNameOf(file.path))) continue;
    if (unlisted && file.path.ends_with(kPackSuffix))
      file.doubt = Format("{} does not list the packs of blobs that it needs", *unlisted);
    if (file.doubt.empty()) {
      summary.size_bytes += file.size_bytes;
      summary.paths.push_back(std::move(file.path));
    } else {
      summary.kept.emplace(std::move(file.path), std::move(file.doubt));
    }
  }
  return summary;
}

Status DeleteFiles(const TableContext& table, const std::vector<std::string>& paths,
                   const InterruptCheck& interrupt_check) {
  WorkerPool& pool = *table.environment.pool;
  const InterruptCheck check = pool.ForCallersThread(interrupt_check);
  return pool.ParallelFor(paths.size(), [&](size_t i) {
    ARROW_RETURN_NOT_OK(Poll(check));
    return table.storage().Delete(paths[i]);
  });
}

}  // namespace headrace
