// Google Cloud Storage, by its XML API. "Only if absent" is `x-goog-if-generation-match: 0`.

#include <absl/strings/escaping.h>

#include <utility>

#include <arrow/buffer.h>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "io/cloud/buckets.h"
#include "io/cloud/oauth.h"
#include "io/cloud/s3_api.h"
#include "io/local/local_storage.h"

namespace headrace {
namespace {

constexpr std::string_view kGoogleTokenUrl = "https://oauth2.googleapis.com/token";

// A service account proves itself by a JSON Web Token that its key has signed.
Result<std::string> AssertionOf(const Json& account, const std::string& token_url) {
  constexpr int64_t kLifetimeSeconds = 3600;
  const int64_t now_seconds = Clock().NowMillis() / 1000;
  const Json header = {{"alg", "RS256"}, {"typ", "JWT"}};
  const Json claims = {{"iss", account.at("client_email")},
                       {"scope", "https://www.googleapis.com/auth/devstorage.read_write"},
                       {"aud", token_url},
                       {"iat", now_seconds},
                       {"exp", now_seconds + kLifetimeSeconds}};
  const std::string text =
      absl::WebSafeBase64Escape(header.dump()) + "." + absl::WebSafeBase64Escape(claims.dump());
  ARROW_ASSIGN_OR_RAISE(const std::string signature,
                        SignWithRsa(account.at("private_key").get<std::string>(), text));
  return text + "." + absl::WebSafeBase64Escape(signature);
}

Result<TokenRequest> RequestByCredentials(const Json& credentials) {
  const auto member = [&](const char* name) { return credentials.at(name).get<std::string>(); };
  const std::string url = credentials.value("token_uri", std::string(kGoogleTokenUrl));
  if (member("type") == "service_account") {
    ARROW_ASSIGN_OR_RAISE(std::string assertion, AssertionOf(credentials, url));
    return TokenRequest{url,
                        {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
                         {"assertion", std::move(assertion)}}};
  }
  if (member("type") == "authorized_user") {
    return TokenRequest{url,
                        {{"grant_type", "refresh_token"},
                         {"client_id", member("client_id")},
                         {"client_secret", member("client_secret")},
                         {"refresh_token", member("refresh_token")}}};
  }
  return Error(ErrorKind::kUnsupported,
               "credentials of the type {} are not supported; give the storage option "
               "'gcs.access-token'",
               Quote(member("type")));
}

Result<TokenRequest> GoogleTokenRequest(const GcsSettings& gcs) {
  if (gcs.credentials_file.empty()) {
    return TokenRequest{
        Format("http://{}/computeMetadata/v1/instance/service-accounts/default/token",
               gcs.metadata_host),
        {},
        {{"metadata-flavor", "Google"}}};
  }
  ARROW_ASSIGN_OR_RAISE(const auto text, MakeLocalStorage()->ReadAll(gcs.credentials_file));
  Result<TokenRequest> request =
      ReadJson(std::string_view(*text), ErrorKind::kInvalidData, RequestByCredentials);
  // The parser's own message would quote the file.
  if (!request.ok() && KindOf(request.status()) == ErrorKind::kInvalidData)
    request = Error(ErrorKind::kInvalidArgument, "it is no file of Google's credentials");
  return Annotate(std::move(request), gcs.credentials_file);
}

std::string GoogleTokenSubject(const GcsSettings& gcs) {
  return Format("Google's token for {} or {}", gcs.credentials_file, gcs.metadata_host);
}

class GcsBucket final : public S3ApiBucket {
 public:
  using S3ApiBucket::S3ApiBucket;

  std::string_view OtherServer(const StorageSettings& settings) const override {
    return settings.gcs.endpoint;
  }
  HttpHeaders OnlyIfStill(const HttpHeaders& read) const override {
    const auto generation = read.find("x-goog-generation");
    if (generation == read.end()) return {};
    return {{"x-goog-if-generation-match", generation->second}};
  }

 private:
  Status Sign(const StorageSettings& settings, const BucketRequest& request,
              HttpRequest& http) const override {
    const GcsSettings& gcs = settings.gcs;
    ARROW_RETURN_NOT_OK(CheckBucketName(authority()));
    http.url =
        UrlOf(BucketRoot(gcs.endpoint.empty() ? "https://storage.googleapis.com" : gcs.endpoint,
                         authority(), /*uses_path_style=*/true),
              request);
    // A cache would serve a public object for an hour after it has changed or gone.
    if (request.creation != Creation::kNone) http.headers["cache-control"] = "no-store";
    if (request.creation == Creation::kIfAbsent) http.headers["x-goog-if-generation-match"] = "0";
    if (gcs.is_anonymous) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::string token,
                          gcs.access_token.empty()
                              ? AccessToken(GoogleTokenSubject(gcs), settings.http,
                                            [&] { return GoogleTokenRequest(gcs); })
                              : gcs.access_token);
    http.headers["authorization"] = "Bearer " + token;
    return Status::OK();
  }

  bool LearnFrom(const StorageSettings& settings, const HttpResponse& response) const override {
    const GcsSettings& gcs = settings.gcs;
    if (response.status != 401 || gcs.is_anonymous || !gcs.access_token.empty()) return false;
    ForgetAccessToken(GoogleTokenSubject(gcs));
    return true;
  }
};

}  // namespace

BucketPtr MakeGcsBucket(std::string uri, std::shared_ptr<StorageAccess> access) {
  return std::make_shared<GcsBucket>(std::move(uri), std::move(access));
}

}  // namespace headrace
