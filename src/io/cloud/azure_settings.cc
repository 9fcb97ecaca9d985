// Hadoop's options for Azure. Each may end with the host of the one account that it is for.

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "io/cloud/settings.h"
#include "io/cloud/store_options.h"
#include "io/http/url.h"

namespace headrace {
namespace {

constexpr const char* kAzureAuthType = "account.auth.type";
constexpr const char* kAzureKey = "account.key";
constexpr const char* kAzureSignature = "sas.fixed.token";
constexpr const char* kAzureProvider = "account.oauth.provider.type";
constexpr const char* kAzureClientId = "account.oauth2.client.id";
constexpr const char* kAzureClientSecret = "account.oauth2.client.secret";
constexpr const char* kAzureTokenUrl = "account.oauth2.client.endpoint";
constexpr const char* kAzureTokenFile = "account.oauth2.token.file";
constexpr const char* kAzureTenant = "account.oauth2.msi.tenant";
constexpr const char* kAzureAuthority = "account.oauth2.msi.authority";
constexpr const char* kAzureIdentityUrl = "account.oauth2.msi.endpoint";

// The option's name, and whom it is for.
std::optional<std::pair<std::string, std::string>> ParseAzureKey(std::string_view key) {
  constexpr std::array kNames = {kAzureAuthType,  kAzureKey,        kAzureSignature,
                                 kAzureProvider,  kAzureClientId,   kAzureClientSecret,
                                 kAzureTokenUrl,  kAzureTokenFile,  kAzureTenant,
                                 kAzureAuthority, kAzureIdentityUrl};
  for (const std::string_view name : kNames) {
    if (key == name) return std::pair(std::string(name), "");
    if (key.starts_with(name) && key[name.size()] == '.')
      return std::pair(std::string(name), SplitText(key.substr(name.size() + 1), '.')[0]);
  }
  // As in "sas.container.account.blob.core.windows.net".
  const std::vector<std::string> parts = SplitText(key, '.');
  if (parts.size() > 4 && parts[0] == "sas" && parts[3] == "blob")
    return std::pair(kAzureSignature, parts[2] + "/" + parts[1]);
  return std::nullopt;
}

bool IsKnownAzureChoice(std::string_view name, const std::string& value) {
  if (name == kAzureAuthType) return value == "SharedKey" || value == "SAS" || value == "OAuth";
  return name != kAzureProvider || value.ends_with(".ClientCredsTokenProvider") ||
         value.ends_with(".MsiTokenProvider") || value.ends_with(".WorkloadIdentityTokenProvider");
}

}  // namespace

Result<AzureSettings> AzureSettings::Read(const Options& options) {
  AzureSettings azure;
  for (const auto& [key, value] : options) {
    const std::string_view rest = std::string_view(key).substr(key.find("azure.") + 6);
    if (rest == "endpoint") {
      ARROW_ASSIGN_OR_RAISE(azure.endpoint, NormalEndpoint(value, "https"));
      continue;
    }
    const auto parsed = ParseAzureKey(rest);
    if (!parsed) return UnknownStorageOption(key);
    if (!IsKnownAzureChoice(parsed->first, value)) {
      return Error(ErrorKind::kInvalidArgument,
                   "the storage option {} names a way to sign in that is not supported",
                   QuoteKey(key));
    }
    azure.values[*parsed] = value;
  }
  if (!azure.values.empty()) return azure;
  for (const auto& [name, variable] : {std::pair(kAzureKey, "AZURE_STORAGE_KEY"),
                                       std::pair(kAzureSignature, "AZURE_STORAGE_SAS_TOKEN"),
                                       std::pair(kAzureClientId, "AZURE_CLIENT_ID"),
                                       std::pair(kAzureClientSecret, "AZURE_CLIENT_SECRET"),
                                       std::pair(kAzureTokenFile, "AZURE_FEDERATED_TOKEN_FILE"),
                                       std::pair(kAzureTenant, "AZURE_TENANT_ID"),
                                       std::pair(kAzureAuthority, "AZURE_AUTHORITY_HOST")})
    azure.values[{name, ""}] = FirstVariable({variable});
  return azure;
}

AzureCredentials AzureSettings::CredentialsFor(const std::string& account,
                                               const std::string& container) const {
  const auto value_of = [&](const char* name, const char* fallback = "") -> std::string {
    for (const std::string& whom : {Format("{}/{}", account, container), account, std::string()}) {
      const auto found = values.find({name, whom});
      if (found != values.end() && !found->second.empty()) return found->second;
    }
    return fallback;
  };
  const auto may_use = [type = value_of(kAzureAuthType)](std::string_view other) {
    return type.empty() || type == other;
  };

  AzureCredentials credentials = {account};
  if (may_use("SharedKey")) credentials.account_key = value_of(kAzureKey);
  if (may_use("SAS")) credentials.signature = value_of(kAzureSignature);
  if (!may_use("OAuth")) return credentials;
  credentials.client_id = value_of(kAzureClientId);
  credentials.is_managed_identity = value_of(kAzureProvider).ends_with(".MsiTokenProvider");
  if (credentials.is_managed_identity) {
    credentials.token_url =
        value_of(kAzureIdentityUrl, "http://169.254.169.254/metadata/identity/oauth2/token");
    return credentials;
  }
  credentials.client_secret = value_of(kAzureClientSecret);
  credentials.assertion_file =
      value_of(kAzureTokenFile, value_of(kAzureProvider).ends_with(".WorkloadIdentityTokenProvider")
                                    ? "/var/run/secrets/azure/tokens/azure-identity-token"
                                    : "");
  credentials.token_url = value_of(kAzureTokenUrl);
  if (credentials.token_url.empty() && !value_of(kAzureTenant).empty()) {
    std::string authority = value_of(kAzureAuthority, "https://login.microsoftonline.com");
    if (authority.ends_with('/')) authority.pop_back();
    credentials.token_url =
        Format("{}/{}/oauth2/v2.0/token", authority, UrlEscaped(value_of(kAzureTenant)));
  }
  return credentials;
}

}  // namespace headrace
