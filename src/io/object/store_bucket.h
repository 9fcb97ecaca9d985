// Object stores differ in how a request is addressed and signed, how it says "only if absent", and
// how it lists and uploads in parts. A StoreBucket knows that for one store, and object_storage.h
// makes a Storage of any StoreBucket.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/http/range.h"
#include "io/http/url.h"
#include "io/storage_settings.h"

namespace headrace {

enum class Creation : uint8_t {
  kNone,      ///< The request makes no object, or only sends a part of one.
  kReplace,   ///< It makes an object, or settles how one is to be made.
  kIfAbsent,  ///< The same, but it fails if the key is taken.
};

struct BucketRequest {
  std::string method;
  std::string key;  ///< Not escaped. It is empty in a request about the bucket.
  UrlQuery query = {};
  std::string_view body = {};
  Creation creation = Creation::kNone;
  HttpHeaders headers = {};
  /// Is called before each attempt. Its error ends them.
  std::function<Status()> before_attempt = {};
  bool may_overtake_itself = true;  ///< As in HttpCall.
  bool has_checksum = false;        ///< If the headers have none of the body, a PUT gets its MD5.
};

struct ListQuery {
  std::string prefix;
  bool is_recursive = false;
  int32_t max_keys = 1000;
  std::string page_token = {};
};

struct ListedObject {
  std::string key;
  int64_t size_bytes = 0;
  int64_t modified_millis = 0;
  bool is_marker = false;  ///< It stands for a directory.
};

struct ObjectPage {
  std::vector<ListedObject> objects;
  std::vector<std::string> directories;  ///< Unless the query is recursive. Each ends with "/".
  std::string next_page_token;           ///< Empty on the last page.
};

/// How the request that completes an upload names one of its parts.
struct PartReceipt {
  std::string id;
  std::string checksum = {};
};

/// One object that is sent in parts, and appears whole or not at all.
class PartUpload {
 public:
  virtual ~PartUpload() = default;

  /// Parts count from 1, and may be sent side by side.
  virtual Result<PartReceipt> SendPart(int32_t number, std::string_view bytes) const = 0;
  virtual Status Complete(std::span<const PartReceipt> receipts) const = 0;
  virtual Status Abort() const = 0;
};

/// One bucket or container. It holds no connection and no credentials, so it is cheap to make and
/// always current. Thread-safe.
class StoreBucket {
 public:
  /// `uri` is such as "s3://bucket/".
  StoreBucket(std::string uri, std::shared_ptr<StorageAccess> access)
      : uri_(std::move(uri)), access_(std::move(access)) {}
  virtual ~StoreBucket() = default;

  const std::string& uri() const { return uri_; }
  Result<std::shared_ptr<const StorageSettings>> Settings() const { return access_->Current(); }

  /// Each sends with retries, renews credentials that are refused, and returns the last response.
  Result<HttpResponse> Send(const BucketRequest& request) const;
  Result<RangeResponse> Get(const std::string& key, ByteRange range, const ByteSink& sink) const;
  /// As Send, but any response other than a success is an error.
  Result<HttpResponse> Call(const BucketRequest& request) const;
  /// The error that Call makes of a response, if any.
  Status CheckSuccess(const BucketRequest& request, const HttpResponse& response) const;

  /// The error for a response, with the store's own code for it.
  Status Failure(const std::string& key, const HttpResponse& response) const;

  /// The server that was given in place of the store's own, if any. It may ignore a condition.
  virtual std::string_view OtherServer(const StorageSettings& settings) const = 0;
  /// Whether the response to a request with Creation::kIfAbsent says that the key is taken.
  virtual bool SaysKeyIsTaken(const HttpResponse& response) const { return response.status == 412; }
  virtual bool TakesBackslashForSlash() const { return false; }
  /// What confines a delete to the object that was read with these headers. Nothing if the store
  /// has no such condition.
  virtual HttpHeaders OnlyIfStill(const HttpHeaders& read) const;

  virtual Result<ObjectPage> List(const ListQuery& query) const = 0;
  /// This bucket must outlive the upload.
  virtual Result<std::unique_ptr<PartUpload>> StartUpload(const std::string& key) const = 0;

  /// The request for the empty object by which Hadoop keeps an empty directory.
  virtual BucketRequest PutMarker(const std::string& directory) const {
    return {.method = "PUT", .key = directory + "/", .creation = Creation::kReplace};
  }

 protected:
  /// What stands between the scheme and the last slash of the URI.
  std::string_view authority() const;

 private:
  virtual const HttpSettings& HttpSettingsIn(const StorageSettings& settings) const {
    return settings.http;
  }
  /// Gives `http` its URL, the headers of its creation, and its credentials.
  virtual Status Sign(const StorageSettings& settings, const BucketRequest& request,
                      HttpRequest& http) const = 0;
  /// Is shown a failure, and returns whether it has learnt how to sign the request better.
  virtual bool LearnFrom(const StorageSettings& /*settings*/,
                         const HttpResponse& /*response*/) const {
    return false;
  }

  Result<std::pair<HttpClient, HttpCall>> Prepare(const BucketRequest& request) const;

  std::string uri_;
  std::shared_ptr<StorageAccess> access_;
};

/// The code in a store's answer, such as "NoSuchKey". Empty if it has none.
std::string ErrorCodeOf(const HttpResponse& response);

/// Whether a store has refused the credentials themselves, so that newer ones may do.
bool RefusesCredentials(const HttpResponse& response);

/// Whether this is how a store answers a request with a header that it does not know.
bool RefusesHeader(const HttpResponse& response);

/// The URL of a bucket, with its name in the path or before the endpoint's host.
std::string BucketRoot(std::string_view endpoint, std::string_view name, bool uses_path_style);

/// The URL of a request to the bucket at `root`.
std::string UrlOf(std::string root, const BucketRequest& request);

/// Refuses a name that could lead a request to another host or path.
Status CheckBucketName(std::string_view name);

}  // namespace headrace
