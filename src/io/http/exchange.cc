#include "io/http/exchange.h"

#include <chrono>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/interrupts.h"
#include "base/process_local.h"
#include "base/text.h"
#include "io/http/curl.h"
#include "io/http/url.h"

namespace headrace {
namespace {

using CurlLong = decltype(0L);
using CurlHandle = std::unique_ptr<CURL, decltype(Curl::easy_cleanup)>;

// Each of libcurl's handles keeps the connections that it has used.
class IdleHandles {
 public:
  CurlHandle Take(const Curl& library) {
    std::unique_lock lock(mutex_);
    if (handles_.empty()) {
      lock.unlock();
      return {library.easy_init(), library.easy_cleanup};
    }
    CurlHandle handle = std::move(handles_.back());
    handles_.pop_back();
    return handle;
  }

  void GiveBack(CurlHandle handle) {
    constexpr size_t kMaxIdle = 64;
    const std::scoped_lock lock(mutex_);
    if (handles_.size() < kMaxIdle) handles_.push_back(std::move(handle));
  }

 private:
  std::mutex mutex_;
  std::vector<CurlHandle> handles_;
};

// A proxy cannot reach what only this machine can: its loopback, and its cloud's metadata service.
bool IsOfThisMachine(std::string_view url) {
  const std::string_view authority = AuthorityOf(url);
  const std::string_view host = authority.substr(0, authority.find(':'));
  const bool is_address = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return (is_address && (host.starts_with("127.") || host.starts_with("169.254."))) ||
         host == "localhost" || authority.starts_with("[::1]") ||
         host == "metadata.google.internal" || host == "100.100.100.200";
}

// Whether no later attempt can do better.
bool IsLasting(CURLcode code) {
  return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
         code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL;
}

class Transfer {
 public:
  Transfer(const Curl& library, CURL* curl, const HttpClient& client, const BodyReader& reader)
      : library_(&library),
        curl_(curl),
        client_(&client),
        reader_(&reader),
        header_list_(nullptr, library.slist_free_all) {}

  Result<HttpResponse> Run(const HttpRequest& request) && {
    SetConnection(request.url);
    SetCallbacks();
    SetBody(request);
    ARROW_RETURN_NOT_OK(SetHeaders(request.headers));
    const CURLcode code = setup_code_ == CURLE_OK ? library_->easy_perform(curl_) : setup_code_;
    ARROW_RETURN_NOT_OK(error_);
    if (code == CURLE_OK || is_cut_short_) return std::move(response_);

    const std::string reason =
        response_.failure.empty() ? library_->easy_strerror(code) : response_.failure;
    if (response_.was_sent || (setup_code_ == CURLE_OK && !IsLasting(code))) {
      return HttpResponse{.failure = reason,
                          .was_sent = response_.was_sent,
                          .has_timed_out = response_.has_timed_out};
    }
    return Error(ErrorKind::kStorage, "cannot reach {}: {}{}", AuthorityOf(request.url), reason,
                 code == CURLE_PEER_FAILED_VERIFICATION
                     ? "; if a private authority has signed its certificate, name that "
                       "authority's in the option 'headrace.http.ca-file'"
                     : "");
  }

 private:
  template <typename T>
  void Set(CURLoption option, T value) {
    if (setup_code_ == CURLE_OK) setup_code_ = library_->easy_setopt(curl_, option, value);
  }

  void SetConnection(const std::string& url) {
    constexpr CurlLong kBufferBytes = CurlLong{256} << 10;
    const HttpSettings& settings = client_->settings();
    if (!IsHttpUrl(url) || url.find('\0') != std::string::npos) setup_code_ = CURLE_URL_MALFORMAT;
    Set(CURLOPT_URL, url.c_str());
    Set(CURLOPT_PATH_AS_IS, 1L);
    Set(CURLOPT_USERAGENT, "headrace");
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_TCP_KEEPALIVE, 1L);
    Set(CURLOPT_BUFFERSIZE, kBufferBytes);
    Set(CURLOPT_UPLOAD_BUFFERSIZE, kBufferBytes);
    Set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    if (!settings.proxy.empty() || IsOfThisMachine(url)) Set(CURLOPT_PROXY, settings.proxy.c_str());
    const char* ca_file =
        settings.ca_file.empty() ? std::getenv("SSL_CERT_FILE") : settings.ca_file.c_str();
    if (ca_file != nullptr && *ca_file != '\0') Set(CURLOPT_CAINFO, ca_file);
  }

  void SetCallbacks() {
    Set(CURLOPT_PREREQFUNCTION, &Transfer::OnConnected);
    Set(CURLOPT_PREREQDATA, this);
    Set(CURLOPT_HEADERFUNCTION, &Transfer::OnBytes<&Transfer::TakeHeader>);
    Set(CURLOPT_HEADERDATA, this);
    Set(CURLOPT_WRITEFUNCTION, &Transfer::OnBytes<&Transfer::TakeBody>);
    Set(CURLOPT_WRITEDATA, this);
    Set(CURLOPT_XFERINFOFUNCTION, &Transfer::OnProgress);
    Set(CURLOPT_XFERINFODATA, this);
    Set(CURLOPT_NOPROGRESS, 0L);
  }

  void SetBody(const HttpRequest& request) {
    Set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    if (request.method == "HEAD") Set(CURLOPT_NOBODY, 1L);
    if (request.body.empty() && request.method != "PUT" && request.method != "POST") return;
    Set(CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t{std::ssize(request.body)});
    Set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
  }

  Status SetHeaders(HttpHeaders headers) {
    // An empty value keeps libcurl from adding a header of its own.
    headers.emplace("expect", "");
    headers.emplace("content-type", "");
    for (const auto& [name, value] : headers) {
      const std::string line = Format("{}: {}", name, value);
      if (line.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
        return Error(ErrorKind::kInvalidArgument, "the header {} cannot hold a line break",
                     Quote(name));
      }
      curl_slist* list = library_->slist_append(header_list_.get(), line.c_str());
      if (list == nullptr) return Status::OutOfMemory("out of memory");
      if (!header_list_) header_list_.reset(list);
    }
    Set(CURLOPT_HTTPHEADER, header_list_.get());
    return Status::OK();
  }

  // If a pooled connection ends without an answer, libcurl sends the request again by itself, and
  // so comes here a second time.
  static int OnConnected(void* context, char* /*their_address*/, char* /*our_address*/,
                         int /*their_port*/, int /*our_port*/) {
    HttpResponse& response = static_cast<Transfer*>(context)->response_;
    if (!std::exchange(response.was_sent, true)) return CURL_PREREQFUNC_OK;
    response.failure = "the server hung up";
    return CURL_PREREQFUNC_ABORT;
  }

  template <Result<bool> (Transfer::*kTake)(std::string_view)>
  static size_t OnBytes(char* data, size_t /*one*/, size_t size, void* context) {
    auto* self = static_cast<Transfer*>(context);
    const Result<bool> goes_on = CatchExceptions([&] { return (self->*kTake)({data, size}); });
    self->error_ &= goes_on.status();
    self->last_sign_of_life_ = std::chrono::steady_clock::now();
    return goes_on.ValueOr(false) ? size : 0;
  }

  static int OnProgress(void* context, curl_off_t /*to_get*/, curl_off_t /*got*/,
                        curl_off_t /*to_send*/, curl_off_t sent_bytes) {
    auto* self = static_cast<Transfer*>(context);
    self->error_ &= CatchExceptions([&] { return Poll(self->client_->interrupt_check()); });
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(self->sent_bytes_, sent_bytes) != sent_bytes) self->last_sign_of_life_ = now;
    const auto silence =
        std::chrono::floor<std::chrono::milliseconds>(now - self->last_sign_of_life_);
    if (silence.count() > self->client_->settings().timeout_millis ||
        (silence > kSilenceAfterInterrupt && IsInterrupted())) {
      self->response_.failure = "the server timed out";
      self->response_.has_timed_out = true;
    }
    return self->error_.ok() && !self->response_.has_timed_out ? 0 : 1;
  }

  Result<bool> TakeHeader(std::string_view line) {
    if (line.starts_with("HTTP/")) {
      CurlLong status = 0;
      library_->easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &status);
      response_.status = static_cast<int>(status);
      response_.headers.clear();
    } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      response_.headers[AsciiLower(line.substr(0, colon))] = Trim(line.substr(colon + 1));
    }
    return true;
  }

  Result<bool> TakeBody(std::string_view bytes) {
    constexpr size_t kMaxBodyBytes = size_t{256} << 20;
    constexpr size_t kMaxErrorBytes = size_t{1} << 20;
    if (response_.is_success() && *reader_) {
      ARROW_ASSIGN_OR_RAISE(const bool wants_more, (*reader_)(response_, bytes));
      is_cut_short_ = !wants_more;
      return wants_more;
    }
    response_.body.append(bytes);
    if (!response_.is_success()) {
      is_cut_short_ = response_.body.size() > kMaxErrorBytes;
      return !is_cut_short_;
    }
    if (response_.body.size() <= kMaxBodyBytes) return true;
    response_.failure = "the server's answer is larger than 256 MiB";
    return false;
  }

  const Curl* library_;
  CURL* curl_;
  const HttpClient* client_;
  const BodyReader* reader_;
  std::unique_ptr<curl_slist, decltype(Curl::slist_free_all)> header_list_;
  CURLcode setup_code_ = CURLE_OK;

  HttpResponse response_;
  Status error_;
  bool is_cut_short_ = false;  // We have all that we want, and have ended the transfer ourselves.
  curl_off_t sent_bytes_ = 0;
  std::chrono::steady_clock::time_point last_sign_of_life_ = std::chrono::steady_clock::now();
};

}  // namespace

Result<HttpResponse> Exchange(const HttpClient& client, const HttpRequest& request,
                              const BodyReader& reader) {
  ARROW_ASSIGN_OR_RAISE(const Curl* library, Curl::Load());
  CurlHandle curl = ProcessLocal<IdleHandles>().Take(*library);
  if (!curl) return Status::OutOfMemory("libcurl did not start");
  Result<HttpResponse> response = Transfer(*library, curl.get(), client, reader).Run(request);
  library->easy_reset(curl.get());
  ProcessLocal<IdleHandles>().GiveBack(std::move(curl));
  return response;
}

}  // namespace headrace
