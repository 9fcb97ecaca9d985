#include "catalog/rest/server.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "io/http/url.h"
#include "io/storage_settings.h"

namespace headrace {
namespace {

constexpr std::string_view kConfigAction = "GetConfig";

Result<std::string> ServerUrlAmong(const Options& options) {
  std::string url = OptionOrEmpty(options, "uri");
  if (url.empty())
    return Error(ErrorKind::kInvalidArgument, "a REST catalog needs the option 'uri'");
  if (url.find("://") == std::string::npos) url.insert(0, "http://");
  while (url.ends_with('/')) url.pop_back();
  if (IsHttpUrl(url) && url.find_first_of("@?# ") == std::string::npos) return url;
  return Error(ErrorKind::kInvalidArgument,
               "the catalog option 'uri' must be an HTTP URL with no password and no query");
}

ErrorKind KindOfRefusal(int status, std::string_view resource_type) {
  using enum ErrorKind;
  struct Resource {
    std::string_view type;
    ErrorKind if_missing;
    ErrorKind if_taken;
  };
  constexpr auto kResources = std::to_array<Resource>({
      {"DATABASE", kDatabaseNotFound, kDatabaseExists},
      {"TABLE", kTableNotFound, kTableExists},
      {"COLUMN", kColumnNotFound, kColumnExists},
      {"SNAPSHOT", kSnapshotNotFound, kCommitConflict},
      {"TAG", kTagNotFound, kTagExists},
      {"BRANCH", kBranchNotFound, kBranchExists},
  });
  for (const Resource& resource : kResources) {
    if (resource.type == resource_type && status == 404) return resource.if_missing;
    if (resource.type == resource_type && status == 409) return resource.if_taken;
  }
  if (status == 400) return kInvalidArgument;
  return status == 501 ? kUnsupported : kStorage;
}

// A server that explains a refusal may repeat the request's headers, any of which can be a secret.
std::string WithoutHeaderValues(std::string message, const HttpHeaders& headers) {
  constexpr size_t kShortestSecret = 4;
  constexpr size_t kShownCodePoints = 500;
  std::vector<std::pair<std::string, std::string>> replacements;
  for (const auto& [name, value] : headers) {
    // After a space comes the token of "Bearer token".
    for (const std::string& secret : {value, value.substr(value.rfind(' ') + 1)}) {
      if (secret.size() < kShortestSecret) continue;
      for (const std::string& spelling : {secret, UrlEscaped(secret)})
        replacements.emplace_back(spelling, "***");
    }
  }
  message = absl::StrReplaceAll(message, replacements);
  std::ranges::replace_if(message, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return IsUtf8(message) ? std::string(FirstCodePoints(message, kShownCodePoints)) : "";
}

// Nothing if the reply does not say.
std::optional<bool> IsAccepted(const RestChange& change, const RestReply& reply) {
  if (reply.http.is_in_doubt()) return std::nullopt;
  if (!reply.http.is_success() || !change.is_answered_by_flag) return reply.http.is_success();
  const auto read = [](const Json& json) -> Result<bool> { return json.at("success").get<bool>(); };
  const Result<bool> flag = ReadJson(reply.http.body, ErrorKind::kStorage, read);
  return flag.ok() ? std::optional(*flag) : std::nullopt;
}

// A request that could not be made at all has no reply.
bool MayFareBetter(const RestOutcome& attempt) {
  return !attempt.reply.error.ok() && attempt.reply.http.is_transient();
}

}  // namespace

Result<std::shared_ptr<const RestServer>> RestServer::Connect(const Options& given) {
  ARROW_ASSIGN_OR_RAISE(RestOptions own, RestOptions::OfUser(given));
  ARROW_ASSIGN_OR_RAISE(const std::string url, ServerUrlAmong(given));
  ARROW_ASSIGN_OR_RAISE(const StorageSettings storage, StorageSettings::Read(own.storage));
  const HttpClient http(storage.http);
  ARROW_ASSIGN_OR_RAISE(RestAuthenticator authenticator,
                        MakeRestAuthenticator(given, AuthorityOf(url), http));

  RestCall call = {kConfigAction, "", "GET", {"config"}};
  if (!own.warehouse.empty()) call.query["warehouse"] = own.warehouse;
  auto server = std::make_shared<RestServer>(url, http, std::move(authenticator), std::move(own));
  ARROW_ASSIGN_OR_RAISE(const RestReply reply, server->Ask(call));
  ARROW_ASSIGN_OR_RAISE(server->options_, server->Parse(call, reply, [&](const Json& json) {
    return RestOptions::Merge(TextsIn(json, "defaults"), given, TextsIn(json, "overrides"));
  }));
  return server;
}

Result<RestReply> RestServer::Ask(const RestCall& call) const {
  RequestRetries retries(http_);
  for (;;) {
    ARROW_ASSIGN_OR_RAISE(RestReply reply, SendOnce(call));
    if (!reply.http.is_transient()) return reply;
    ARROW_ASSIGN_OR_RAISE(const bool goes_on, retries.WaitAfter(url_, reply.http));
    if (!goes_on) return reply;
  }
}

Result<std::vector<std::string>> RestServer::List(RestCall call, const std::string& list) const {
  std::set<std::string> names;
  const auto read_page = [&](const Json& json) -> Result<std::string> {
    const auto page = GetOptional<std::vector<std::string>>(json, list);
    if (page) names.insert(page->begin(), page->end());
    return GetOptional<std::string>(json, "nextPageToken").value_or("");
  };
  for (std::set<std::string> tokens;;) {
    ARROW_ASSIGN_OR_RAISE(const RestReply reply, Ask(call));
    ARROW_ASSIGN_OR_RAISE(const std::string token, Parse(call, reply, read_page));
    if (token.empty()) return std::vector(names.begin(), names.end());
    if (!tokens.insert(token).second)
      return Failure(ErrorKind::kStorage, call, "it gives the same page again and again");
    call.query["pageToken"] = token;
  }
}

RestOutcome RestServer::Change(const RestChange& change) const {
  RequestRetries retries(http_);
  for (;;) {
    RestOutcome attempt = Attempt(change);
    if (attempt.kind == RestOutcome::Kind::kUnknown)
      return Settle(change, std::move(attempt), retries);
    if (!MayFareBetter(attempt) || !retries.WaitAfter(url_, attempt.reply.http).ValueOr(false))
      return attempt;
  }
}

// The outcome of one request, whatever has become of those before it.
RestOutcome RestServer::Attempt(const RestChange& change) const {
  using enum RestOutcome::Kind;
  const Result<RestReply> reply = SendOnce(change.call);
  // Memory can also run out while the answer is read.
  if (!reply.ok()) return {reply.status().IsOutOfMemory() ? kUnknown : kRefused, reply.status()};
  const std::optional<bool> is_accepted = IsAccepted(change, *reply);
  if (is_accepted == true) return {kDone};
  return {is_accepted ? kRefused : kUnknown,
          reply->error & Failure(ErrorKind::kStorage, change.call, "it did not report a success"),
          *reply};
}

// Once an attempt is in doubt, no refusal of a later one says that nothing has happened.
RestOutcome RestServer::Settle(const RestChange& change, RestOutcome last,
                               RequestRetries& retries) const {
  using enum RestOutcome::Kind;
  // How often to look for a change that is not sent again. The waits add up to about a second.
  constexpr int kMaxLooks = 6;
  const auto unknown = [doubt = last.error, reply = last.reply](const Status& then) {
    return RestOutcome{kUnknown,
                       Error(ErrorKind::kStorage, "{}{}; it may or may not have taken effect",
                             doubt.message(), then == doubt ? "" : "; then " + then.message()),
                       reply};
  };
  for (int look_count = 0; last.kind != kDone;) {
    const Result<Sighting> seen = change.look();
    if (!seen.ok()) return unknown(seen.status());
    if (*seen == Sighting::kDone) return {kDone};
    if (*seen == Sighting::kRuledOut) return {kRuledOut, last.error};

    const bool sends_again = change.may_be_resent && MayFareBetter(last);
    if (!sends_again && ++look_count == kMaxLooks) return unknown(last.error);
    if (!retries.WaitAfter(url_, last.reply.http).ValueOr(false)) return unknown(last.error);
    if (sends_again) last = Attempt(change);
  }
  return last;
}

Status RestServer::Failure(ErrorKind kind, const RestCall& call, std::string_view reason) const {
  return Error(kind, "{}{}{} in the catalog at {}: {}", call.action,
               call.subject.empty() ? "" : " of ", call.subject, url_, reason);
}

// A gateway would take ".." for a way up, and so might turn the deletion of a tag into that of its
// table.
Result<RestCall> RestServer::WithWholePath(RestCall call) const {
  if (call.action != kConfigAction && !options_.prefix.empty())
    call.path.insert(call.path.begin(), options_.prefix);
  call.path.insert(call.path.begin(), "v1");
  for (const std::string& name : call.path) {
    if (name.empty() || name == "." || name == "..")
      return Failure(ErrorKind::kInvalidArgument, call, Quote(name) + " cannot be a name there");
  }
  return call;
}

// A request whose keys were refused has had no effect, so it is repeated if there are new ones.
Result<RestReply> RestServer::SendOnce(const RestCall& call) const {
  ARROW_ASSIGN_OR_RAISE(const RestCall whole, WithWholePath(call));
  const std::string url = Format("{}{}{}{}", url_, whole.EncodedPath(),
                                 call.query.empty() ? "" : "?", QueryText(call.query));
  for (bool has_renewed = false;; has_renewed = true) {
    ARROW_ASSIGN_OR_RAISE(const RestProof proof, authenticator_(whole));
    HttpRequest request = {call.method, url, proof.headers, call.body};
    if (!call.body.empty()) request.headers["content-type"] = "application/json";
    request.headers.insert(options_.headers.begin(), options_.headers.end());
    ARROW_ASSIGN_OR_RAISE(HttpResponse response, http_.SendOnce(request));
    const bool is_denied = response.status == 401 || response.status == 403;
    if (!is_denied || has_renewed || !proof.renew())
      return ReplyOf(call, request, std::move(response));
  }
}

RestReply RestServer::ReplyOf(const RestCall& call, const HttpRequest& request,
                              HttpResponse response) const {
  RestReply reply = {std::move(response)};
  if (reply.http.is_success()) return reply;
  std::string message;
  // A gateway's errors are in no known form.
  ARROW_UNUSED(ReadJson(reply.http.body, ErrorKind::kStorage, [&](const Json& json) {
    reply.resource_type = GetOptional<std::string>(json, "resourceType").value_or("");
    message = GetOptional<std::string>(json, "message").value_or("");
    return Status::OK();
  }));
  message = reply.http.status == 401 ? "it does not accept the catalog's token or keys"
                                     : WithoutHeaderValues(std::move(message), request.headers);
  reply.error = Failure(KindOfRefusal(reply.http.status, reply.resource_type), call,
                        reply.http.Describe() + (message.empty() ? "" : ": " + message));
  return reply;
}

Options TextsIn(const Json& json, const std::string& key) {
  Options texts;
  const Json object = json.value(key, Json());
  for (const auto& [name, value] : object.items()) {
    if (!value.is_null()) texts[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return texts;
}

}  // namespace headrace
