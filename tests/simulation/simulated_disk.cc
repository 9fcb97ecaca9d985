#include "simulation/simulated_disk.h"

#include <utility>

#include <arrow/buffer.h>
#include <arrow/io/memory.h>

#include "base/error.h"

namespace headrace::testing {

class SimulatedDisk::Stream final : public arrow::io::OutputStream {
 public:
  Stream(SimulatedDisk& disk, std::string path, Name content)
      : disk_(&disk), path_(std::move(path)), content_(std::move(content)) {}

  Status Write(const void* data, int64_t size) override {
    position_ += size;
    return disk_->Call("write", path_, [&] {
      content_->bytes.append(static_cast<const char*>(data), size);
      return Status::OK();
    });
  }
  Status Close() override {
    is_closed_ = true;
    return disk_->Call("close", path_, [&] {
      content_->is_synced = disk_->defect_ != Defect::kNoFileSync;
      return Status::OK();
    });
  }
  bool closed() const override { return is_closed_; }
  Result<int64_t> Tell() const override { return position_; }

 private:
  SimulatedDisk* disk_;
  std::string path_;
  Name content_;
  int64_t position_ = 0;
  bool is_closed_ = false;
};

uint64_t SimulatedDisk::Draw(std::string_view call, const std::string& path) {
  const size_t place = std::hash<std::string_view>()(call) ^ std::hash<std::string>()(path);
  uint64_t bits = place + (seed_ * 0x9E3779B97F4A7C15U) + (++draw_counts_[place] << 40);
  for (int round = 0; round < 2; ++round) bits = (bits ^ (bits >> 31)) * 0xBF58476D1CE4E5B9U;
  return bits >> 16;
}

Status SimulatedDisk::Call(std::string_view call, const std::string& path,
                           const std::function<Status()>& act) {
  const std::scoped_lock lock(mutex_);
  if (is_down_) return Error(ErrorKind::kStorage, "the power is off");
  if (fault_period_ == 0 || Draw(call, path) % fault_period_ != 0) return act();
  const uint64_t fault = Draw("fault", path);
  if (fault % 2 == 0) ARROW_UNUSED(act());
  is_down_ = fault % 4 >= 2;
  return Error(ErrorKind::kStorage, "injected fault in {} of {}", call, path);
}

void SimulatedDisk::Bind(const std::string& path, Name content) {
  before_unsynced_change_.try_emplace(path, files_[path]);
  files_[path] = std::move(content);
  if (!files_[path]) files_.erase(path);
}

uint64_t SimulatedDisk::SetFaultPeriod(uint64_t period) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(fault_period_, period);
}

void SimulatedDisk::Restart() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [path, before] : std::exchange(before_unsynced_change_, {})) {
    if (Draw("undo", path) % 2 == 0) Bind(path, before);
  }
  before_unsynced_change_.clear();
  for (const auto& [path, content] : files_) {
    if (!std::exchange(content->is_synced, true))
      content->bytes.resize(Draw("cut", path) % (content->bytes.size() + 1));
  }
  is_down_ = false;
}

Result<std::shared_ptr<arrow::io::OutputStream>> SimulatedDisk::Create(const std::string& path) {
  const Name content = std::make_shared<Content>();
  ARROW_RETURN_NOT_OK(Call("create", path, [&] {
    if (files_.contains(path)) return Error(ErrorKind::kStorage, "{} exists", path);
    Bind(path, content);
    return Status::OK();
  }));
  return std::make_shared<Stream>(*this, path, content);
}

PublishResult SimulatedDisk::Publish(const std::string& path, std::string_view content) {
  if (rival_ && path.find("/snapshot/") != std::string::npos) std::exchange(rival_, nullptr)();
  if (Status drafted = Call("draft", path, [] { return Status::OK(); }); !drafted.ok())
    return {PublishOutcome::kFailed, drafted};
  bool is_taken = false;
  Status status = Call("link", path, [&] {
    is_taken = files_.contains(path) && defect_ != Defect::kReplacingRename;
    if (!is_taken) Bind(path, std::make_shared<Content>(Content{std::string(content), true}));
    return Status::OK();
  });
  if (status.ok() && is_taken) return {PublishOutcome::kAlreadyExists};
  if (status.ok()) status = SyncDirectory(ParentOf(path));
  return {status.ok() ? PublishOutcome::kPublished : PublishOutcome::kUnknown, status};
}

Status SimulatedDisk::Replace(const std::string& path, std::string_view content,
                              Durability durability) {
  return Call("replace", path, [&] {
    Bind(path, std::make_shared<Content>(
                   Content{std::string(content), durability == Durability::kWhole}));
    return Status::OK();
  });
}

Result<std::shared_ptr<arrow::io::RandomAccessFile>> SimulatedDisk::Open(const std::string& path) {
  std::string bytes;
  ARROW_RETURN_NOT_OK(Call("open", path, [&] {
    if (!files_.contains(path)) return Error(ErrorKind::kStorage, "there is no {}", path);
    bytes = files_[path]->bytes;
    return Status::OK();
  }));
  return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(bytes)));
}

Result<std::optional<int64_t>> SimulatedDisk::FileSize(const std::string& path) {
  std::optional<int64_t> size;
  ARROW_RETURN_NOT_OK(Call("size", path, [&] {
    if (files_.contains(path)) size = std::ssize(files_[path]->bytes);
    return Status::OK();
  }));
  return size;
}

Result<std::vector<StoredFile>> SimulatedDisk::ListTree(const std::string& directory) {
  std::vector<StoredFile> found;
  ARROW_RETURN_NOT_OK(Call("list", directory, [&] {
    for (auto file = files_.lower_bound(directory + "/");
         file != files_.end() && IsInside(file->first, directory); ++file)
      found.push_back({file->first, std::ssize(file->second->bytes), 0});
    return Status::OK();
  }));
  return found;
}

Result<std::vector<std::string>> SimulatedDisk::List(const std::string& directory) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<StoredFile> files, ListTree(directory));
  std::set<std::string> names;
  for (const StoredFile& file : files) {
    const std::string below = file.path.substr(directory.size() + 1);
    names.insert(below.substr(0, below.find('/')));
  }
  return std::vector(names.begin(), names.end());
}

Result<bool> SimulatedDisk::IsDirectory(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<StoredFile> files, ListTree(path));
  return !files.empty();
}

Result<bool> SimulatedDisk::CreateDirectory(const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const bool exists, IsDirectory(path));
  return !exists;
}

Status SimulatedDisk::SyncDirectory(const std::string& path) {
  return Call("sync", path, [&] {
    std::erase_if(before_unsynced_change_, [&](const auto& change) {
      return defect_ != Defect::kNoDirectorySync && ParentOf(change.first) == path;
    });
    return Status::OK();
  });
}

Status SimulatedDisk::Delete(const std::string& path) {
  return Call("delete", path, [&] {
    Bind(path, nullptr);
    return Status::OK();
  });
}

Status SimulatedDisk::MoveDirectory(const std::string& source, const std::string& /*target*/) {
  return Error(ErrorKind::kUnsupported, "no simulation moves {}", source);
}

Status SimulatedDisk::DeleteTree(const std::string& directory) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<StoredFile> files, ListTree(directory));
  for (const StoredFile& file : files) {
    ARROW_RETURN_NOT_OK(Delete(file.path));
    ARROW_RETURN_NOT_OK(SyncDirectory(ParentOf(file.path)));
  }
  // A directory that is gone takes along the files whose deletion was not synced.
  const std::scoped_lock lock(mutex_);
  std::erase_if(before_unsynced_change_,
                [&](const auto& change) { return IsInside(change.first, directory); });
  return Status::OK();
}

}  // namespace headrace::testing
