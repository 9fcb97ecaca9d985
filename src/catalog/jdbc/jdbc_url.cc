#include "catalog/jdbc/jdbc_url.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "catalog/catalog_backend.h"

namespace headrace {
namespace {

Status BadUrl(std::string_view problem) {
  return Error(ErrorKind::kInvalidArgument, "the catalog option 'uri' {}", problem);
}

bool IsWordOf(std::string_view text, std::string_view marks) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) != 0 || marks.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

Result<std::string> PercentDecoded(std::string_view text, char plus_means) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += text[i] == '+' ? plus_means : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    uint8_t byte = 0;
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16);
    if (parsed.ptr - digits.data() != 2 || byte == 0) return BadUrl("has a bad percent-escape");
    decoded += static_cast<char>(byte);
    i += 2;
  }
  return decoded;
}

Status ParseParameters(std::string_view query, JdbcUrl& url) {
  bool follows_password = false;
  for (const std::string& parameter : SplitText(query, '&')) {
    if (parameter.empty()) continue;
    const std::string key = parameter.substr(0, parameter.find('='));
    if (!IsWordOf(key, "._-")) return BadUrl("has a parameter with no proper name");
    // MariaDB's driver alone takes values as they are.
    std::string value = parameter.substr(std::min(key.size() + 1, parameter.size()));
    if (url.protocol != "mariadb") {
      ARROW_ASSIGN_OR_RAISE(value, PercentDecoded(value, ' '));
    }
    // What follows a password may be the rest of it, after a '&' that was not escaped.
    url.properties.Add(key, std::move(value),
                       follows_password
                           ? "the parameter after the password in the catalog option 'uri'"
                           : Format("the parameter {} of the catalog option 'uri'", QuoteKey(key)));
    follows_password = AsciiLower(key).ends_with("password");
  }
  return Status::OK();
}

Result<ServerAddress> ParseServer(std::string_view text) {
  ServerAddress server;
  if (const size_t colon = text.rfind(':'); colon != std::string_view::npos && text.back() != ']') {
    server.port = ParseNumber<uint16_t>(text.substr(colon + 1));
    if (server.port.value_or(0) == 0) return BadUrl("has a bad port");
    text = text.substr(0, colon);
  }
  const bool is_ipv6 = text.starts_with('[') && text.ends_with(']');
  server.host = is_ipv6 ? text.substr(1, text.size() - 2) : text;
  if (!IsWordOf(server.host, is_ipv6 ? ":." : "._-")) return BadUrl("has a bad host");
  return server;
}

// `place` is "//host:port,host:port/database".
Status ParseServersAndDatabase(std::string_view place, JdbcUrl& url) {
  if (place.find_first_of("@;=&") != std::string_view::npos) {
    return BadUrl(
        "takes settings only after a '?'; give the user and password as 'jdbc.user' and "
        "'jdbc.password'");
  }
  const size_t slash = place.find('/', 2);
  if (!place.starts_with("//") || slash == std::string_view::npos || slash + 1 == place.size())
    return BadUrl(Format("must have the form jdbc:{}://HOST:PORT/DATABASE", url.protocol));
  for (const std::string& server : SplitText(place.substr(2, slash - 2), ',')) {
    ARROW_ASSIGN_OR_RAISE(url.servers.emplace_back(), ParseServer(server));
  }
  return PercentDecoded(place.substr(slash + 1), '+').Value(&url.database);
}

// `place` is a path, or one of SQLite's "file:" URIs.
Status ParseFile(std::string_view place, JdbcUrl& url) {
  url.database = place;
  if (place.starts_with("file:")) {
    place.remove_prefix(place.starts_with("file://localhost/") ? 16 : 5);
    if (place.starts_with("//") && !place.starts_with("///")) return BadUrl("has a bad host");
    ARROW_ASSIGN_OR_RAISE(url.database, PercentDecoded(place, '+'));
  }
  if (!url.database.empty() && !url.database.starts_with(':')) return Status::OK();
  return BadUrl("must name a file, since no other writer could see a database in memory");
}

}  // namespace

void JdbcProperties::Add(std::string key, std::string value, std::string label) {
  properties_.push_back({std::move(key), std::move(value), std::move(label)});
}

Result<std::optional<std::string>> JdbcProperties::Take(Spellings keys) {
  std::optional<Property> first;
  for (const Property& property : properties_) {
    if (std::ranges::count(keys, property.key) == 0) continue;
    if (!first) first = property;
    if (first->value == property.value) continue;
    return Error(ErrorKind::kInvalidArgument, "{} contradicts {}", property.label, first->label);
  }
  Ignore(keys);
  return first ? std::optional(first->value) : std::nullopt;
}

Result<std::optional<bool>> JdbcProperties::TakeFlag(Spellings keys) {
  ARROW_ASSIGN_OR_RAISE(const auto text, Take(keys));
  if (!text) return std::nullopt;
  const std::string word = AsciiLower(*text);
  // A bare name, as in "?ssl", turns it on.
  if (word.empty() || word == "true" || word == "false") return word != "false";
  return BadJdbcProperty(*keys.begin(), "true or false");
}

Status JdbcProperties::TakeTimeout(Spellings keys, int64_t unit_millis, int64_t& millis) {
  // The libraries count milliseconds in an int.
  constexpr int64_t kLongestMillis = int64_t{24} * 24 * 60 * 60 * 1000;
  ARROW_ASSIGN_OR_RAISE(const auto text, Take(keys));
  if (!text) return Status::OK();
  const int64_t count = ParseNumber<int32_t>(*text).value_or(-1);
  if (count < 0) return BadJdbcProperty(*keys.begin(), "a whole number that is not negative");
  millis = count == 0 ? kLongestMillis : std::min(count * unit_millis, kLongestMillis);
  return Status::OK();
}

void JdbcProperties::Ignore(Spellings keys) {
  std::erase_if(properties_, [&](const Property& property) {
    return std::ranges::count(keys, property.key) > 0;
  });
}

Status JdbcProperties::CheckAllAreTaken() const {
  if (properties_.empty()) return Status::OK();
  return Error(ErrorKind::kUnsupported, "{} is not supported", properties_.front().label);
}

Status BadJdbcProperty(std::string_view key, std::string_view expected) {
  return Error(ErrorKind::kInvalidArgument, "the JDBC property {} must be {}", Quote(key),
               expected);
}

Result<JdbcUrl> JdbcUrl::TakeFrom(Options& catalog_options) {
  constexpr std::string_view kPrefix = "jdbc.";
  ARROW_ASSIGN_OR_RAISE(const std::string text, TakeRequiredOption(catalog_options, "uri"));
  if (text.find('\0') != std::string::npos) return BadUrl("has a NUL character");

  JdbcUrl url;
  for (const std::string_view protocol : {"postgresql", "mysql", "mariadb", "sqlite"}) {
    if (text.starts_with(Format("jdbc:{}:", protocol))) url.protocol = protocol;
  }
  if (url.protocol.empty()) {
    return Error(ErrorKind::kUnsupported,
                 "the catalog option 'uri' must start with jdbc:postgresql:, jdbc:mysql:, "
                 "jdbc:mariadb: or jdbc:sqlite:");
  }
  const std::string_view rest =
      std::string_view(text).substr(Format("jdbc:{}:", url.protocol).size());
  const std::string_view place = rest.substr(0, rest.find('?'));
  ARROW_RETURN_NOT_OK(url.protocol == "sqlite" ? ParseFile(place, url)
                                               : ParseServersAndDatabase(place, url));
  ARROW_RETURN_NOT_OK(ParseParameters(rest.substr(std::min(place.size() + 1, rest.size())), url));

  for (const auto& [key, value] : catalog_options) {
    if (!key.starts_with(kPrefix)) continue;
    std::string label = "the catalog option " + QuoteKey(key);
    if (value.find('\0') != std::string::npos)
      return Error(ErrorKind::kInvalidArgument, "{} has a NUL character", label);
    url.properties.Add(key.substr(kPrefix.size()), value, std::move(label));
  }
  std::erase_if(catalog_options,
                [&](const auto& option) { return option.first.starts_with(kPrefix); });
  return url;
}

}  // namespace headrace
