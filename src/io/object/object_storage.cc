#include "io/object/object_storage.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/worker_pool.h"
#include "io/object/object_file.h"
#include "io/object/object_publication.h"
#include "io/object/object_removal.h"
#include "io/object/object_stream.h"
#include "io/publishing.h"
#include "io/storage_failure.h"

namespace headrace {
namespace {

class ObjectStorage final : public Storage {
 public:
  explicit ObjectStorage(std::shared_ptr<const StoreBucket> bucket) : bucket_(std::move(bucket)) {}

  Result<std::shared_ptr<arrow::io::OutputStream>> Create(const std::string& path) override {
    return CreateObject(bucket_, KeyOf(path));
  }

  Status CheckCanPublish(const std::string& directory) override {
    return PublishesByCondition(PrefixOf(directory)).status();
  }

  PublishResult Publish(const std::string& path, std::string_view content) override {
    if (Status named = CheckIsListedByName(path); !named.ok())
      return {PublishOutcome::kFailed, std::move(named)};
    const Result<bool> by_condition = PublishesByCondition(KeyOf(path));
    if (!by_condition.ok()) return {PublishOutcome::kFailed, by_condition.status()};
    return SettleByReading(*this, path, content,
                           *by_condition ? PutIfAbsent(*bucket_, KeyOf(path), content)
                                         : PublishUnlessSeen(*this, path, content));
  }

  Status Replace(const std::string& path, std::string_view content,
                 Durability /*durability*/) override {
    ARROW_RETURN_NOT_OK(CheckIsListedByName(path));
    return bucket_->Call({"PUT", KeyOf(path), {}, content, Creation::kReplace}).status();
  }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(const std::string& path) override {
    if (KeyOf(path).empty()) return Error(ErrorKind::kStorage, "{} is a bucket", path);
    return OpenObject(bucket_, KeyOf(path));
  }

  Result<std::optional<int64_t>> FileSize(const std::string& path) override {
    if (KeyOf(path).empty()) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(const auto start, ReadStartOf(*bucket_, KeyOf(path), 1));
    if (!start) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(const bool is_marker,
                          start->size_bytes == 0 ? HasMarkerBeside(path) : false);
    return is_marker ? std::nullopt : std::optional(start->size_bytes);
  }

  Result<bool> IsDirectory(const std::string& path) override {
    if (KeyOf(path).empty()) return true;
    ListQuery query = {PrefixOf(path), /*is_recursive=*/true, /*max_keys=*/1};
    do {
      ARROW_ASSIGN_OR_RAISE(ObjectPage page, bucket_->List(query));
      if (!page.objects.empty()) return true;
      query.page_token = std::move(page.next_page_token);
    } while (!query.page_token.empty());
    return HasMarkerBeside(path);
  }

  Result<std::vector<std::string>> List(const std::string& directory) override {
    const std::string prefix = PrefixOf(directory);
    ARROW_ASSIGN_OR_RAISE(ObjectPage all, ListAll({prefix}));
    std::vector<std::string> keys = std::move(all.directories);
    for (ListedObject& object : all.objects) keys.push_back(std::move(object.key));
    std::set<std::string> names;
    for (const std::string& key : keys)
      names.insert(key.substr(prefix.size(), key.find('/', prefix.size()) - prefix.size()));
    names.erase("");
    return std::vector<std::string>(names.begin(), names.end());
  }

  Result<std::vector<StoredFile>> ListTree(const std::string& directory) override {
    ARROW_ASSIGN_OR_RAISE(const ObjectPage all,
                          ListAll({PrefixOf(directory), /*is_recursive=*/true}));
    std::vector<StoredFile> files;
    for (const ListedObject& object : all.objects) {
      if (!object.is_marker)
        files.push_back({bucket_->uri() + object.key, object.size_bytes, object.modified_millis});
    }
    return files;
  }

  Result<bool> CreateDirectory(const std::string& path) override {
    ARROW_ASSIGN_OR_RAISE(const bool exists, IsDirectory(path));
    if (!exists) ARROW_RETURN_NOT_OK(bucket_->Call(bucket_->PutMarker(KeyOf(path))));
    return !exists;
  }

  Status PrepareDirectory(const std::string& /*path*/) override { return Status::OK(); }
  Status SyncDirectory(const std::string& /*path*/) override { return Status::OK(); }

  Status MoveDirectory(const std::string& source, const std::string& /*target*/) override {
    return Error(ErrorKind::kUnsupported,
                 "{} cannot be renamed, as its store has no such operation", source);
  }

  Status Delete(const std::string& path) override {
    return HasUniqueName(path) ? DeleteKey(*bucket_, KeyOf(path))
                               : DeletePresentObject(*bucket_, KeyOf(path));
  }

  // Where markers are real directories, each must be empty before it can go.
  Status DeleteTree(const std::string& directory) override {
    ARROW_ASSIGN_OR_RAISE(ObjectPage all, ListAll({PrefixOf(directory), /*is_recursive=*/true}));
    std::vector<std::string> files;
    std::set<std::string, std::greater<>> markers;
    for (ListedObject& object : all.objects) {
      if (object.is_marker) {
        markers.insert(std::move(object.key));
      } else {
        files.push_back(bucket_->uri() + object.key);
      }
    }
    ARROW_ASSIGN_OR_RAISE(const bool has_marker, HasMarkerBeside(directory));
    if (has_marker) markers.insert(KeyOf(directory));
    ARROW_RETURN_NOT_OK(DeleteAll(files));
    for (const std::string& marker : markers) ARROW_RETURN_NOT_OK(DeleteKey(*bucket_, marker));
    return Status::OK();
  }

 private:
  // Whichever error comes first, it must say if any request may still arrive.
  Status DeleteAll(const std::vector<std::string>& files) {
    std::atomic<bool> is_any_unanswered = false;
    ARROW_ASSIGN_OR_RAISE(const auto pool, WorkerPool::ForRequests());
    const Status status = pool->ParallelFor(files.size(), [&](size_t index) {
      Status deleted = Delete(files[index]);
      if (HasFailure(deleted, StorageFailure::kUnansweredDelete)) is_any_unanswered = true;
      return deleted;
    });
    return is_any_unanswered ? MakeError(StorageFailure::kUnansweredDelete, status.message())
                             : status;
  }

  std::string KeyOf(const std::string& path) const {
    return path.substr(std::min(path.size(), bucket_->uri().size()));
  }

  std::string PrefixOf(const std::string& directory) const {
    const std::string key = KeyOf(directory);
    return key.empty() ? key : key + "/";
  }

  // Tags, branches and consumers are found by listing them, and what is not found protects no file.
  // A listing is XML, which cannot hold every character.
  Status CheckIsListedByName(const std::string& path) const {
    const auto is_changed = [&](unsigned char letter) {
      return letter < ' ' || (letter == '\\' && bucket_->TakesBackslashForSlash());
    };
    if (std::ranges::none_of(path, is_changed) && path.find("\uFFFE") == std::string::npos &&
        path.find("\uFFFF") == std::string::npos)
      return Status::OK();
    return Error(ErrorKind::kInvalidArgument,
                 "{} has a character that its store would list as another", Quote(path));
  }

  // If not, and there is no error, a single writer has been declared.
  Result<bool> PublishesByCondition(const std::string& key) const {
    ARROW_ASSIGN_OR_RAISE(const bool is_safe, HeedsConditions(*bucket_, key));
    ARROW_ASSIGN_OR_RAISE(const auto settings, bucket_->Settings());
    if (!is_safe) ARROW_RETURN_NOT_OK(CheckHasSingleWriter(*settings, bucket_->uri()));
    return is_safe;
  }

  // Whether the directory has a marker that is not listed with its content.
  Result<bool> HasMarkerBeside(const std::string& directory) const {
    const std::string key = KeyOf(directory);
    if (key.empty() || bucket_->PutMarker(key).key != key) return false;
    ARROW_ASSIGN_OR_RAISE(const ObjectPage all, ListAll({key}));
    return std::ranges::count(all.directories, key + "/") > 0 ||
           std::ranges::any_of(all.objects, [&](const ListedObject& object) {
             return object.is_marker && object.key == key;
           });
  }

  // Files are deleted by what a listing says, so it must not name any beyond what was asked for.
  Result<ObjectPage> ListAll(ListQuery query) const {
    const auto is_asked_for = [&](const std::string& key) { return key.starts_with(query.prefix); };
    ObjectPage all;
    do {
      ARROW_ASSIGN_OR_RAISE(ObjectPage page, bucket_->List(query));
      if (!std::ranges::all_of(page.objects, is_asked_for, &ListedObject::key) ||
          !std::ranges::all_of(page.directories, is_asked_for) ||
          (!query.page_token.empty() && page.next_page_token == query.page_token)) {
        return Error(ErrorKind::kStorage, "{}{}: the server's listing does not follow the request",
                     bucket_->uri(), query.prefix);
      }
      std::ranges::move(page.objects, std::back_inserter(all.objects));
      std::ranges::move(page.directories, std::back_inserter(all.directories));
      query.page_token = std::move(page.next_page_token);
    } while (!query.page_token.empty());
    return all;
  }

  std::shared_ptr<const StoreBucket> bucket_;
};

}  // namespace

std::shared_ptr<Storage> MakeObjectStorage(std::shared_ptr<const StoreBucket> bucket) {
  return std::make_shared<ObjectStorage>(std::move(bucket));
}

}  // namespace headrace
