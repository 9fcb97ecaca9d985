#include "metadata/stored_snapshot.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <arrow/buffer.h>

#include "base/error.h"
#include "base/json.h"
#include "types/wall_clock.h"

namespace headrace {
namespace {

constexpr const char* kTagCreateTime = "tagCreateTime";
constexpr const char* kTagTimeRetained = "tagTimeRetained";
constexpr int kTagNanosPerMilli = 1'000'000;

// Java's LocalDateTime is [year, month, day, hour, minute, second, nanosecond], less the last two
// if they are zero. Its Duration is a number of seconds.
std::optional<TagLifetime> LifetimeInTag(const Json& tag) {
  constexpr double kMaxSeconds = 1e15;
  const Json created = tag.value(kTagCreateTime, Json());
  const Json retained = tag.value(kTagTimeRetained, Json());
  std::array<int, 7> parts = {};
  if (!retained.is_number() || !created.is_array() || created.size() < 5 ||
      created.size() > parts.size())
    return std::nullopt;
  for (size_t i = 0; i < created.size(); ++i) {
    if (!created[i].is_number_integer()) return std::nullopt;
    parts[i] = created[i];
  }
  const WallClock clock = {
      parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], parts[6] / kTagNanosPerMilli};
  const std::optional<int64_t> created_millis = clock.ToMillis();
  if (!created_millis || retained < 0) return std::nullopt;
  return TagLifetime{*created_millis,
                     std::llround(std::min(retained.get<double>(), kMaxSeconds) * 1000)};
}

}  // namespace

Result<StoredSnapshot> StoredSnapshot::Read(Storage& storage, const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(const auto text, storage.ReadAll(path));
  ARROW_ASSIGN_OR_RAISE(SnapshotFile snapshot, Annotate(FromJson(std::string_view(*text)), path));
  return StoredSnapshot{std::move(snapshot), text->ToString()};
}

StoredSnapshot StoredSnapshot::WithoutChangelog() const {
  Json members = Json::parse(json);
  for (const char* key :
       {"changelogManifestList", "changelogManifestListSize", "changelogRecordCount"})
    members.erase(key);
  StoredSnapshot bare = {*this, PrintJson(members)};
  bare.changelog_manifest_list.reset();
  bare.changelog_record_count = 0;
  return bare;
}

StoredSnapshot StoredSnapshot::WithTime(int64_t millis) const {
  Json members = Json::parse(json);
  members["timeMillis"] = millis;
  StoredSnapshot copy = {*this, PrintJson(members)};
  copy.time_millis = millis;
  return copy;
}

Result<TagFile> TagFile::Read(Storage& storage, const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(StoredSnapshot stored, StoredSnapshot::Read(storage, path));
  Json members = Json::parse(stored.json);
  const std::optional<TagLifetime> lifetime = LifetimeInTag(members);
  members.erase(kTagCreateTime);
  members.erase(kTagTimeRetained);
  stored.json = PrintJson(members);
  return TagFile{std::move(stored), lifetime};
}

std::string TagFile::ToTagJson() const {
  if (!lifetime) return json;
  Json members = Json::parse(json);
  const WallClock clock = WallClock::At(lifetime->created_wall_millis);
  members[kTagCreateTime] =
      Json::array({clock.year, clock.month, clock.day, clock.hour, clock.minute, clock.second,
                   clock.milli * kTagNanosPerMilli});
  members[kTagTimeRetained] = static_cast<double>(lifetime->retained_millis) / 1000;
  return PrintJson(members);
}

}  // namespace headrace
