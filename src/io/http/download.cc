#include "io/http/download.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "io/http/url.h"

namespace headrace {
namespace {

// Other clients would store the decoded bytes, whose size and ranges the server does not give.
Status CheckIsNotEncoded(const std::string& failure, const HttpResponse& head) {
  const std::string encoding = AsciiLower(head.header("content-encoding"));
  const auto is_named = [&](std::string_view name) {
    return encoding.find(name) != std::string::npos;
  };
  // What is no compression, such as "utf-8" or "aws-chunked", is a label that uploaders have left.
  if (std::ranges::none_of(std::array{"gzip", "deflate", "br", "zstd", "compress"}, is_named))
    return Status::OK();
  return Error(ErrorKind::kInvalidData,
               "{}: the server sends it only with the Content-Encoding {}; download it, and write "
               "the bytes that you mean",
               failure, Quote(encoding));
}

}  // namespace

// Redirects are followed here and not by libcurl, so that each can be refused.
Result<Download::Outcome> Download::Read(const ByteRange& range, const ByteSink& sink) const {
  constexpr int kMaxRedirects = 10;
  bool has_begun = false;
  Status of_sink;
  const ByteSink take = [&](std::string_view bytes) {
    has_begun |= !bytes.empty();
    return of_sink = sink(bytes);
  };
  std::string place = url;
  for (int hop = 0;; ++hop) {
    ARROW_ASSIGN_OR_RAISE(place, NormalUrl(place));
    ARROW_RETURN_NOT_OK(admit(place));
    const std::string failure = "cannot read " + WithoutSecrets(place);
    ByteRange checked = range;
    checked.check_head = std::bind_front(CheckIsNotEncoded, failure);
    const Result<RangeResponse> answer = GetRange(
        client, {{"GET", place, {{"accept-encoding", "identity"}}}}, std::move(checked), take);
    if (!answer.ok()) {
      const bool is_of_transfer = of_sink.ok() && KindOf(answer.status()) == ErrorKind::kStorage;
      return is_of_transfer ? Annotate(answer.status(), failure) : answer.status();
    }
    const HttpResponse& response = answer->response;
    if (response.is_success()) return Outcome{Status::OK(), response.status, answer->total_bytes};
    const auto failed = [&](std::string_view reason) {
      return Outcome{Error(ErrorKind::kStorage, "{}: {}", failure, reason), response.status};
    };
    if (response.status / 100 != 3 || response.header("location").empty())
      return failed(response.Describe());
    // The next place would give its bytes from the start.
    if (has_begun) return failed("its body broke off, and then it moved");
    if (hop == kMaxRedirects) return failed("it redirects too often");
    ARROW_ASSIGN_OR_RAISE(place, FollowReference(place, std::string(response.header("location"))));
  }
}

// It uses a GET that is cut short, since signed URLs do not hold for HEAD.
Result<int64_t> Download::SizeBytes() const {
  int64_t counted_bytes = 0;
  const ByteSink count = [&](std::string_view bytes) {
    counted_bytes += std::ssize(bytes);
    return Status::OK();
  };
  ARROW_ASSIGN_OR_RAISE(const Outcome head, Read({0, 0}, count));
  ARROW_RETURN_NOT_OK(head.failure);
  if (head.total_bytes) return *head.total_bytes;
  ARROW_ASSIGN_OR_RAISE(const Outcome whole, Read({0, -1}, count));
  ARROW_RETURN_NOT_OK(whole.failure);
  return counted_bytes;
}

}  // namespace headrace
