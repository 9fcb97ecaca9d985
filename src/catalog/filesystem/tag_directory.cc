#include "catalog/filesystem/tag_directory.h"

#include <arrow/buffer.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "io/deletion_mark.h"

namespace headrace {
namespace {

constexpr std::string_view kTagPrefix = "tag-";

// Java keeps a directory of its own under this name.
constexpr std::string_view kReservedName = "success-file";

}  // namespace

Result<std::string> TagDirectory::PathOf(std::string_view name) const {
  if (Trim(name).empty() || !IsUtf8(name) || !IsFileName(name) || name == kReservedName) {
    return Error(ErrorKind::kInvalidArgument, "{} cannot be the name of a tag", Quote(name));
  }
  return Format("{}/{}{}", path_, kTagPrefix, name);
}

Status TagDirectory::CheckExists(std::string_view name) const {
  ARROW_ASSIGN_OR_RAISE(const std::string path, PathOf(name));
  ARROW_ASSIGN_OR_RAISE(const auto size_bytes, table_->storage().FileSize(path));
  if (size_bytes) return Status::OK();
  return Error(ErrorKind::kTagNotFound, "there is no tag {} in {}", Quote(name), ParentOf(path_));
}

std::string TagDirectory::SuccessPathOf(std::string_view name) const {
  return Format("{}/{}{}/{}_SUCCESS", path_, kTagPrefix, kReservedName, name);
}

Status TagDirectory::Create(std::string_view name, const TagFile& tag) const {
  ARROW_ASSIGN_OR_RAISE(const std::string path, PathOf(name));
  ARROW_RETURN_NOT_OK(table_->storage().PrepareDirectory(path_));
  const PublishResult result = table_->storage().Publish(path, tag.ToTagJson());
  if (result.outcome != PublishOutcome::kAlreadyExists) return result.error;
  return Error(ErrorKind::kTagExists, "the tag {} exists already", Quote(name));
}

Status TagDirectory::Replace(std::string_view name, const TagFile& tag) const {
  ARROW_ASSIGN_OR_RAISE(const std::string path, PathOf(name));
  ARROW_RETURN_NOT_OK(CheckHasNoMark(table_->storage(), path));
  ARROW_RETURN_NOT_OK(table_->storage().PrepareDirectory(path_));
  ARROW_RETURN_NOT_OK(table_->storage().Replace(path, tag.ToTagJson(), Durability::kWhole));
  return table_->storage().SyncDirectory(path_);
}

Status TagDirectory::MarkSuccess(std::string_view name) const {
  ARROW_RETURN_NOT_OK(CheckExists(name));
  const std::string path = SuccessPathOf(name);
  const int64_t now_millis = table_->environment.clock->NowMillis();
  const Json times = {{"creationTime", now_millis}, {"modificationTime", now_millis}};
  ARROW_RETURN_NOT_OK(table_->storage().PrepareDirectory(ParentOf(path)));
  return table_->storage().Replace(path, PrintJson(times), Durability::kWhole);
}

Result<TagFile> TagDirectory::Read(std::string_view name) const {
  ARROW_ASSIGN_OR_RAISE(const std::string path, PathOf(name));
  Result<TagFile> tag = TagFile::Read(table_->storage(), path);
  if (!tag.ok()) ARROW_RETURN_NOT_OK(CheckExists(name));
  return tag;
}

Status TagDirectory::Delete(std::string_view name) const {
  Storage& storage = table_->storage();
  ARROW_RETURN_NOT_OK(CheckExists(name));
  ARROW_ASSIGN_OR_RAISE(const std::string path, PathOf(name));
  const auto before = IsLocal(path) ? nullptr : storage.ReadAll(path).ValueOr(nullptr);
  ARROW_RETURN_NOT_OK(RunUnderMark(storage, {path, {path}}, [&] {
    // Placing the mark took a while, in which another tag may have got the name.
    const auto now = before ? storage.ReadAll(path).ValueOr(nullptr) : nullptr;
    if (now && !now->Equals(*before))
      return Error(ErrorKind::kTagNotFound, "the tag {} was replaced meanwhile", Quote(name));
    const std::string success_path = SuccessPathOf(name);
    ARROW_ASSIGN_OR_RAISE(const bool has_successes, storage.IsDirectory(ParentOf(success_path)));
    if (has_successes) ARROW_RETURN_NOT_OK(storage.Delete(success_path));
    return storage.Delete(path);
  }));
  return storage.SyncDirectory(path_);
}

Result<std::vector<std::string>> TagDirectory::Names() const {
  ARROW_ASSIGN_OR_RAISE(const auto files, table_->storage().List(path_));
  std::vector<std::string> names;
  for (const std::string& file : files) {
    if (file.starts_with(kTagPrefix) && file.substr(kTagPrefix.size()) != kReservedName)
      names.push_back(file.substr(kTagPrefix.size()));
  }
  return names;
}

}  // namespace headrace
