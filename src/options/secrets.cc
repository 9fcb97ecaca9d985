#include "options/secrets.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/text.h"
#include "io/storage_settings.h"

namespace headrace {
namespace {

// A header may be one for authorization, and a JDBC driver has secrets under many names.
constexpr auto kPrefixesOfCatalogSecrets =
    std::to_array<std::string_view>({"dlf.access-key", "dlf.security-token", "header.", "jdbc."});

bool IsCatalogSecret(const std::string& key, const std::string& value) {
  const auto is_prefix = [&](std::string_view prefix) { return key.starts_with(prefix); };
  return key == "token" || key.ends_with("password") ||
         std::ranges::any_of(kPrefixesOfCatalogSecrets, is_prefix) ||
         (value.starts_with("jdbc:") && value.find("password=") != std::string::npos);
}

}  // namespace

Status CheckHoldNoSecret(const Options& options) {
  for (const auto& [key, value] : options) {
    ARROW_RETURN_NOT_OK(CheckIsNoSecret(key, value));
    if (!IsCatalogSecret(AsciiLower(key), AsciiLower(value))) continue;
    return Error(ErrorKind::kInvalidArgument,
                 "option {} may hold a secret, and would be stored for all to read; what a catalog "
                 "needs goes into the catalog options",
                 QuoteKey(key));
  }
  return Status::OK();
}

}  // namespace headrace
