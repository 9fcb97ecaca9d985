#include "io/environment.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/ids.h"
#include "base/text.h"
#include "io/local_storage.h"

namespace headrace {
namespace {

Result<std::string_view> WithoutScheme(std::string_view text) {
  if (AsciiLower(text).starts_with("file:")) {
    std::string_view path = text.substr(5);
    if (path.starts_with("//localhost/")) path.remove_prefix(11);
    if (path.starts_with("///")) path.remove_prefix(2);
    if (path.starts_with("//")) {
      return Error(ErrorKind::kInvalidArgument,
                   "{} names a host; a local directory is file:///absolute/path", Quote(text));
    }
    return path;
  }
  // The rest of such a URI stays out of the message, since it may hold a password.
  const size_t colon = text.find(":/");
  if (colon != std::string_view::npos && colon < text.find('/')) {
    return Error(ErrorKind::kUnsupported, "the scheme {} is not supported; use a local path",
                 Quote(text.substr(0, colon)));
  }
  return text;
}

}  // namespace

Result<std::string> ResolveLocalPath(std::string_view text) {
  ARROW_ASSIGN_OR_RAISE(const std::string_view given, WithoutScheme(text));
  if (given.empty() || given.find('\0') != std::string_view::npos) {
    return Error(ErrorKind::kInvalidArgument, "{} is not a path", Quote(text));
  }
  std::error_code code;
  std::filesystem::path path = std::filesystem::absolute(given, code);
  // After a symbolic link, ".." does not mean what the text suggests.
  if (!code && (path.string() + "/").find("/../") != std::string::npos) {
    path = std::filesystem::weakly_canonical(path, code);
  }
  if (code) return Error(ErrorKind::kStorage, "cannot resolve {}: {}", given, code.message());
  path = path.lexically_normal();
  return (path.has_filename() ? path : path.parent_path()).string();
}

Result<Location> ResolveLocation(std::string_view text) {
  ARROW_ASSIGN_OR_RAISE(std::string path, ResolveLocalPath(text));
  ARROW_ASSIGN_OR_RAISE(auto pool, WorkerPool::Shared());
  return Location{{MakeLocalStorage(), std::make_shared<Clock>(), std::move(pool), RandomUuid},
                  std::move(path)};
}

}  // namespace headrace
