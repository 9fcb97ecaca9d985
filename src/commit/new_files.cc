#include "commit/new_files.h"

#include <algorithm>
#include <cassert>
#include <functional>
#include <set>

#include "base/error.h"
#include "metadata/pack_list.h"

namespace headrace {
namespace {

struct HandedFile {
  std::string path;
  std::optional<int64_t> size_bytes;
  bool holds_blobs = false;
};

Result<std::vector<HandedFile>> HandedFilesOf(const TableContext& table,
                                              const BucketChange& change) {
  const std::string directory =
      table.BucketDirectory(change.bucket.partition, change.bucket.number);
  const auto path_of = [&](const DataFileMeta& file) -> Result<std::string> {
    return file.external_path ? ResolvePath(*file.external_path) : directory + "/" + file.file_name;
  };
  std::vector<HandedFile> files;
  for (const DataFileMeta* file : change.WrittenFiles()) {
    ARROW_ASSIGN_OR_RAISE(const std::string path, path_of(*file));
    files.push_back({path, file->file_size_bytes, RoleOfFile(file->file_name) == FileRole::kBlob});
    for (const std::string& name : file->extra_files)
      files.push_back({ParentOf(path) + "/" + name, std::nullopt});
  }
  for (const DataFileMeta& file : change.changelog) {
    ARROW_ASSIGN_OR_RAISE(const std::string path, path_of(file));
    files.push_back({path, file.file_size_bytes});
  }
  for (const std::optional<IndexEntry>* index : {&change.hash_index, &change.deletion_vectors}) {
    if (!*index) continue;
    files.push_back({table.IndexPath(change.bucket.partition, **index), (*index)->file_size_bytes});
  }
  return files;
}

Status CheckIsThere(Storage& storage, const std::string& path,
                    std::optional<int64_t> expected_bytes) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> size_bytes, storage.FileSize(path));
  if (size_bytes && size_bytes == expected_bytes.value_or(*size_bytes)) return Status::OK();
  return Error(ErrorKind::kInvalidState, "{} was {} since it was prepared", path,
               size_bytes ? "changed" : "aborted or deleted");
}

// It goes on after a failure. A request to an object store mostly waits, so many share a core.
Status ForEachFile(const TableContext& table, const std::vector<HandedFile>& files,
                   const std::function<Status(const HandedFile&)>& body) {
  const bool is_slow = files.size() > 1 && !IsLocal(files[0].path);
  ARROW_ASSIGN_OR_RAISE(const auto pool,
                        is_slow ? WorkerPool::ForRequests() : table.environment.pool);
  return pool->ParallelForIf(is_slow, files.size(), [&](size_t i) { return body(files[i]); });
}

// An update points into the packs of the old rows, and the messages of one writer share theirs,
// though some may be committed apart. So an expiry may have taken a pack that these files need.
Status CheckPacksAreThere(const TableContext& table, const std::vector<HandedFile>& files) {
  std::set<std::string> packs;
  for (const HandedFile& file : files) {
    if (!file.path.ends_with(".blobref")) continue;
    ARROW_ASSIGN_OR_RAISE(const auto listed, ReadPackList(table.storage(), file.path));
    packs.insert(listed.begin(), listed.end());
  }
  for (const std::string& pack : packs) {
    if (!IsInside(pack, table.path)) continue;
    ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> size_bytes, table.storage().FileSize(pack));
    if (!size_bytes) {
      return Error(ErrorKind::kCommitConflict,
                   "the rows have blobs in {}, which has expired since they were prepared", pack);
    }
  }
  return Status::OK();
}

Status AddDirectoriesAbove(const std::string& path, const TableContext& table,
                           std::set<std::string>& directories) {
  std::vector<std::string> roots = {table.path};
  ARROW_ASSIGN_OR_RAISE(roots,
                        IsInside(path, table.path) ? roots : table.options.places.ExternalRoots());
  const auto has = [&](const std::string& below) {
    return std::ranges::any_of(roots,
                               [&](const std::string& root) { return IsInside(below, root); });
  };
  for (std::string at = path; has(at) && directories.insert(ParentOf(at)).second;)
    at = ParentOf(at);
  return Status::OK();
}

}  // namespace

Status MakeFilesDurable(const TableContext& table, const BucketChanges& changes,
                        PendingSyncs& syncs) {
  Storage& storage = table.storage();
  std::set<std::string> directories = {table.path};
  bool has_snapshot = false;
  std::vector<HandedFile> all;
  for (const BucketChange* change : changes) {
    has_snapshot |= change->base.id > 0;
    ARROW_ASSIGN_OR_RAISE(std::vector<HandedFile> files, HandedFilesOf(table, *change));
    for (HandedFile& file : files) {
      ARROW_RETURN_NOT_OK(AddDirectoriesAbove(file.path, *change->table, directories));
      all.push_back(std::move(file));
    }
  }
  ARROW_RETURN_NOT_OK(ForEachFile(table, all, [&](const HandedFile& file) {
    return CheckIsThere(storage, file.path, file.size_bytes);
  }));
  ARROW_RETURN_NOT_OK(CheckPacksAreThere(table, all));
  if (!has_snapshot) ARROW_RETURN_NOT_OK(storage.PrepareDirectory(table.ManifestDirectory()));
  for (const std::string& directory : directories)
    ARROW_RETURN_NOT_OK(syncs.SyncDirectory(directory));
  return Status::OK();
}

Result<std::optional<std::string>> AnyFileInside(const TableContext& table,
                                                 const BucketChanges& changes) {
  for (const BucketChange* change : changes) {
    ARROW_ASSIGN_OR_RAISE(std::vector<HandedFile> files, HandedFilesOf(table, *change));
    for (HandedFile& file : files) {
      if (IsInside(file.path, table.path)) return std::move(file.path);
    }
  }
  return std::nullopt;
}

Status DeletePreparedFiles(const TableContext& table, const PreparedChanges& messages) {
  std::vector<HandedFile> all;
  for (const PreparedChange* message : messages) {
    assert(!message->fate->may_be_published);
    const bool was_aborted = message->fate->is_aborted.exchange(true);
    // A copy of the message may have been rebased, and its rows then still point into the packs.
    if (BlobPacks* packs = message->blob_packs.get(); packs != nullptr && !was_aborted &&
                                                      !message->fate->has_copies &&
                                                      --packs->user_count == 0) {
      for (const std::string& path : packs->paths) all.push_back({path, std::nullopt});
    }
    ARROW_ASSIGN_OR_RAISE(std::vector<HandedFile> files, HandedFilesOf(table, message->files));
    for (HandedFile& file : files) {
      if (!file.holds_blobs || !message->consumer_owns_blobs) all.push_back(std::move(file));
    }
  }
  return ForEachFile(table, all,
                     [&](const HandedFile& file) { return table.storage().Delete(file.path); });
}

Status DeleteFilesBut(const TableContext& table, const BucketChanges& changes,
                      const BucketChanges& kept) {
  std::set<std::string> kept_paths;
  for (const BucketChange* change : kept) {
    ARROW_ASSIGN_OR_RAISE(std::vector<HandedFile> files, HandedFilesOf(table, *change));
    for (HandedFile& file : files) kept_paths.insert(std::move(file.path));
  }
  std::vector<HandedFile> all;
  for (const BucketChange* change : changes) {
    ARROW_ASSIGN_OR_RAISE(std::vector<HandedFile> files, HandedFilesOf(table, *change));
    for (HandedFile& file : files) {
      if (!kept_paths.contains(file.path)) all.push_back(std::move(file));
    }
  }
  return ForEachFile(table, all,
                     [&](const HandedFile& file) { return table.storage().Delete(file.path); });
}

}  // namespace headrace
