#include "io/http/client.h"

#include "base/error.h"
#include "io/http/exchange.h"
#include "io/http/retries.h"

namespace headrace {

bool HttpResponse::is_transient() const {
  return status == 0 || status == 408 || status == 429 || (status >= 500 && status != 501);
}

bool HttpResponse::is_in_doubt() const { return was_sent && is_transient() && status != 429; }

bool HttpResponse::may_still_arrive() const { return was_sent && (has_timed_out || status == 504); }

std::string_view HttpResponse::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

std::string HttpResponse::Describe() const {
  return status == 0 ? failure : Format("the server answered {}", status);
}

Result<HttpResponse> HttpClient::SendOnce(const HttpRequest& request,
                                          const BodyReader& reader) const {
  ARROW_ASSIGN_OR_RAISE(HttpResponse response, Exchange(*this, request, reader));
  RequestRetries::NoteResponse(request.url, response);
  return response;
}

Result<HttpResponse> HttpClient::Send(const HttpCall& call, const BodyReader& reader) const {
  RequestRetries retries(*this);
  for (bool follows_doubt = false;;) {
    HttpRequest request = call.request;
    if (call.sign) ARROW_RETURN_NOT_OK(call.sign(request));
    ARROW_ASSIGN_OR_RAISE(HttpResponse response, SendOnce(request, reader));
    response.follows_doubt = follows_doubt;
    if (!response.is_transient() && !(call.is_worth_repeating && call.is_worth_repeating(response)))
      return response;
    if (response.may_still_arrive() && !call.may_overtake_itself) return response;
    ARROW_ASSIGN_OR_RAISE(const bool goes_on, retries.WaitAfter(request.url, response));
    if (!goes_on) return response;
    follows_doubt |= response.is_in_doubt();
  }
}

}  // namespace headrace
