#include "commit/stream_history.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "metadata/manifest_reader.h"

namespace headrace {
namespace {

// Its value is JSON: the last identifier of each commit user, the most recent user first.
constexpr const char* kProperty = "headrace.streams";
constexpr const char* kSinceProperty = "headrace.streams-since";
constexpr size_t kMaxUsersInProperty = 128;

Result<Json> IdentifiersIn(const SnapshotFile& snapshot) {
  const auto property = snapshot.properties.find(kProperty);
  if (property == snapshot.properties.end()) return Json::object();
  const auto check = [](const Json& json) -> Result<Json> {
    for (const auto& [user, identifier] : json.items()) std::ignore = identifier.get<int64_t>();
    return json;
  };
  return Annotate(ReadJson(property->second, ErrorKind::kCorruptTable, check),
                  Format("the property {} of snapshot {}", Quote(kProperty), snapshot.id));
}

// The id from which on this snapshot's property names every stream that has committed.
Result<std::optional<int64_t>> NamesAllStreamsSince(const SnapshotFile& snapshot) {
  ARROW_ASSIGN_OR_RAISE(const Json identifiers, IdentifiersIn(snapshot));
  const auto since = snapshot.properties.find(kSinceProperty);
  if (since == snapshot.properties.end() || identifiers.size() >= kMaxUsersInProperty)
    return std::nullopt;
  return ParseNumber<int64_t>(since->second);
}

std::set<std::string> FileNamesOf(const std::vector<ManifestEntry>& entries) {
  std::set<std::string> names;
  for (const ManifestEntry& entry : entries) names.insert(entry.file.file_name);
  return names;
}

// Whether the snapshot after this one starts from its files. The earliest snapshot may instead be
// that of a committer which stalled until the id had expired, and died before it took it back.
Result<bool> IsBaseOfNext(const TableContext& table, const SnapshotFile& snapshot) {
  ARROW_ASSIGN_OR_RAISE(const bool has_earlier, table.store->HasSnapshot(snapshot.id - 1));
  if (has_earlier) return true;
  ARROW_ASSIGN_OR_RAISE(const SnapshotFile next, table.store->ReadSnapshot(snapshot.id + 1));
  return StartsFromFilesOf(table, next, snapshot);
}

std::optional<int64_t> HighestIdentifierOf(const std::vector<StreamNote>& commits) {
  if (commits.empty()) return std::nullopt;
  return std::ranges::max(commits, {}, &StreamNote::identifier).identifier;
}

}  // namespace

void StreamHistory::HandOn(SnapshotFile& snapshot) {
  snapshot.properties.emplace(kSinceProperty, std::to_string(snapshot.id));
}

Result<StreamHistory> StreamHistory::Open(const TableContext& table, std::string user,
                                          SnapshotRef unused_until) {
  StreamHistory history;
  ARROW_ASSIGN_OR_RAISE(history.older_notes_, StreamNoteStore(table, user).Paths());
  history.user_ = std::move(user);
  history.searched_ = std::move(unused_until);
  return history;
}

Result<bool> StreamHistory::Has(int64_t identifier, bool is_empty, const TableContext& table,
                                const SnapshotFile& latest) {
  ARROW_RETURN_NOT_OK(Search(table, latest));
  searched_ = SnapshotRef::Of(latest);
  if (identifier > HighestIdentifierOf(commits_)) return false;
  if (is_confirmed_ || is_empty) return true;

  ARROW_ASSIGN_OR_RAISE(const auto entries, ReadLiveEntries(table, latest));
  const std::set<std::string> files = FileNamesOf(entries);
  for (const StreamNote& commit : commits_) {
    if (commit.identifier >= identifier && commit.file && files.contains(*commit.file)) return true;
  }
  return Error(ErrorKind::kCommitUnknown,
               "cannot tell whether {} has the identifier {} of the commit user {}, since the "
               "snapshots of that time have expired; if it has those rows, go on with the next "
               "identifier, and otherwise with a new commit user",
               table.path, identifier, Quote(user_));
}

Result<std::optional<int64_t>> StreamHistory::LastIdentifier(const TableContext& table,
                                                             const SnapshotFile& latest) {
  ARROW_RETURN_NOT_OK(Search(table, latest));
  searched_ = SnapshotRef::Of(latest);
  const std::optional<int64_t> last = HighestIdentifierOf(commits_);
  if (last) ARROW_RETURN_NOT_OK(Has(*last, /*is_empty=*/false, table, latest));
  return last;
}

Result<std::optional<int64_t>> StreamHistory::IdentifierIn(const SnapshotFile& snapshot) const {
  if (snapshot.commit_user == user_) return snapshot.commit_identifier;
  ARROW_ASSIGN_OR_RAISE(const Json identifiers, IdentifiersIn(snapshot));
  return GetOptional<int64_t>(identifiers, user_);
}

// Searches backwards until a snapshot shows the user's last commit, or until the snapshot at which
// the last search began.
Status StreamHistory::Search(const TableContext& table, const SnapshotFile& latest) {
  int64_t absent_since = latest.id + 1;  // The user has no commit in this snapshot or a later one.
  for (int64_t id = latest.id; id > 0; --id) {
    const Result<SnapshotFile> snapshot = id == latest.id ? latest : table.store->ReadSnapshot(id);
    if (!snapshot.ok() && KindOf(snapshot.status()) == ErrorKind::kSnapshotNotFound)
      return RecallExpired(table, absent_since);
    ARROW_RETURN_NOT_OK(snapshot);
    if (searched_.Names(*snapshot)) return Status::OK();
    if (id >= absent_since) continue;
    ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> identifier, IdentifierIn(*snapshot));
    // The check fails if an expiry has begun to delete this snapshot's manifests.
    if (id < latest.id && !IsBaseOfNext(table, *snapshot).ValueOr(false)) {
      if (identifier) commits_.push_back({.identifier = *identifier});
      return RecallExpired(table, absent_since);
    }
    if (identifier) {
      // This snapshot may only have inherited the identifier, so its id says nothing of the
      // commit's.
      const bool is_known =
          is_confirmed_ && !commits_.empty() && commits_[0].identifier == *identifier;
      Confirm({{.identifier = *identifier, .file = is_known ? commits_[0].file : std::nullopt}});
      return Status::OK();
    }
    ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> since, NamesAllStreamsSince(*snapshot));
    absent_since = std::min(absent_since, since.value_or(id));
  }
  Confirm({});
  return Status::OK();
}

void StreamHistory::Confirm(std::vector<StreamNote> commits) {
  commits_ = std::move(commits);
  is_confirmed_ = true;
}

Status StreamHistory::RecallExpired(const TableContext& table, int64_t absent_since) {
  if (absent_since <= 1) {
    Confirm({});
    return Status::OK();
  }
  ARROW_ASSIGN_OR_RAISE(std::vector<StreamNote> notes, StreamNoteStore(table, user_).ReadAll());
  // We may have seen a commit that has no note, since another engine made it under this user.
  const std::optional<int64_t> highest_noted = HighestIdentifierOf(notes);
  for (StreamNote& commit : commits_) {
    if (commit.identifier > highest_noted) notes.push_back(std::move(commit));
  }

  commits_.clear();
  is_confirmed_ = false;
  for (StreamNote& note : notes) {
    if (note.snapshot_id < absent_since) {
      commits_.push_back(std::move(note));
    } else if (note.previous_identifier) {
      // This commit failed or was rolled back, but the one before it may be in the table.
      commits_.push_back({.identifier = *note.previous_identifier});
    }
  }
  return Status::OK();
}

Status StreamHistory::RecordIn(SnapshotFile& snapshot) const {
  ARROW_ASSIGN_OR_RAISE(const Json inherited, IdentifiersIn(snapshot));
  Json identifiers = Json::object();
  identifiers[user_] = snapshot.commit_identifier;
  for (const auto& [user, identifier] : inherited.items()) {
    if (identifiers.size() < kMaxUsersInProperty) identifiers.emplace(user, Json(identifier));
  }
  snapshot.properties[kProperty] = identifiers.dump();
  return Status::OK();
}

PublishResult StreamHistory::Publish(const TableContext& table, const SnapshotRef& expected,
                                     SnapshotFile& snapshot, std::optional<std::string> own_file) {
  const StreamNote commit = {snapshot.commit_identifier, HighestIdentifierOf(commits_), snapshot.id,
                             std::move(own_file)};
  if (Status status = RecordIn(snapshot); !status.ok()) return {PublishOutcome::kFailed, status};
  Result<PendingFile> note = StreamNoteStore(table, user_).Add(commit);
  if (!note.ok()) return {PublishOutcome::kFailed, note.status()};

  PublishResult result = table.store->Publish(expected, snapshot);
  if (result.outcome == PublishOutcome::kFailed || result.outcome == PublishOutcome::kAlreadyExists)
    return result;
  note->Release();
  if (result.outcome == PublishOutcome::kPublished) {
    searched_ = SnapshotRef::Of(snapshot);
    Confirm({commit});
    // A note that cannot be deleted can cause a doubt later, but no wrong answer.
    for (const std::string& path : std::exchange(older_notes_, {}))
      ARROW_UNUSED(CatchExceptions([&] { return table.storage().Delete(path); }));
  }
  older_notes_.push_back(note->path());
  return result;
}

}  // namespace headrace
