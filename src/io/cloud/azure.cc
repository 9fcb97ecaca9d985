// Azure Storage, by its Blob API, which also serves accounts with a hierarchical namespace. "Only
// if absent" is `If-None-Match: *`.

#include <absl/strings/escaping.h>
#include <absl/time/clock.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "io/cloud/azure_credentials.h"
#include "io/cloud/buckets.h"
#include "io/cloud/xml_answer.h"

namespace headrace {
namespace {

constexpr const char* kHttpTimeFormat = "%a, %d %b %Y %H:%M:%S GMT";

struct ContainerAddress {
  std::string container;
  std::string account;
  std::string service_url;
};

// A table can store such a URI, so its host must not decide where credentials go.
Result<ContainerAddress> ContainerAt(std::string_view authority, const AzureSettings& azure) {
  constexpr std::array kClouds = {"core.windows.net", "core.chinacloudapi.cn",
                                  "core.usgovcloudapi.net"};
  std::vector<std::string> parts = SplitText(authority, '@');
  parts.resize(2);
  const std::string& host = parts[1];
  ContainerAddress address = {parts[0], host.substr(0, host.find('.')), azure.endpoint};
  for (const char* cloud : kClouds) {
    const std::string blob_host = Format("{}.blob.{}", address.account, cloud);
    if (address.service_url.empty() &&
        (host == blob_host || host == Format("{}.dfs.{}", address.account, cloud)))
      address.service_url = "https://" + blob_host;
  }
  if (CheckBucketName(address.container).ok() && CheckBucketName(address.account).ok() &&
      !address.service_url.empty())
    return address;
  return Error(ErrorKind::kInvalidArgument,
               "a URI on Azure starts as in 'abfss://container@account.dfs.core.windows.net'; for "
               "another host, give the storage option 'azure.endpoint'");
}

// Blocks that are never completed are dropped by Azure after a week, and cannot be aborted.
class BlockUpload final : public PartUpload {
 public:
  BlockUpload(const StoreBucket& container, std::string key)
      : container_(&container), key_(std::move(key)) {}

  Result<PartReceipt> SendPart(int32_t number, std::string_view bytes) const override {
    std::string id = absl::Base64Escape(Format("{:06}", number));  // All must be of one length.
    ARROW_RETURN_NOT_OK(
        container_->Call({"PUT", key_, {{"blockid", id}, {"comp", "block"}}, bytes}));
    return PartReceipt{std::move(id)};
  }

  Status Complete(std::span<const PartReceipt> receipts) const override {
    std::string list = R"(<?xml version="1.0" encoding="utf-8"?><BlockList>)";
    for (const PartReceipt& block : receipts) list += Format("<Latest>{}</Latest>", block.id);
    list += "</BlockList>";
    return container_
        ->Call({"PUT",
                key_,
                {{"comp", "blocklist"}},
                list,
                Creation::kNone,
                {{"content-type", "application/xml"}}})
        .status();
  }

  Status Abort() const override { return Status::OK(); }

 private:
  const StoreBucket* container_;
  std::string key_;
};

class AzureContainer final : public StoreBucket {
 public:
  using StoreBucket::StoreBucket;

  std::string_view OtherServer(const StorageSettings& settings) const override {
    return settings.azure.endpoint;
  }
  bool SaysKeyIsTaken(const HttpResponse& response) const override {
    const std::string code = ErrorCodeOf(response);
    return code == "BlobAlreadyExists" || code == "ConditionNotMet";
  }
  bool TakesBackslashForSlash() const override { return true; }

  Result<ObjectPage> List(const ListQuery& query) const override {
    UrlQuery parameters = {{"restype", "container"},
                           {"comp", "list"},
                           {"include", "metadata"},
                           {"maxresults", std::to_string(query.max_keys)}};
    if (!query.prefix.empty()) parameters["prefix"] = query.prefix;
    if (!query.is_recursive) parameters["delimiter"] = "/";
    if (!query.page_token.empty()) parameters["marker"] = query.page_token;
    ARROW_ASSIGN_OR_RAISE(const pugi::xml_document answer,
                          CallForXml(*this, {"GET", "", parameters}, "EnumerationResults"));
    const pugi::xml_node entries = answer.document_element().child("Blobs");

    ObjectPage page;
    for (const pugi::xml_node entry : entries.children("Blob")) {
      const pugi::xml_node properties = entry.child("Properties");
      ARROW_ASSIGN_OR_RAISE(
          ListedObject object,
          ParseListedObject(*this, entry.child_value("Name"),
                            properties.child_value("Content-Length"),
                            properties.child_value("Last-Modified"), kHttpTimeFormat));
      object.is_marker |= entry.child("Metadata").child("hdi_isfolder").text().as_bool();
      page.objects.push_back(std::move(object));
    }
    for (const pugi::xml_node entry : entries.children("BlobPrefix"))
      page.directories.emplace_back(entry.child_value("Name"));
    page.next_page_token = answer.document_element().child_value("NextMarker");
    return page;
  }

  Result<std::unique_ptr<PartUpload>> StartUpload(const std::string& key) const override {
    return std::make_unique<BlockUpload>(*this, key);
  }

  BucketRequest PutMarker(const std::string& directory) const override {
    return {"PUT", directory, {}, {}, Creation::kReplace, {{"x-ms-meta-hdi_isfolder", "true"}}};
  }

 private:
  Status Sign(const StorageSettings& settings, const BucketRequest& request,
              HttpRequest& http) const override {
    ARROW_ASSIGN_OR_RAISE(const ContainerAddress address, ContainerAt(authority(), settings.azure));
    http.url = UrlOf(BucketRoot(address.service_url, address.container, /*uses_path_style=*/true),
                     request);
    http.headers["x-ms-version"] = "2021-08-06";
    http.headers["x-ms-date"] = absl::FormatTime(kHttpTimeFormat, absl::Now(), absl::UTCTimeZone());
    if (request.creation != Creation::kNone) http.headers["x-ms-blob-type"] = "BlockBlob";
    if (request.creation == Creation::kIfAbsent) http.headers["if-none-match"] = "*";
    return SignForAzure(settings.azure.CredentialsFor(address.account, address.container),
                        settings.http, request.query, http);
  }

  bool LearnFrom(const StorageSettings& settings, const HttpResponse& response) const override {
    const Result<ContainerAddress> address = ContainerAt(authority(), settings.azure);
    return response.status == 401 && address.ok() &&
           ForgetAzureToken(settings.azure.CredentialsFor(address->account, address->container));
  }
};

}  // namespace

BucketPtr MakeAzureContainer(std::string uri, std::shared_ptr<StorageAccess> access) {
  return std::make_shared<AzureContainer>(std::move(uri), std::move(access));
}

}  // namespace headrace
