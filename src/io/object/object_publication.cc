#include "io/object/object_publication.h"

#include <chrono>

#include "base/error.h"
#include "io/object/memo.h"

namespace headrace {
namespace {

// The first put has no condition, so that a refusal of the second can only be about that.
Result<bool> TryConditionOn(const StoreBucket& bucket, const std::string& key) {
  ARROW_RETURN_NOT_OK(bucket.Call({"PUT", key, {}, "first", Creation::kReplace}));
  ARROW_ASSIGN_OR_RAISE(const HttpResponse response,
                        bucket.Send({"PUT", key, {}, "second", Creation::kIfAbsent}));
  if (bucket.SaysKeyIsTaken(response)) return true;
  if (response.is_success() || RefusesHeader(response)) return false;
  return bucket.Failure(key, response);
}

}  // namespace

Result<bool> HeedsConditions(const StoreBucket& bucket, const std::string& key) {
  ARROW_ASSIGN_OR_RAISE(const auto settings, bucket.Settings());
  const std::string_view server = bucket.OtherServer(*settings);
  if (server.empty()) return true;
  const std::string subject = Format("conditions of {} at {}", bucket.uri(), server);
  if (const std::optional<bool> known = Memo<bool>::Find(subject)) return *known;

  const std::string trial_path = TemporaryPathFor(ParentOf(bucket.uri() + key) + "/trial");
  const std::string trial_key = trial_path.substr(bucket.uri().size());
  const Result<bool> heeds = TryConditionOn(bucket, trial_key);
  ARROW_UNUSED(bucket.Send({"DELETE", trial_key}));
  if (heeds.ok()) Memo<bool>::Keep(subject, *heeds, std::chrono::hours(1));
  return heeds;
}

PublishResult PutIfAbsent(const StoreBucket& bucket, const std::string& key,
                          std::string_view content) {
  const Result<HttpResponse> response = bucket.Send({"PUT", key, {}, content, Creation::kIfAbsent});
  // An earlier attempt may have been sent before the one that could not be.
  if (!response.ok()) return {PublishOutcome::kUnknown, response.status()};
  if (response->is_success()) return {PublishOutcome::kPublished};
  if (response->follows_doubt || response->is_in_doubt())
    return {PublishOutcome::kUnknown, bucket.Failure(key, *response)};
  if (bucket.SaysKeyIsTaken(*response)) return {PublishOutcome::kAlreadyExists};
  return {PublishOutcome::kFailed, bucket.Failure(key, *response)};
}

}  // namespace headrace
