#include "io/http/url.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "io/http/curl.h"

namespace headrace {
namespace {

class ParsedUrl {
 public:
  explicit ParsedUrl(const Curl& library)
      : library_(&library), url_(library.url(), library.url_cleanup) {}

  // After the first, `text` may be relative. Returns whether it is well formed.
  bool MoveTo(const std::string& text, unsigned flags) {
    return url_ && text.find('\0') == std::string::npos &&
           library_->url_set(url_.get(), CURLUPART_URL, text.c_str(), flags) == CURLUE_OK;
  }

  std::optional<std::string> Part(CURLUPart name, unsigned flags) const {
    char* text = nullptr;
    if (library_->url_get(url_.get(), name, &text, flags) != CURLUE_OK) return std::nullopt;
    const std::unique_ptr<char, decltype(Curl::free_text)> owner(text, library_->free_text);
    return text;
  }

 private:
  const Curl* library_;
  std::unique_ptr<CURLU, decltype(Curl::url_cleanup)> url_;
};

// In what is no URL, a password may hold any character. So after a '?', an '@' may end a password
// or be part of a signed query, and neither side of it can be shown.
Status NoPlainUrl(std::string text) {
  const size_t host = text.find("//");
  if (const size_t at = text.rfind('@'); at != std::string::npos && host < at) {
    text = text.find('?') < at ? text.substr(0, host + 2) + "..."
                               : text.substr(0, host + 2) + text.substr(at + 1);
  }
  return Error(ErrorKind::kInvalidData, "{} is not a plain HTTP URL", Quote(WithoutSecrets(text)));
}

}  // namespace

bool IsHttpUrl(std::string_view uri) {
  const std::string start = AsciiLower(uri.substr(0, 8));
  return start.starts_with("http://") || start == "https://";
}

std::string WithoutSecrets(std::string_view url) {
  std::string shown(url.substr(0, url.find('?')));
  const size_t host = std::min(shown.find("//"), shown.size() - 2) + 2;
  const size_t at = shown.rfind('@', shown.find('/', host));
  return at == std::string::npos || at < host ? shown : shown.erase(host, at + 1 - host);
}

Result<std::string> NormalUrl(const std::string& url) {
  ARROW_ASSIGN_OR_RAISE(const Curl* library, Curl::Load());
  ParsedUrl parsed(*library);
  if (IsHttpUrl(url) && parsed.MoveTo(url, 0)) {
    const std::optional<std::string> path = parsed.Part(CURLUPART_PATH, CURLU_URLDECODE);
    const std::optional<std::string> whole = parsed.Part(CURLUPART_URL, CURLU_NO_DEFAULT_PORT);
    if (whole && path && path->find("/..") == std::string::npos &&
        path->find('\\') == std::string::npos) {
      return *whole;
    }
  }
  return NoPlainUrl(url);
}

Result<std::string> FollowReference(const std::string& url, const std::string& reference) {
  ARROW_ASSIGN_OR_RAISE(const Curl* library, Curl::Load());
  ParsedUrl parsed(*library);
  if (parsed.MoveTo(url, 0) && parsed.MoveTo(reference, CURLU_URLENCODE | CURLU_ALLOW_SPACE)) {
    if (const std::optional<std::string> whole = parsed.Part(CURLUPART_URL, 0)) return *whole;
  }
  return NoPlainUrl(reference);
}

std::string_view AuthorityOf(std::string_view url) {
  if (const size_t slashes = url.find("://"); slashes != std::string_view::npos)
    url.remove_prefix(slashes + 3);
  url = url.substr(0, url.find_first_of("/?#"));
  return url.substr(url.rfind('@') + 1);
}

std::string UrlEscaped(std::string_view text, std::string_view also_plain) {
  std::string escaped;
  for (const char letter : text) {
    const auto byte = static_cast<uint8_t>(letter);
    const bool is_plain = absl::ascii_isalnum(byte) ||
                          std::string_view("-._~").find(letter) != std::string_view::npos ||
                          also_plain.find(letter) != std::string_view::npos;
    escaped += is_plain ? std::string(1, letter) : Format("%{:02X}", byte);
  }
  return escaped;
}

std::string QueryText(const UrlQuery& query) {
  std::string text;
  for (const auto& [name, value] : query)
    text += Format("{}{}={}", text.empty() ? "" : "&", UrlEscaped(name), UrlEscaped(value));
  return text;
}

}  // namespace headrace
