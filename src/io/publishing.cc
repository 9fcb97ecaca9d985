#include "io/publishing.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <optional>

#include <arrow/buffer.h>

#include "base/error.h"
#include "base/text.h"

namespace headrace {

Status CheckHasSingleWriter(const StorageSettings& settings, std::string_view uri) {
  if (settings.has_single_writer) return Status::OK();
  return Error(ErrorKind::kUnsupported,
               "{} cannot create a file only if it is absent, so racing commits would be lost; "
               "use a catalog with a lock or, if nobody else writes to the table, set the storage "
               "option {} to true",
               uri, Quote(kSingleWriterOption));
}

PublishResult PublishUnlessSeen(Storage& storage, const std::string& path,
                                std::string_view content) {
  const Result<std::optional<int64_t>> size_bytes = storage.FileSize(path);
  if (!size_bytes.ok()) return {PublishOutcome::kFailed, size_bytes.status()};
  if (size_bytes->has_value()) return {PublishOutcome::kAlreadyExists};
  const Status status = storage.Replace(path, content, Durability::kWhole);
  return {status.ok() ? PublishOutcome::kPublished : PublishOutcome::kUnknown, status};
}

bool HasUniqueName(std::string_view path) {
  constexpr std::string_view kUuid = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  const auto fits = [](unsigned char letter, char shape) {
    return shape == '-' ? letter == '-' : absl::ascii_isxdigit(letter);
  };
  // Users choose these names, and may choose the same again.
  const std::string_view name = FileNameOf(path);
  if (name.starts_with("tag-") || name.starts_with("consumer-")) return false;
  return !std::ranges::search(name, kUuid, fits).empty();
}

PublishResult SettleByReading(Storage& storage, const std::string& path, std::string_view content,
                              PublishResult result) {
  if (result.outcome != PublishOutcome::kUnknown) return result;
  const auto stored = storage.ReadAll(path);
  if (!stored.ok()) return result;
  return {std::string_view(**stored) == content ? PublishOutcome::kPublished
                                                : PublishOutcome::kAlreadyExists};
}

}  // namespace headrace
