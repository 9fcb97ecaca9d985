#include "io/hdfs/hdfs_storage.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "io/hdfs/reader.h"
#include "io/hdfs/upload.h"
#include "io/hdfs/web_hdfs.h"
#include "io/publishing.h"
#include "io/storage_settings.h"

namespace headrace {
namespace {

class HdfsStorage final : public Storage {
 public:
  explicit HdfsStorage(WebHdfs hdfs) : hdfs_(std::move(hdfs)) {}

  Result<std::shared_ptr<arrow::io::OutputStream>> Create(const std::string& path) override {
    return StartHdfsUpload(hdfs_, path);
  }

  // The rename can be repeated, since it uses its source up. For the same reason it has not
  // happened, and never will, once we have deleted the source.
  PublishResult Publish(const std::string& path, std::string_view content) override {
    const Result<std::string> source = UploadBeside(hdfs_, path, content);
    if (!source.ok()) return {PublishOutcome::kFailed, source.status()};
    const Result<HdfsReply> reply = hdfs_.SendRename(*source, path, HdfsRename::kIfFree);
    Status error = reply.ok() ? reply->Check("publish", path) : reply.status();
    if (error.ok()) return {PublishOutcome::kPublished};

    const bool was_unused = hdfs_.Delete(*source).ValueOr(false);
    // The name node looks for the source first, so no earlier attempt had moved it.
    if (reply.ok() && reply->exception == "FileAlreadyExistsException")
      return {PublishOutcome::kAlreadyExists};
    // If the source is missing, a gateway may have sent the request twice.
    if (was_unused || (reply.ok() && !reply->is_in_doubt && !reply->says_missing()))
      return {PublishOutcome::kFailed, std::move(error)};
    const Result<std::string> stored = hdfs_.Read(path, 0, std::nullopt);
    if (stored.ok() && *stored == content) return {PublishOutcome::kPublished};
    return {PublishOutcome::kUnknown, std::move(error)};
  }

  Status Replace(const std::string& path, std::string_view content,
                 Durability /*durability*/) override {
    ARROW_ASSIGN_OR_RAISE(const std::string source, UploadBeside(hdfs_, path, content));
    const Status status = hdfs_.Rename(source, path, HdfsRename::kOverwrite);
    if (!status.ok()) ARROW_UNUSED(hdfs_.Delete(source));
    return status;
  }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(const std::string& path) override {
    return OpenHdfsFile(hdfs_, path);
  }

  Result<std::optional<int64_t>> FileSize(const std::string& path) override {
    ARROW_ASSIGN_OR_RAISE(const auto entry, hdfs_.LookUp(path));
    return entry && entry->is_file ? std::optional(entry->size_bytes) : std::nullopt;
  }

  Result<bool> IsDirectory(const std::string& path) override {
    ARROW_ASSIGN_OR_RAISE(const auto entry, hdfs_.LookUp(path));
    return entry && entry->is_directory;
  }

  Result<std::vector<std::string>> List(const std::string& directory) override {
    ARROW_ASSIGN_OR_RAISE(const auto entries, hdfs_.List(directory));
    std::vector<std::string> names(entries.size());
    std::ranges::transform(entries, names.begin(), &HdfsEntry::name);
    std::ranges::sort(names);
    return names;
  }

  Result<std::vector<StoredFile>> ListTree(const std::string& directory) override {
    std::vector<StoredFile> files;
    for (std::vector<std::string> unlisted = {directory}; !unlisted.empty();) {
      const std::string parent = std::move(unlisted.back());
      unlisted.pop_back();
      ARROW_ASSIGN_OR_RAISE(const auto entries, hdfs_.List(parent));
      for (const HdfsEntry& entry : entries) {
        const std::string path = Format("{}/{}", parent, entry.name);
        if (entry.is_directory) unlisted.push_back(path);
        if (entry.is_file) files.push_back({path, entry.size_bytes, entry.modified_millis});
      }
    }
    return files;
  }

  Result<bool> CreateDirectory(const std::string& path) override {
    ARROW_ASSIGN_OR_RAISE(const bool exists, IsDirectory(path));
    if (!exists) ARROW_RETURN_NOT_OK(hdfs_.MakeDirectories(path));
    return !exists;
  }

  // A new file brings its parents with it.
  Status PrepareDirectory(const std::string& /*path*/) override { return Status::OK(); }

  Status SyncDirectory(const std::string& /*path*/) override { return Status::OK(); }

  Status MoveDirectory(const std::string& source, const std::string& target) override {
    // The name node is told only the target's path, and would take it for one of its own.
    if (AuthorityOf(source) != AuthorityOf(target))
      return Error(ErrorKind::kUnsupported, "{} cannot move to another file system", source);
    return hdfs_.Rename(source, target, HdfsRename::kIfFree);
  }

  Status Delete(const std::string& path) override {
    return HasUniqueName(path) ? hdfs_.Delete(path).status()
                               : hdfs_.DeletePresent(path, /*with_contents=*/false);
  }

  Status DeleteTree(const std::string& directory) override {
    return hdfs_.DeletePresent(directory, /*with_contents=*/true);
  }

 private:
  WebHdfs hdfs_;
};

}  // namespace

Result<std::shared_ptr<Storage>> MakeHdfsStorage(const std::string& uri,
                                                 const std::shared_ptr<StorageAccess>& access) {
  ARROW_ASSIGN_OR_RAISE(const auto settings, access->Current());
  ARROW_ASSIGN_OR_RAISE(auto cluster, HdfsCluster::Find(uri, settings->hdfs));
  return std::make_shared<HdfsStorage>(WebHdfs(std::move(cluster), settings->http));
}

}  // namespace headrace
