#include "metadata/running_streams.h"

#include <limits>
#include <ranges>
#include <vector>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "options/option_keys.h"

namespace headrace {
namespace {

// Its value is JSON: for each commit user, the times of its last write and its last compaction.
constexpr const char* kRunningStreamsProperty = "headrace.running-streams";

}  // namespace

bool RunningStreams::IsRecent(int64_t time_millis) const {
  constexpr int64_t kDayMillis = int64_t{24} * 60 * 60 * 1000;
  return time_millis > 0 && time_millis > table_->environment.clock->NowMillis() - kDayMillis;
}

bool RunningStreams::HasNote(const SnapshotFile& snapshot) const {
  return snapshot.is_by_headrace && table_->has_primary_key();
}

Status RunningStreams::CatchUpTo(const SnapshotFile& latest) {
  // The search goes back this many snapshots at most, and so misses a job that commits more rarely
  // than that.
  constexpr size_t kMaxSnapshots = 100;
  if (table_->options.stream_writer_has_stopped || latest.id == seen_snapshot_id_)
    return Status::OK();

  std::vector<SnapshotFile> unseen = {latest};
  while (unseen.size() < kMaxSnapshots && unseen.back().id - 1 > seen_snapshot_id_ &&
         !HasNote(unseen.back()) && IsRecent(unseen.back().time_millis)) {
    Result<SnapshotFile> earlier = table_->store->ReadSnapshot(unseen.back().id - 1);
    if (!earlier.ok() && KindOf(earlier.status()) == ErrorKind::kSnapshotNotFound) break;
    ARROW_ASSIGN_OR_RAISE(unseen.emplace_back(), std::move(earlier));
  }
  for (const SnapshotFile& snapshot : unseen | std::views::reverse)
    ARROW_RETURN_NOT_OK(Annotate(Observe(snapshot), table_->store->NameOfSnapshot(snapshot.id)));
  seen_snapshot_id_ = latest.id;
  return Status::OK();
}

Status RunningStreams::Observe(const SnapshotFile& snapshot) {
  if (HasNote(snapshot)) {
    jobs_.clear();
    const auto note = snapshot.properties.find(kRunningStreamsProperty);
    if (note == snapshot.properties.end()) return Status::OK();
    return ReadJson(note->second, ErrorKind::kCorruptTable, [&](const Json& json) {
      for (const auto& [user, times] : json.items()) jobs_[user] = {times.at(0), times.at(1)};
      return Status::OK();
    });
  }
  if (snapshot.is_by_headrace) return Status::OK();
  if (snapshot.commit_identifier == std::numeric_limits<int64_t>::max()) {
    jobs_.erase(snapshot.commit_user);
  } else if (snapshot.is_compaction()) {
    jobs_[snapshot.commit_user].compaction_millis = snapshot.time_millis;
  } else if (snapshot.delta_record_count != 0) {
    jobs_[snapshot.commit_user].write_millis = snapshot.time_millis;
  }
  return Status::OK();
}

Status RunningStreams::CheckMayWrite() const {
  for (const auto& [user, job] : jobs_) {
    if (IsRecent(job.write_millis))
      return Refusal(user, "it would lose updates or repeat keys beside another writer");
  }
  return Status::OK();
}

Status RunningStreams::CheckMayCompact() const {
  for (const auto& [user, job] : jobs_) {
    bool compacts = IsRecent(job.compaction_millis);
    if (!compacts && IsRecent(job.write_millis)) {
      // The job goes by the stored options, whatever this handle overrides. One that writes to
      // postponed buckets never compacts.
      compacts = !TableOptions::Parse(table_->schema).is_write_only &&
                 table_->options.bucket_mode != BucketMode::kPostponed;
    }
    if (compacts) return Refusal(user, "another compaction would make its commit fail");
  }
  return Status::OK();
}

Status RunningStreams::Refusal(std::string_view user, std::string_view harm) const {
  return Error(ErrorKind::kInvalidState,
               "a streaming job with the commit user {} has committed to {} within the last day, "
               "and {}; once it has stopped, give the option {} = 'true'",
               Quote(user), table_->path, harm, Quote(kStreamStoppedOption));
}

void RunningStreams::NoteIn(SnapshotFile& snapshot) const {
  Json note;
  for (const auto& [user, job] : jobs_) {
    if (IsRecent(job.write_millis) || IsRecent(job.compaction_millis))
      note[user] = {job.write_millis, job.compaction_millis};
  }
  snapshot.properties.erase(kRunningStreamsProperty);
  if (!note.is_null() && table_->has_primary_key())
    snapshot.properties[kRunningStreamsProperty] = note.dump();
}

}  // namespace headrace
