#include "catalog/filesystem/table_directories.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "catalog/filesystem/file_store.h"
#include "io/deletion_mark.h"
#include "io/storage_failure.h"
#include "metadata/nested_tables.h"
#include "options/layout_options.h"

namespace headrace {

Status CheckCanBeGivenUp(Storage& storage, const std::string& directory,
                         const std::set<std::string>& intended) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<StoredFile> files, storage.ListTree(directory));
  for (const std::string& table : TablesAmong(files)) {
    if (intended.contains(table)) continue;
    return Error(ErrorKind::kInvalidState, "{} also holds the table {}; move or delete that first",
                 directory, table);
  }
  ARROW_RETURN_NOT_OK(CheckHasNoMarkAmong(storage, files));
  return CheckHasNoMark(storage, directory);
}

Status DeleteCheckedDirectory(Storage& storage, const std::string& directory) {
  return RunUnderMark(storage, {directory, {directory}}, [&] {
    // A name node can take long to answer for a large tree. Under the mark, nobody else deletes it.
    const Status deleted = storage.DeleteTree(directory);
    const bool is_gone = HasFailure(deleted, StorageFailure::kUnansweredDelete) &&
                         !storage.IsDirectory(directory).ValueOr(true);
    return is_gone ? Status::OK() : deleted;
  });
}

Status DeleteTableDirectories(Storage& storage, const std::string& directory,
                              const std::set<std::string>& intended) {
  ARROW_RETURN_NOT_OK(CheckCanBeGivenUp(storage, directory, intended));
  return DeleteCheckedDirectory(storage, directory);
}

// Manifests and descriptors hold absolute paths to external places. If such a place is inside the
// table, those paths would lead nowhere after a move.
Status CheckCanMove(const TableDirectory& table) {
  ARROW_RETURN_NOT_OK(CheckCanBeGivenUp(table.storage(), table.path, {table.path}));
  ARROW_ASSIGN_OR_RAISE(const auto schemas, FileStore(table, table.path).ReadAllSchemas());
  const auto is_inside = [&](const std::string& uri) {
    return IsInside(ResolvePath(uri).ValueOr("") + "/", table.path);
  };
  for (const TableSchema& schema : schemas) {
    const FilePlaces places = FilePlaces::Parse(schema.options);
    const bool has_data_inside = std::ranges::any_of(places.external_paths, is_inside);
    if (!has_data_inside && !is_inside(places.blob_storage_path)) continue;
    return Error(ErrorKind::kUnsupported,
                 "{} cannot be renamed, since option '{}' has put files inside it under their "
                 "whole paths; copy its rows to a new table instead",
                 table.path,
                 has_data_inside ? "data-file.external-paths" : "blob-external-storage-path");
  }
  return Status::OK();
}

}  // namespace headrace
