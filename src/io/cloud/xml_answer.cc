#include "io/cloud/xml_answer.h"

#include <absl/time/time.h>

#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace headrace {

Result<pugi::xml_document> CallForXml(const StoreBucket& bucket, const BucketRequest& request,
                                      const char* root) {
  ARROW_ASSIGN_OR_RAISE(const HttpResponse response, bucket.Send(request));
  return XmlIn(response, bucket, request, root);
}

Result<pugi::xml_document> XmlIn(const HttpResponse& response, const StoreBucket& bucket,
                                 const BucketRequest& request, const char* root) {
  // Keys must come through as they are, white space and all.
  constexpr unsigned kFlags =
      pugi::parse_escapes | pugi::parse_cdata | pugi::parse_ws_pcdata_single;
  ARROW_RETURN_NOT_OK(bucket.CheckSuccess(request, response));
  pugi::xml_document answer;
  if (answer.load_buffer(response.body.data(), response.body.size(), kFlags) &&
      !answer.child(root).empty())
    return answer;
  return Error(ErrorKind::kStorage, "{}{}: the server's answer is no {}; check the endpoint",
               bucket.uri(), request.key, root);
}

Result<ListedObject> ParseListedObject(const StoreBucket& bucket, std::string key,
                                       std::string_view size, const char* time,
                                       const char* time_format) {
  const std::optional<int64_t> size_bytes = ParseNumber<int64_t>(size);
  absl::Time modified;
  if (!size_bytes || !absl::ParseTime(time_format, time, &modified, nullptr)) {
    return Error(ErrorKind::kStorage, "{}{}: the server lists it without a size or time",
                 bucket.uri(), key);
  }
  const bool is_marker = key.ends_with('/');
  return ListedObject{std::move(key), *size_bytes, absl::ToUnixMillis(modified), is_marker};
}

}  // namespace headrace
