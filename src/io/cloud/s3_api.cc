#include "io/cloud/s3_api.h"

#include <absl/strings/escaping.h>
#include <absl/time/time.h>
#include <libdeflate.h>

#include <array>
#include <chrono>
#include <sstream>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "io/cloud/xml_answer.h"
#include "io/object/memo.h"

namespace headrace {
namespace {

std::string Crc32InBase64(std::string_view bytes) {
  std::array<uint8_t, 4> crc = {};
  StoreBigEndian(crc.data(), libdeflate_crc32(0, bytes.data(), bytes.size()), crc.size());
  return absl::Base64Escape(std::string(crc.begin(), crc.end()));
}

struct DeclinesCrc32 {};

class MultipartUpload final : public PartUpload {
 public:
  MultipartUpload(const StoreBucket& bucket, std::string key, std::string id, bool uses_crc32)
      : bucket_(&bucket), key_(std::move(key)), id_(std::move(id)), uses_crc32_(uses_crc32) {}

  Result<PartReceipt> SendPart(int32_t number, std::string_view bytes) const override {
    BucketRequest request = {.method = "PUT",
                             .key = key_,
                             .query = {{"partNumber", std::to_string(number)}, {"uploadId", id_}},
                             .body = bytes,
                             .has_checksum = uses_crc32_};
    const std::string checksum = uses_crc32_ ? Crc32InBase64(bytes) : "";
    if (uses_crc32_) request.headers["x-amz-checksum-crc32"] = checksum;
    ARROW_ASSIGN_OR_RAISE(const HttpResponse response, bucket_->Call(request));
    return PartReceipt{std::string(response.header("etag")), checksum};
  }

  Status Complete(std::span<const PartReceipt> receipts) const override {
    pugi::xml_document list;
    pugi::xml_node parts = list.append_child("CompleteMultipartUpload");
    for (size_t i = 0; i < receipts.size(); ++i) {
      pugi::xml_node part = parts.append_child("Part");
      part.append_child("PartNumber").text().set(i + 1);
      part.append_child("ETag").text().set(receipts[i].id.c_str());
      if (uses_crc32_) part.append_child("ChecksumCRC32").text().set(receipts[i].checksum.c_str());
    }
    std::ostringstream text;
    list.save(text, "", pugi::format_raw);
    const BucketRequest request = {.method = "POST",
                                   .key = key_,
                                   .query = {{"uploadId", id_}},
                                   .body = text.view(),
                                   .headers = {{"content-type", "application/xml"}}};
    return CallForXml(*bucket_, request, "CompleteMultipartUploadResult").status();
  }

  Status Abort() const override {
    ARROW_ASSIGN_OR_RAISE(const HttpResponse response,
                          bucket_->Send({"DELETE", key_, {{"uploadId", id_}}}));
    if (response.is_success() || response.status == 404) return Status::OK();
    return bucket_->Failure(key_, response);
  }

 private:
  const StoreBucket* bucket_;
  std::string key_;
  std::string id_;
  bool uses_crc32_;
};

Result<std::unique_ptr<PartUpload>> UploadStartedBy(const StoreBucket& bucket,
                                                    const BucketRequest& request,
                                                    const HttpResponse& response, bool uses_crc32) {
  ARROW_ASSIGN_OR_RAISE(const pugi::xml_document answer,
                        XmlIn(response, bucket, request, "InitiateMultipartUploadResult"));
  std::string id = answer.document_element().child_value("UploadId");
  // Without an id, the request to abort the upload would be one to delete the object.
  if (id.empty()) {
    return Error(ErrorKind::kStorage, "{}{}: the server gave the upload no id", bucket.uri(),
                 request.key);
  }
  return std::make_unique<MultipartUpload>(bucket, request.key, std::move(id), uses_crc32);
}

}  // namespace

Result<ObjectPage> S3ApiBucket::List(const ListQuery& query) const {
  UrlQuery parameters = {{"list-type", "2"}, {"max-keys", std::to_string(query.max_keys)}};
  if (!query.prefix.empty()) parameters["prefix"] = query.prefix;
  if (!query.is_recursive) parameters["delimiter"] = "/";
  if (!query.page_token.empty()) parameters["continuation-token"] = query.page_token;
  ARROW_ASSIGN_OR_RAISE(const pugi::xml_document answer,
                        CallForXml(*this, {"GET", "", parameters}, "ListBucketResult"));
  const pugi::xml_node result = answer.document_element();

  ObjectPage page;
  for (const pugi::xml_node entry : result.children("Contents")) {
    ARROW_ASSIGN_OR_RAISE(
        page.objects.emplace_back(),
        ParseListedObject(*this, entry.child_value("Key"), entry.child_value("Size"),
                          entry.child_value("LastModified"), absl::RFC3339_full));
  }
  for (const pugi::xml_node entry : result.children("CommonPrefixes"))
    page.directories.emplace_back(entry.child_value("Prefix"));
  if (!result.child("IsTruncated").text().as_bool()) return page;
  page.next_page_token = result.child_value("NextContinuationToken");
  if (!page.next_page_token.empty()) return page;
  return Error(ErrorKind::kStorage, "{}{}: the server's listing breaks off, with no way to go on",
               uri(), query.prefix);
}

// A server that takes the offer of a CRC-32 repeats it. Others refuse the request, or ignore it.
Result<std::unique_ptr<PartUpload>> S3ApiBucket::StartUpload(const std::string& key) const {
  const BucketRequest plain = {"POST", key, {{"uploads", ""}}, {}, Creation::kReplace};
  ARROW_ASSIGN_OR_RAISE(const auto settings, Settings());
  const std::string place = Format("{} {}", OtherServer(*settings), uri());
  if (OffersCrc32() && !Memo<DeclinesCrc32>::Find(place)) {
    const std::string name = "x-amz-checksum-algorithm";
    BucketRequest offer = plain;
    offer.headers[name] = "CRC32";
    ARROW_ASSIGN_OR_RAISE(const HttpResponse response, Send(offer));
    if (!RefusesHeader(response)) {
      ARROW_ASSIGN_OR_RAISE(auto upload,
                            UploadStartedBy(*this, offer, response, /*uses_crc32=*/true));
      if (response.header(name) == "CRC32") return upload;
      ARROW_RETURN_NOT_OK(upload->Abort());
    }
    Memo<DeclinesCrc32>::Keep(place, {}, std::chrono::hours(1));
  }
  ARROW_ASSIGN_OR_RAISE(const HttpResponse response, Send(plain));
  return UploadStartedBy(*this, plain, response, /*uses_crc32=*/false);
}

}  // namespace headrace
