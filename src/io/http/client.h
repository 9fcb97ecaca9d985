// The one HTTP client, for object stores, catalogs and blob downloads.
//
// A request can end in three ways. The server answers. Or the request provably never left. Or it
// left and no answer came, so that it may have taken effect, now or later. A client that hides the
// third behind a retry can commit twice, so each response says whether that has happened.
//
// The connections of a process are pooled, and no redirect is followed.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "headrace/error.h"

namespace headrace {

/// It can hold a proxy's password, so no value of it goes into a message.
struct HttpSettings {
  std::string proxy;    ///< A URL. If it is empty, `https_proxy` and its kin decide.
  std::string ca_file;  ///< If it is empty, `SSL_CERT_FILE` or the system's certificates count.
  int64_t timeout_millis = 60'000;  ///< How long a server may be silent.
  int64_t retry_millis = 120'000;   ///< How long a server may go on failing.
};

/// The names are in lower case.
using HttpHeaders = std::map<std::string, std::string>;

struct HttpRequest {
  std::string method;
  std::string url;  ///< Escaped. It is sent as it is.
  HttpHeaders headers = {};
  std::string_view body = {};
};

struct HttpResponse {
  bool is_success() const { return status >= 200 && status < 300; }
  /// Whether the same request may fare better later: no answer, 408, 429, and 5xx but for 501.
  bool is_transient() const;
  /// Whether this attempt may have taken effect, though it did not say so.
  bool is_in_doubt() const;
  /// Whether we or a gateway stopped waiting for the server, which may yet act on this attempt.
  bool may_still_arrive() const;
  /// Empty if there is no such header.
  std::string_view header(const std::string& name) const;
  /// For a message, such as "the server answered 503". The body stays out, since it can repeat the
  /// request's credentials.
  std::string Describe() const;

  int status = 0;  ///< 0 if there was no answer, or it broke off.
  HttpHeaders headers = {};
  std::string body = {};
  std::string failure = {};    ///< Why the status is 0.
  bool was_sent = false;       ///< If not, the server has seen nothing of this attempt.
  bool has_timed_out = false;  ///< The status is 0 because the server was silent for too long.
  bool follows_doubt = false;  ///< An earlier attempt was in doubt.
};

/// Takes the body of a successful response piece by piece, and returns whether it wants more.
using BodyReader = std::function<Result<bool>(const HttpResponse& head, std::string_view bytes)>;

/// A request that may be sent several times.
struct HttpCall {
  HttpRequest request;
  /// Completes a copy of the request for each attempt, with the credentials of that moment.
  std::function<Status(HttpRequest&)> sign = {};
  /// Is asked about each answer that is not transient, and can have it tried again. It is the place
  /// to renew a token that was refused.
  std::function<bool(const HttpResponse&)> is_worth_repeating = {};
  /// If this is false, no attempt follows one that may still arrive.
  bool may_overtake_itself = true;
};

/// Cheap to make and to copy, and thread-safe. Whatever the server or the network does is a
/// response. An error is for a request that cannot be sent at all, as to a server whose certificate
/// is not trusted, and for what the callbacks return.
class HttpClient {
 public:
  explicit HttpClient(HttpSettings settings, InterruptCheck interrupt_check = {})
      : settings_(std::move(settings)), interrupt_check_(std::move(interrupt_check)) {}

  const HttpSettings& settings() const { return settings_; }
  const InterruptCheck& interrupt_check() const { return interrupt_check_; }

  /// Sends the request at most once.
  Result<HttpResponse> SendOnce(const HttpRequest& request, const BodyReader& reader = {}) const;

  /// Sends it until the response is not transient, or RequestRetries gives up.
  Result<HttpResponse> Send(const HttpCall& call, const BodyReader& reader = {}) const;

 private:
  HttpSettings settings_;
  InterruptCheck interrupt_check_;
};

}  // namespace headrace
