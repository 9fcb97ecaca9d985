#include "io/object/object_file.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "io/ranged_file.h"

namespace headrace {
namespace {

// To a client that may list only some prefixes, S3 can deny that a key is missing.
Result<bool> SaysMissing(const StoreBucket& bucket, const std::string& key,
                         const HttpResponse& response) {
  const std::string code = ErrorCodeOf(response);
  if (response.status == 404) return code != "NoSuchBucket" && code != "ContainerNotFound";
  if (code != "AccessDenied") return false;
  const Result<ObjectPage> page = bucket.List({key, /*is_recursive=*/true, /*max_keys=*/1});
  if (!page.ok()) return false;
  return page->objects.empty() ? page->next_page_token.empty() : page->objects[0].key != key;
}

class ObjectFile final : public RangedFile {
 public:
  ObjectFile(std::shared_ptr<const StoreBucket> bucket, std::string key, ObjectStart start)
      : RangedFile(start.size_bytes),
        bucket_(std::move(bucket)),
        key_(std::move(key)),
        start_(std::move(start)) {}

 private:
  Status Fetch(int64_t offset, std::span<char> out) const override {
    const auto give = [&](std::string_view bytes) {
      std::ranges::copy(bytes, out.begin());
      out = out.subspan(bytes.size());
      offset += std::ssize(bytes);
      return Status::OK();
    };
    if (offset < std::ssize(start_.first_bytes))
      ARROW_RETURN_NOT_OK(give(std::string_view(start_.first_bytes).substr(offset, out.size())));
    if (out.empty()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const RangeResponse answer,
                          bucket_->Get(key_, {offset, std::ssize(out), start_.version}, give));
    if (!answer.response.is_success()) return bucket_->Failure(key_, answer.response);
    if (out.empty()) return Status::OK();
    return Error(ErrorKind::kStorage, "{}{}: it changed while it was being read", bucket_->uri(),
                 key_);
  }

  std::shared_ptr<const StoreBucket> bucket_;
  std::string key_;
  ObjectStart start_;
};

}  // namespace

// A GET serves for the size too, since the failure of a HEAD has no body to say its cause.
Result<std::optional<ObjectStart>> ReadStartOf(const StoreBucket& bucket, const std::string& key,
                                               int64_t max_bytes) {
  ObjectStart start;
  const auto keep = [&](std::string_view bytes) {
    start.first_bytes += bytes;
    return Status::OK();
  };
  ARROW_ASSIGN_OR_RAISE(RangeResponse answer, bucket.Get(key, {0, max_bytes}, keep));
  if (answer.response.status == 416) return start;  // It is empty, so it has no first byte.
  if (!answer.response.is_success()) {
    ARROW_ASSIGN_OR_RAISE(const bool is_missing, SaysMissing(bucket, key, answer.response));
    if (is_missing) return std::nullopt;
    return bucket.Failure(key, answer.response);
  }
  const int64_t read_bytes = std::ssize(start.first_bytes);
  start.size_bytes = answer.total_bytes.value_or(read_bytes < max_bytes ? read_bytes : -1);
  if (start.size_bytes < read_bytes)
    return Error(ErrorKind::kStorage, "{}{}: the server gave no size", bucket.uri(), key);
  start.version = std::move(answer.version);
  start.headers = std::move(answer.response.headers);
  return start;
}

Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenObject(
    std::shared_ptr<const StoreBucket> bucket, std::string key) {
  constexpr int64_t kFirstReadBytes = int64_t{256} << 10;
  ARROW_ASSIGN_OR_RAISE(auto start, ReadStartOf(*bucket, key, kFirstReadBytes));
  if (!start)
    return Error(ErrorKind::kStorage, "{}{}: there is no such object", bucket->uri(), key);
  return std::make_shared<ObjectFile>(std::move(bucket), std::move(key), std::move(*start));
}

}  // namespace headrace
