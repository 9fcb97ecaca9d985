// Aliyun OSS, by its own API. "Only if absent" is `x-oss-forbid-overwrite: true`, which a bucket
// with versions ignores.

#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "io/cloud/buckets.h"
#include "io/cloud/s3_api.h"
#include "io/cloud/signature_v4.h"

namespace headrace {
namespace {

// The path names the bucket even if the URL does not, and a parameter with no value has no "=".
std::string CanonicalOssRequest(std::string_view bucket, const BucketRequest& request,
                                const HttpHeaders& headers) {
  std::vector<std::string> parameters;
  for (const auto& [name, value] : request.query)
    parameters.push_back(value.empty() ? name : Format("{}={}", name, UrlEscaped(value)));
  std::string lines;
  for (const auto& [name, value] : headers) {
    if (name.starts_with("x-oss-") || name == "content-type" || name == "content-md5")
      lines += Format("{}:{}\n", name, value);
  }
  return Format("{}\n/{}/{}\n{}\n{}\n\n{}", request.method, bucket, UrlEscaped(request.key, "/"),
                JoinText(parameters, "&"), lines, kUnsignedPayload);
}

// As in "oss-cn-hangzhou.aliyuncs.com", "oss-cn-hangzhou-internal.aliyuncs.com" and
// "cn-hangzhou.oss.aliyuncs.com".
Result<std::string> OssRegionOf(const OssSettings& oss) {
  const std::string_view host = AuthorityOf(oss.endpoint);
  std::string_view region = oss.region;
  if (region.empty() && host.ends_with(".aliyuncs.com")) region = host.substr(0, host.find('.'));
  if (region.starts_with("oss-")) region.remove_prefix(4);
  if (region.ends_with("-internal")) region.remove_suffix(9);
  if (!region.empty() && region != "oss" && !region.starts_with("accelerate"))
    return std::string(region);
  return Error(ErrorKind::kInvalidArgument,
               "the endpoint names no region, so OSS needs the storage option 'fs.oss.region'");
}

class OssBucket final : public S3ApiBucket {
 public:
  using S3ApiBucket::S3ApiBucket;

  std::string_view OtherServer(const StorageSettings& settings) const override {
    return settings.oss.endpoint;
  }
  bool SaysKeyIsTaken(const HttpResponse& response) const override {
    return ErrorCodeOf(response) == "FileAlreadyExists";
  }
  HttpHeaders OnlyIfStill(const HttpHeaders& /*read*/) const override { return {}; }

 private:
  const HttpSettings& HttpSettingsIn(const StorageSettings& settings) const override {
    return settings.oss.http;
  }

  Status Sign(const StorageSettings& settings, const BucketRequest& request,
              HttpRequest& http) const override {
    const OssSettings& oss = settings.oss;
    ARROW_RETURN_NOT_OK(CheckCanBeReached(oss));
    // Some clients follow the bucket's name with its endpoint.
    const std::string_view name = authority().substr(0, authority().find('.'));
    ARROW_RETURN_NOT_OK(CheckBucketName(name));
    http.url = UrlOf(
        oss.is_own_domain ? oss.endpoint : BucketRoot(oss.endpoint, name, oss.uses_path_style),
        request);
    if (request.creation != Creation::kNone)
      http.headers.insert(oss.creation_headers.begin(), oss.creation_headers.end());
    if (request.creation == Creation::kIfAbsent) http.headers["x-oss-forbid-overwrite"] = "true";
    if (oss.keys.id.empty()) return Status::OK();

    ARROW_ASSIGN_OR_RAISE(const std::string region, OssRegionOf(oss));
    const SignatureV4 signature = {"OSS4-HMAC-SHA256", "aliyun_v4", "oss", "aliyun_v4_request",
                                   region};
    http.headers["x-oss-date"] = signature.time;
    http.headers["x-oss-content-sha256"] = kUnsignedPayload;
    if (!oss.keys.session_token.empty())
      http.headers["x-oss-security-token"] = oss.keys.session_token;
    ARROW_ASSIGN_OR_RAISE(
        const std::string code,
        signature.Of(CanonicalOssRequest(name, request, http.headers), oss.keys.secret));
    http.headers["authorization"] = Format("{} Credential={}/{},Signature={}", signature.algorithm,
                                           oss.keys.id, signature.Scope(), code);
    return Status::OK();
  }

  Status CheckCanBeReached(const OssSettings& oss) const {
    if ((uri() + oss.endpoint).find(".oss-dls.") != std::string::npos)
      return Error(ErrorKind::kUnsupported,
                   "OSS-HDFS, whose hosts have 'oss-dls', is not supported");
    if (!oss.endpoint.empty()) return Status::OK();
    return Error(ErrorKind::kInvalidArgument, "OSS needs the storage option 'fs.oss.endpoint'");
  }
};

}  // namespace

BucketPtr MakeOssBucket(std::string uri, std::shared_ptr<StorageAccess> access) {
  return std::make_shared<OssBucket>(std::move(uri), std::move(access));
}

}  // namespace headrace
