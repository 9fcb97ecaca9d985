#include "io/http/range.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace headrace {
namespace {

// A weak entity tag does not promise the same bytes. Nor does a time of change in the very second
// of the response, in which the resource may have changed again.
std::string VersionOf(const HttpResponse& head) {
  const std::string_view tag = head.header("etag");
  if (!tag.empty() && !tag.starts_with("W/")) return std::string(tag);
  const std::string_view time = head.header("last-modified");
  return time.empty() || time == head.header("date") ? "" : Format("{}{}", time, tag);
}

// What is left of a range, over all attempts to get it.
class RangeCursor {
 public:
  RangeCursor(ByteRange range, const ByteSink& sink) : left_(std::move(range)), sink_(&sink) {}

  void StartAttempt(HttpRequest& request) {
    position_.reset();
    if (left_.offset == 0 && left_.length <= 0) return;
    request.headers["range"] =
        Format("bytes={}-{}", left_.offset,
               left_.length > 0 ? std::to_string(left_.offset + left_.length - 1) : "");
  }

  Result<bool> Take(const HttpResponse& head, std::string_view bytes) {
    ARROW_ASSIGN_OR_RAISE(const int64_t position, position_ ? *position_ : ReadHead(head));
    if (!position_ && total_bytes_ && left_.check_total_bytes)
      ARROW_RETURN_NOT_OK(left_.check_total_bytes(*total_bytes_));
    position_ = position + std::ssize(bytes);
    const int64_t skipped = std::clamp<int64_t>(left_.offset - position, 0, std::ssize(bytes));
    const std::string_view wanted =
        bytes.substr(skipped, left_.length < 0 ? bytes.size() : left_.length);
    left_.offset += std::ssize(wanted);
    if (left_.length > 0) left_.length -= std::ssize(wanted);
    has_given_ |= !wanted.empty();
    ARROW_RETURN_NOT_OK((*sink_)(wanted));
    // A response that is left unread costs its connection, so one that ends with the range is not.
    return left_.length != 0 || (position_ == end_ && left_.offset == end_);
  }

  int64_t offset() const { return left_.offset; }
  bool is_done() const { return has_given_ && (left_.length == 0 || left_.offset == total_bytes_); }

  Result<RangeResponse> Finish(HttpResponse response) {
    if (is_done()) response.status = 200;  // Whatever came after the last byte does not matter.
    if (!response.is_success()) return RangeResponse{std::move(response)};
    if (!position_) ARROW_RETURN_NOT_OK(ReadHead(response));
    if (left_.length != 0 && response.status == 200 && !total_bytes_)
      total_bytes_ = position_.value_or(0);
    if (left_.length != 0 && response.status == 206 && total_bytes_ != left_.offset)
      return Error(ErrorKind::kStorage,
                   "the server sent less than the range that it was asked for");
    return RangeResponse{std::move(response), total_bytes_, left_.version};
  }

 private:
  // Returns where in the resource the body starts.
  Result<int64_t> ReadHead(const HttpResponse& head) {
    if (has_given_ && left_.version.empty()) {
      return Error(ErrorKind::kStorage,
                   "its body broke off, and the server names no version by which to resume it");
    }
    if (left_.check_head) ARROW_RETURN_NOT_OK(left_.check_head(head));
    const std::optional<int64_t> earlier_total_bytes = has_given_ ? total_bytes_ : std::nullopt;
    ARROW_ASSIGN_OR_RAISE(const int64_t start, ReadExtent(head));
    if ((!left_.version.empty() && left_.version != VersionOf(head)) ||
        (earlier_total_bytes && total_bytes_ && earlier_total_bytes != total_bytes_))
      return Error(ErrorKind::kStorage, "it changed while it was being read");
    left_.version = VersionOf(head);
    return start;
  }

  Result<int64_t> ReadExtent(const HttpResponse& head) {
    if (head.status == 200) {
      end_ = total_bytes_ = ParseNumber<int64_t>(head.header("content-length"));
      return 0;
    }
    if (head.status != 206) return Error(ErrorKind::kStorage, "{}", head.Describe());
    // As in "bytes 100-199/1000".
    const std::string_view text = head.header("content-range");
    const auto number_between = [&](char before, char after) {
      const std::string_view rest = text.substr(text.find(before) + 1);
      return ParseNumber<int64_t>(rest.substr(0, rest.find(after)));
    };
    const int64_t first = number_between(' ', '-').value_or(-1);
    if (first < 0 || first > left_.offset)
      return Error(ErrorKind::kStorage, "the server sent another range");
    end_ = std::min(number_between('-', '/').value_or(0), INT64_MAX - 1) + 1;
    total_bytes_ = number_between('/', ' ');
    return first;
  }

  ByteRange left_;
  const ByteSink* sink_;
  bool has_given_ = false;
  std::optional<int64_t> total_bytes_;
  // Where in the resource this attempt's next byte is, once one has come, and where its body ends.
  std::optional<int64_t> position_;
  std::optional<int64_t> end_;
};

}  // namespace

Result<RangeResponse> GetRange(const HttpClient& client, HttpCall call, ByteRange range,
                               const ByteSink& sink) {
  RangeCursor cursor(std::move(range), sink);
  call.sign = [&cursor, sign = std::move(call.sign)](HttpRequest& request) {
    cursor.StartAttempt(request);
    return sign ? sign(request) : Status::OK();
  };
  // The time for retries starts anew for as long as bytes arrive, however long they take.
  for (;;) {
    const int64_t offset = cursor.offset();
    ARROW_ASSIGN_OR_RAISE(HttpResponse response,
                          client.Send(call, std::bind_front(&RangeCursor::Take, &cursor)));
    if (!response.is_transient() || cursor.offset() == offset || cursor.is_done() ||
        client.settings().retry_millis == 0)
      return cursor.Finish(std::move(response));
  }
}

}  // namespace headrace
