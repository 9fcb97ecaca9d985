#include "metadata/file_names.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/format.h"
#include "base/text.h"
#include "io/storage.h"

namespace headrace {
namespace {

constexpr size_t kUuidLength = 36;
constexpr std::string_view kCompactedChangelogPrefix = "compacted-changelog-";

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// What comes before the UUID with which `text` ends.
std::optional<std::string_view> BeforeUuid(std::string_view text) {
  if (text.size() < kUuidLength) return std::nullopt;
  const size_t start = text.size() - kUuidLength;
  if (text.find_first_not_of("0123456789abcdef-", start) != std::string_view::npos)
    return std::nullopt;
  return text.substr(0, start);
}

// What comes before the `<uuid>-<n>` with which `text` ends.
std::optional<std::string_view> BeforeUuidAndNumber(std::string_view text) {
  const size_t dash = text.rfind('-');
  if (dash == std::string_view::npos || !ParseNumber<uint32_t>(text.substr(dash + 1)))
    return std::nullopt;
  return BeforeUuid(text.substr(0, dash));
}

// The extensions of formats, codecs and sidecars.
bool IsKnownExtension(std::string_view extension) {
  return IsOneOf(extension,
                 {"parquet", "orc", "avro", "lance", "vortex", "blob", "video", "vector", "row",
                  "index", "blobref", "managed", "zst", "gz", "snappy", "lz4", "zlib", "deflate"});
}

}  // namespace

bool IsMetadataFileName(std::string_view name) {
  if (name.starts_with("snapshot-") && name.ends_with(".reassign-plan")) return true;
  if (name.ends_with(".index"))
    return BeforeUuid(name.substr(0, name.rfind('.'))).value_or("").ends_with("-global-index-");
  // pypaimon leaves the number out of some.
  return std::ranges::any_of(
      std::array{BeforeUuidAndNumber(name), BeforeUuid(name)}, [](const auto& prefix) {
        return IsOneOf(prefix.value_or(""),
                       {"manifest-", kManifestListPrefix, "index-manifest-", "index-", "stat-"});
      });
}

bool IsBucketFileName(std::string_view name, const std::set<std::string>& prefixes) {
  if (name.starts_with(kCompactedChangelogPrefix)) return CompactedChangelog::At(name).has_value();
  if (BeforeUuidAndNumber(name) == "index-") return true;
  std::string_view stem = name;
  while (stem.find('.') != std::string_view::npos &&
         IsKnownExtension(stem.substr(stem.rfind('.') + 1)))
    stem = stem.substr(0, stem.rfind('.'));
  const std::optional<std::string_view> start = BeforeUuidAndNumber(stem);
  if (stem == name || !start) return false;
  // In a postponed bucket, the name of the writer follows the prefix.
  return std::ranges::any_of(prefixes, [&](const std::string& prefix) {
    return *start == prefix || start->starts_with(prefix + "-u-");
  });
}

bool IsTemporaryFileName(std::string_view name) {
  return name.starts_with('.') && name.ends_with(".tmp") &&
         BeforeUuid(name.substr(0, name.rfind('.'))).value_or("").ends_with('.');
}

bool IsAdoptedFileName(std::string_view name) {
  for (size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.', dot + 1)) {
    if (BeforeUuidAndNumber(name.substr(0, dot))) return false;
  }
  return true;
}

std::optional<CompactedChangelog> CompactedChangelog::At(std::string_view path) {
  const std::string_view name = FileNameOf(path);
  const size_t dollar = name.find('$');
  const size_t dot = name.find(".cc-");
  if (!name.starts_with(kCompactedChangelogPrefix) || dot == std::string_view::npos ||
      dollar > dot || name.rfind('.') != dot)
    return std::nullopt;
  std::vector<int64_t> numbers;
  for (const std::string& text : SplitText(name.substr(dollar + 1, dot - dollar - 1), '-')) {
    const std::optional<int64_t> number = ParseNumber<int64_t>(text);
    if (!number || *number > (int64_t{1} << 60)) return std::nullopt;
    numbers.push_back(*number);
  }
  if (numbers.size() == 2) return CompactedChangelog{std::string(path), numbers[1]};
  if (numbers.size() != 4) return std::nullopt;
  return CompactedChangelog{
      Format("{}/bucket-{}/{}${}-{}{}", ParentOf(ParentOf(path)), numbers[0],
             name.substr(0, dollar), numbers[0], numbers[1], name.substr(dot)),
      numbers[2] + numbers[3]};
}

}  // namespace headrace
