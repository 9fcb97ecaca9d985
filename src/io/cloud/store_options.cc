#include "io/cloud/store_options.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "io/http/url.h"

namespace headrace {
namespace {

std::string PlainName(std::string_view key) {
  if (key.starts_with("fs.")) key.remove_prefix(3);
  std::string name = AsciiLower(key.substr(key.find('.')));
  std::erase_if(name, [](char letter) { return letter == '.' || letter == '-'; });
  return name;
}

}  // namespace

StoreOptions::StoreOptions(const Options& options) {
  for (const auto& [key, value] : options) left_.emplace(PlainName(key), Option{key, value});
}

StoreOptions::Option StoreOptions::Take(Names names) {
  Option taken;
  for (const std::string_view name : names) {
    for (auto found = left_.find(name); found != left_.end(); found = left_.find(name)) {
      Option option = std::move(left_.extract(found).mapped());
      if (option.value.empty()) continue;
      if (!taken.value.empty() && taken.value != option.value) {
        Refuse(Error(ErrorKind::kInvalidArgument,
                     "the storage options {} and {} mean the same, but differ", Quote(taken.key),
                     Quote(option.key)));
      }
      taken = std::move(option);
    }
  }
  return taken;
}

std::string StoreOptions::TakeText(Names names) { return Take(names).value; }

std::optional<bool> StoreOptions::TakeFlag(Names names) {
  const Option option = Take(names);
  const std::string value = AsciiLower(option.value);
  if (value == "true" || value == "false") return value == "true";
  if (!value.empty()) {
    Refuse(Error(ErrorKind::kInvalidArgument, "the storage option {} must be true or false",
                 Quote(option.key)));
  }
  return std::nullopt;
}

std::string StoreOptions::TakeEndpoint(Names names, std::string fallback) {
  const bool is_secure =
      TakeFlag({"connectionsslenabled", "connectionsecureenabled"}).value_or(true);
  std::string text = TakeText(names);
  Result<std::string> endpoint =
      NormalEndpoint(std::move(text.empty() ? fallback : text), is_secure ? "https" : "http");
  Refuse(endpoint.status());
  return std::move(endpoint).ValueOr("");
}

AccessKeys StoreOptions::TakeKeys(std::string_view hint) {
  AccessKeys keys = {TakeText({"accesskey", "accesskeyid"}),
                     TakeText({"secretkey", "accesskeysecret"}),
                     TakeText({"sessiontoken", "securitytoken"})};
  if (keys.id.empty() != keys.secret.empty() || (keys.id.empty() && !keys.session_token.empty()))
    Refuse(Error(ErrorKind::kInvalidArgument, "the storage options {}", hint));
  return keys;
}

void StoreOptions::TakeProxy(HttpSettings& http) {
  const std::string host = TakeText({"proxyhost"});
  const std::string port = TakeText({"proxyport"});
  const std::string user = TakeText({"proxyusername"});
  const std::string password = TakeText({"proxypassword"});
  const bool is_secure = TakeFlag({"proxysslenabled"}).value_or(false);
  if (host.empty()) return;
  http.proxy = Format("{}://{}{}:{}", is_secure ? "https" : "http",
                      user.empty() ? "" : Format("{}:{}@", UrlEscaped(user), UrlEscaped(password)),
                      host, port.empty() ? std::to_string(is_secure ? 443 : 80) : port);
}

void StoreOptions::IgnoreHadoopTuning() {
  constexpr std::array kPrefixes = {"attempts",   "blocksize", "buffer",  "committer", "connection",
                                    "fastupload", "impl",      "max",     "multipart", "paging",
                                    "readahead",  "retry",     "threads", "useragent"};
  std::erase_if(left_, [&](const auto& option) {
    return std::ranges::any_of(
        kPrefixes, [&](const char* prefix) { return option.first.starts_with(prefix); });
  });
}

Status StoreOptions::Finish() const {
  return left_.empty() ? error_ : UnknownStorageOption(left_.begin()->second.key);
}

std::string FirstVariable(std::initializer_list<const char*> names, std::string fallback) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return fallback;
}

Result<std::string> NormalEndpoint(std::string text, std::string_view scheme) {
  if (text.empty()) return text;
  if (text.find("://") == std::string::npos) text = Format("{}://{}", scheme, text);
  text.erase(text.find_last_not_of('/') + 1);
  if (IsHttpUrl(text) && text.find_first_of("@?#") == std::string::npos) return text;
  return Error(ErrorKind::kInvalidArgument,
               "a store's endpoint must be a host or an HTTP URL, and must not hold credentials");
}

Status UnknownStorageOption(std::string_view key) {
  return Error(ErrorKind::kUnsupported, "the storage option {} is not supported", QuoteKey(key));
}

}  // namespace headrace
