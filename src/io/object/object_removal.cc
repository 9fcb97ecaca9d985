#include "io/object/object_removal.h"

#include <optional>
#include <utility>

#include "base/error.h"
#include "io/object/object_file.h"
#include "io/storage_failure.h"

namespace headrace {
namespace {

// Without a key, the request would delete the bucket.
Status CheckNamesObject(const StoreBucket& bucket, const std::string& key) {
  return key.empty() ? Error(ErrorKind::kStorage, "{} is a bucket", bucket.uri()) : Status::OK();
}

bool SaysDeleted(const HttpResponse& response) {
  return response.is_success() || response.status == 404;
}

Result<bool> IsGone(const StoreBucket& bucket, const std::string& key, const ObjectStart& object) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<ObjectStart> found, ReadStartOf(bucket, key, 1));
  if (!found) return true;
  const auto differs_in = [&](const char* name) {
    const auto before = object.headers.find(name);
    const auto now = found->headers.find(name);
    return before != object.headers.end() && now != found->headers.end() && *before != *now;
  };
  return found->size_bytes != object.size_bytes || differs_in("etag") ||
         differs_in("last-modified");
}

// Returns nothing if the object was seen to be gone between two attempts.
Result<std::optional<HttpResponse>> SendDelete(const StoreBucket& bucket, const std::string& key,
                                               const ObjectStart& object, HttpHeaders condition) {
  bool is_first = true;
  bool is_gone = false;
  const auto stop_if_gone = [&]() -> Status {
    if (std::exchange(is_first, false)) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(is_gone, IsGone(bucket, key, object));
    return is_gone ? Status::Cancelled("it is gone") : Status::OK();
  };
  Result<HttpResponse> response = bucket.Send({.method = "DELETE",
                                               .key = key,
                                               .headers = std::move(condition),
                                               .before_attempt = stop_if_gone,
                                               .may_overtake_itself = false});
  if (is_gone) return std::nullopt;
  return response;
}

Status FailureToDelete(const StoreBucket& bucket, const std::string& key,
                       const HttpResponse& response) {
  Status failure = bucket.Failure(key, response);
  if (!response.may_still_arrive()) return failure;
  return MakeError(StorageFailure::kUnansweredDelete,
                   Format("{}, and may still delete it", failure.message()));
}

// An object that the store refuses to give, as from an archive, cannot be told from the next of its
// name. So it gets one attempt.
Status DeleteUnreadable(const StoreBucket& bucket, const std::string& key, const Status& unread) {
  const Result<RangeResponse> again =
      bucket.Get(key, {0, 1}, [](std::string_view /*bytes*/) { return Status::OK(); });
  if (!again.ok() || again->response.is_success() || again->response.is_transient()) return unread;
  bool is_first = true;
  const auto only_once = [&] { return std::exchange(is_first, false) ? Status::OK() : unread; };
  ARROW_ASSIGN_OR_RAISE(const HttpResponse response, bucket.Send({.method = "DELETE",
                                                                  .key = key,
                                                                  .before_attempt = only_once,
                                                                  .may_overtake_itself = false}));
  return SaysDeleted(response) ? Status::OK() : FailureToDelete(bucket, key, response);
}

}  // namespace

Status DeleteKey(const StoreBucket& bucket, const std::string& key) {
  ARROW_RETURN_NOT_OK(CheckNamesObject(bucket, key));
  ARROW_ASSIGN_OR_RAISE(const HttpResponse response, bucket.Send({"DELETE", key}));
  return SaysDeleted(response) ? Status::OK() : bucket.Failure(key, response);
}

Status DeletePresentObject(const StoreBucket& bucket, const std::string& key) {
  ARROW_RETURN_NOT_OK(CheckNamesObject(bucket, key));
  const Result<std::optional<ObjectStart>> read = ReadStartOf(bucket, key, 1);
  if (!read.ok()) return DeleteUnreadable(bucket, key, read.status());
  const std::optional<ObjectStart>& object = *read;
  if (!object) return Status::OK();
  const HttpHeaders condition = bucket.OnlyIfStill(object->headers);
  ARROW_ASSIGN_OR_RAISE(auto response, SendDelete(bucket, key, *object, condition));
  if (response && RefusesHeader(*response) && !condition.empty()) {
    ARROW_ASSIGN_OR_RAISE(response, SendDelete(bucket, key, *object, {}));
  }
  if (!response || SaysDeleted(*response)) return Status::OK();
  // Even if the object is gone, it may be another's request that has deleted it.
  if (!response->may_still_arrive() && IsGone(bucket, key, *object).ValueOr(false))
    return Status::OK();
  return FailureToDelete(bucket, key, *response);
}

}  // namespace headrace
