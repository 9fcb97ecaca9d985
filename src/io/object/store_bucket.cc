#include "io/object/store_bucket.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <pugixml.hpp>

#include "base/crypto.h"
#include "base/error.h"
#include "base/text.h"
#include "io/storage_failure.h"

namespace headrace {
namespace {

// Failures that pass, though their status is not one of those that say so. S3 can even report an
// internal error under 200, if it has begun to answer by then.
bool HasPassingCause(const HttpResponse& response) {
  const std::string code = ErrorCodeOf(response);
  return code == "ConditionalRequestConflict" || code == "OperationAborted" ||
         code == "RequestTimeout" || code == "InternalError" || code == "SlowDown";
}

bool IsPlainName(std::string_view name) {
  return std::ranges::all_of(name, [](unsigned char letter) {
    return absl::ascii_isalnum(letter) || letter == '.' || letter == '-' || letter == '_';
  });
}

}  // namespace

// The rest of the answer is never shown, since it can repeat the request's credentials.
std::string ErrorCodeOf(const HttpResponse& response) {
  constexpr size_t kLongestCode = 64;
  if (response.body.find("<Error") == std::string::npos) return "";
  pugi::xml_document answer;
  answer.load_buffer(response.body.data(), response.body.size());
  const std::string code = answer.child("Error").child_value("Code");
  return code.size() <= kLongestCode && IsPlainName(code) ? code : "";
}

bool RefusesCredentials(const HttpResponse& response) {
  const std::string code = ErrorCodeOf(response);
  return response.status == 401 || (response.status == 403 && code != "AccessDenied") ||
         (response.status == 400 && code.find("Token") != std::string::npos);
}

bool RefusesHeader(const HttpResponse& response) {
  return response.status == 501 || (response.status == 400 && !RefusesCredentials(response));
}

std::string BucketRoot(std::string_view endpoint, std::string_view name, bool uses_path_style) {
  if (uses_path_style) return Format("{}/{}", endpoint, name);
  const size_t host = endpoint.find("://") + 3;
  return Format("{}{}.{}", endpoint.substr(0, host), name, endpoint.substr(host));
}

std::string UrlOf(std::string root, const BucketRequest& request) {
  const bool has_path = root.find('/', root.find("://") + 3) != std::string::npos;
  if (!request.key.empty() || !has_path) root += Format("/{}", UrlEscaped(request.key, "/"));
  return request.query.empty() ? root : root + "?" + QueryText(request.query);
}

Status CheckBucketName(std::string_view name) {
  if (!name.empty() && absl::ascii_isalnum(name.front()) && IsPlainName(name)) return Status::OK();
  return Error(ErrorKind::kInvalidArgument, "{} cannot be the name of a bucket", Quote(name));
}

std::string_view StoreBucket::authority() const {
  const std::string_view rest = std::string_view(uri_).substr(uri_.find("://") + 3);
  return rest.substr(0, rest.size() - 1);
}

// The call must not outlive `request`.
Result<std::pair<HttpClient, HttpCall>> StoreBucket::Prepare(const BucketRequest& request) const {
  constexpr int32_t kMaxRemedies = 3;
  struct Attempts {
    std::shared_ptr<const StorageSettings> settings;  // Those of the latest.
    int32_t remedy_count = 0;
  };
  const auto attempts = std::make_shared<Attempts>();
  ARROW_ASSIGN_OR_RAISE(attempts->settings, Settings());

  HttpCall call = {{request.method, "", request.headers, request.body}};
  call.may_overtake_itself = request.may_overtake_itself;
  if (request.method == "PUT" && !request.has_checksum) {
    // Every store checks this one, and a bucket with Object Lock takes nothing without.
    ARROW_ASSIGN_OR_RAISE(const std::string checksum, Digest(Hash::kMd5, request.body));
    call.request.headers["content-md5"] = absl::Base64Escape(checksum);
  }
  if (request.creation != Creation::kNone)
    call.request.headers.emplace("content-type", "application/octet-stream");
  call.sign = [this, attempts, &request](HttpRequest& http) -> Status {
    if (request.before_attempt) ARROW_RETURN_NOT_OK(request.before_attempt());
    ARROW_ASSIGN_OR_RAISE(attempts->settings, Settings());
    return Sign(*attempts->settings, request, http);
  };
  call.is_worth_repeating = [this, attempts](const HttpResponse& response) {
    if (HasPassingCause(response)) return true;
    if (response.is_success() || ++attempts->remedy_count > kMaxRemedies) return false;
    return LearnFrom(*attempts->settings, response) ||
           (RefusesCredentials(response) && access_->Renew(*attempts->settings));
  };
  return std::pair(HttpClient(HttpSettingsIn(*attempts->settings)), std::move(call));
}

Result<HttpResponse> StoreBucket::Send(const BucketRequest& request) const {
  ARROW_ASSIGN_OR_RAISE(const auto prepared, Prepare(request));
  return Annotate(prepared.first.Send(prepared.second), uri_ + request.key);
}

Result<RangeResponse> StoreBucket::Get(const std::string& key, ByteRange range,
                                       const ByteSink& sink) const {
  const BucketRequest request = {"GET", key};
  ARROW_ASSIGN_OR_RAISE(auto prepared, Prepare(request));
  return Annotate(GetRange(prepared.first, std::move(prepared.second), std::move(range), sink),
                  uri_ + key);
}

Result<HttpResponse> StoreBucket::Call(const BucketRequest& request) const {
  ARROW_ASSIGN_OR_RAISE(HttpResponse response, Send(request));
  ARROW_RETURN_NOT_OK(CheckSuccess(request, response));
  return response;
}

Status StoreBucket::CheckSuccess(const BucketRequest& request, const HttpResponse& response) const {
  if (response.is_success() && ErrorCodeOf(response).empty()) return Status::OK();
  const auto prefix = request.query.find("prefix");
  return Failure(prefix == request.query.end() ? request.key : prefix->second, response);
}

HttpHeaders StoreBucket::OnlyIfStill(const HttpHeaders& read) const {
  const auto tag = read.find("etag");
  if (tag == read.end() || tag->second.starts_with("W/")) return {};
  return {{"if-match", tag->second}};
}

Status StoreBucket::Failure(const std::string& key, const HttpResponse& response) const {
  const std::string code = ErrorCodeOf(response);
  std::string message =
      Format("{}{}: {}{}{}", uri_, key, response.Describe(), code.empty() ? "" : " ", code);
  return response.status == 507 || code.ends_with("QuotaExceeded")
             ? MakeError(StorageFailure::kStoreIsFull, std::move(message))
             : MakeError(ErrorKind::kStorage, std::move(message));
}

}  // namespace headrace
