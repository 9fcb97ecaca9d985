// Amazon S3, and the stores that copy it. "Only if absent" is `If-None-Match: *`.

#include <algorithm>
#include <chrono>
#include <pugixml.hpp>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "io/cloud/aws_keys.h"
#include "io/cloud/buckets.h"
#include "io/cloud/s3_api.h"
#include "io/cloud/signature_v4.h"
#include "io/object/memo.h"

namespace headrace {
namespace {

// Such as "eu-west-1" and "us-gov-east-1".
bool LooksLikeAwsRegion(std::string_view label) {
  return label.size() > 2 && label[2] == '-' && IsDigit(label.back()) &&
         std::ranges::count(label, '-') >= 2 && CheckBucketName(label).ok() &&
         label.find('.') == std::string_view::npos;
}

// As in "s3.eu-west-1.amazonaws.com", "s3-eu-west-1.amazonaws.com" and the host of a VPC endpoint.
std::optional<std::string> RegionInEndpoint(std::string_view endpoint) {
  const std::string_view host = AuthorityOf(endpoint);
  if (host.find(".amazonaws.com") == std::string_view::npos) return std::nullopt;
  for (std::string label : SplitText(host, '.')) {
    if (label.starts_with("s3-")) label.erase(0, 3);
    if (LooksLikeAwsRegion(label)) return label;
  }
  return std::nullopt;
}

std::string RegionNamedBy(const HttpResponse& refusal) {
  if (const std::string_view named = refusal.header("x-amz-bucket-region"); !named.empty())
    return std::string(named);
  pugi::xml_document answer;
  answer.load_buffer(refusal.body.data(), refusal.body.size());
  return answer.child("Error").child_value("Region");
}

Status SignForAws(const AccessKeys& keys, std::string_view region, HttpRequest& http) {
  const SignatureV4 signature = {"AWS4-HMAC-SHA256", "AWS4", "s3", "aws4_request", region};
  http.headers["host"] = AuthorityOf(http.url);
  http.headers["x-amz-date"] = signature.time;
  http.headers["x-amz-content-sha256"] = kUnsignedPayload;
  if (!keys.session_token.empty()) http.headers["x-amz-security-token"] = keys.session_token;
  std::string lines;
  std::vector<std::string> names;
  for (const auto& [name, value] : http.headers) {
    lines += Format("{}:{}\n", name, value);
    names.push_back(name);
  }
  const std::string signed_names = JoinText(names, ";");
  std::vector<std::string> target =
      SplitText(http.url.substr(http.url.find('/', http.url.find("://") + 3)), '?');
  target.resize(2);  // The path and the query.
  ARROW_ASSIGN_OR_RAISE(const std::string code,
                        signature.Of(Format("{}\n{}\n{}\n{}\n{}\n{}", http.method, target[0],
                                            target[1], lines, signed_names, kUnsignedPayload),
                                     keys.secret));
  http.headers["authorization"] =
      Format("{} Credential={}/{}, SignedHeaders={}, Signature={}", signature.algorithm, keys.id,
             signature.Scope(), signed_names, code);
  return Status::OK();
}

class S3Bucket final : public S3ApiBucket {
 public:
  using S3ApiBucket::S3ApiBucket;

  std::string_view OtherServer(const StorageSettings& settings) const override {
    return settings.s3.endpoint;
  }

 private:
  bool OffersCrc32() const override { return true; }

  const HttpSettings& HttpSettingsIn(const StorageSettings& settings) const override {
    return settings.s3.http;
  }

  Status Sign(const StorageSettings& settings, const BucketRequest& request,
              HttpRequest& http) const override {
    const S3Settings& s3 = settings.s3;
    ARROW_RETURN_NOT_OK(CheckBucketName(authority()));
    const std::string region = RegionUnder(s3);
    http.url = UrlOf(RootUnder(s3, region), request);
    if (request.creation != Creation::kNone)
      http.headers.insert(s3.creation_headers.begin(), s3.creation_headers.end());
    if (request.creation == Creation::kIfAbsent) http.headers["if-none-match"] = "*";
    if (!request.key.empty() && request.method != "DELETE")
      http.headers.insert(s3.customer_key_headers.begin(), s3.customer_key_headers.end());
    ARROW_ASSIGN_OR_RAISE(const AccessKeys keys, s3.keys.id.empty() ? FindAwsKeys(uri()) : s3.keys);
    return keys.id.empty() ? Status::OK() : SignForAws(keys, region, http);
  }

  // A bucket's region is learnt from the refusal of a request that was meant for another. To ask
  // for it would need a right on the whole bucket.
  bool LearnFrom(const StorageSettings& settings, const HttpResponse& response) const override {
    const S3Settings& s3 = settings.s3;
    const std::string region = RegionNamedBy(response);
    const bool is_misdirected = response.status == 301 || response.status == 307 ||
                                ErrorCodeOf(response) == "AuthorizationHeaderMalformed" ||
                                ErrorCodeOf(response) == "IllegalLocationConstraintException";
    if (is_misdirected && s3.region.empty() && CheckBucketName(region).ok() &&
        region.find('.') == std::string::npos) {
      Memo<std::string>::Keep(RegionSubject(s3), region, std::chrono::days(1));
      return true;
    }
    if (!s3.keys.id.empty() || !RefusesCredentials(response)) return false;
    ForgetAwsKeys(uri());
    return true;
  }

  std::string RegionSubject(const S3Settings& s3) const {
    return Format("region of {} at {}", uri(), s3.endpoint);
  }

  std::string RegionUnder(const S3Settings& s3) const {
    if (!s3.region.empty()) return s3.region;
    if (const auto learnt = Memo<std::string>::Find(RegionSubject(s3))) return *learnt;
    return RegionInEndpoint(s3.endpoint).value_or(s3.default_region);
  }

  std::string RootUnder(const S3Settings& s3, const std::string& region) const {
    // AWS's global host serves only one region itself.
    if (!s3.endpoint.empty() && s3.endpoint != "https://s3.amazonaws.com")
      return BucketRoot(s3.endpoint, authority(), s3.uses_path_style.value_or(true));
    // A wildcard certificate covers one label, so a bucket with dots cannot be part of the host.
    const bool uses_path_style =
        s3.uses_path_style.value_or(false) || authority().find('.') != std::string_view::npos;
    return BucketRoot(
        Format("https://s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : ""),
        authority(), uses_path_style);
  }
};

}  // namespace

BucketPtr MakeS3Bucket(std::string uri, std::shared_ptr<StorageAccess> access) {
  return std::make_shared<S3Bucket>(std::move(uri), std::move(access));
}

}  // namespace headrace
