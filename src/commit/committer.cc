#include "commit/committer.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "commit/conflict_detector.h"
#include "commit/retry_policy.h"
#include "metadata/schema_store.h"
#include "types/options.h"
#include "types/schema_comparison.h"

namespace headrace {

namespace {

// Files of an older schema are read like any others, but for a few changes.
Status CheckRowsStillFit(const Schema& used, const Schema& latest, std::string_view file_format) {
  std::optional<std::string> key = ChangedLayoutOption(used, latest);
  if (file_format == "orc" && OptionReader(used.options).Text(kOrcLegacyOption) !=
                                  OptionReader(latest.options).Text(kOrcLegacyOption)) {
    key = kOrcLegacyOption;
  }
  if (key) {
    return Error(ErrorKind::kCommitConflict, "option {} has changed since the table was opened",
                 Quote(*key));
  }
  for (const DataField& field : latest.fields) {
    const DataField* old = FindFieldById(used.fields, field.id);
    if (old == nullptr ? !field.type.nullable() : Tightens(old->type, field.type)) {
      return Error(ErrorKind::kCommitConflict, "column {} has become {} since the table was opened",
                   Quote(field.name), field.type.ToString());
    }
  }
  return Status::OK();
}

struct NewFileOfCommit {
  std::string path;
  std::optional<int64_t> size_bytes;
  bool is_users = false;
};

std::vector<NewFileOfCommit> NewFilesOf(const TableContext& table,
                                        const BucketIncrement& increment) {
  const std::string directory = table.BucketDirectory(increment.partition, increment.bucket) + "/";
  std::vector<NewFileOfCommit> files;
  for (const DataFile& file : increment.files) {
    files.push_back(
        {directory + file.file_name, file.file_size_bytes,
         increment.blob_files_are_users && RoleOfFile(file.file_name) == FileRole::kBlob});
    for (const std::string& name : file.extra_files)
      files.push_back({directory + name, std::nullopt});
  }
  for (const DataFileMeta& file : increment.changelog)
    files.push_back({directory + file.file_name, file.file_size_bytes});
  if (const auto& index = increment.hash_index)
    files.push_back({table.IndexPath(increment.partition, *index), index->file_size_bytes});
  return files;
}

Status CheckIsThere(Storage& storage, const std::string& path,
                    std::optional<int64_t> expected_bytes) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> size_bytes, storage.FileSize(path));
  if (size_bytes && size_bytes == expected_bytes.value_or(*size_bytes)) return Status::OK();
  return Error(ErrorKind::kInvalidState, "{} was {} since it was prepared", path,
               size_bytes ? "changed" : "aborted or deleted");
}

}  // namespace

Result<std::unique_ptr<Committer>> Committer::Open(std::shared_ptr<const TableContext> table,
                                                   bool overwrite, InterruptCheck interrupt_check) {
  ARROW_RETURN_NOT_OK(CheckSupported(table->schema, Access::kWrite));
  ARROW_ASSIGN_OR_RAISE(auto settings, CommitSettings::Read(table->schema.options));
  ARROW_ASSIGN_OR_RAISE(auto manifests, ManifestWriter::Make(*table));
  return std::make_unique<Committer>(std::move(table), std::move(settings), std::move(manifests),
                                     overwrite, std::move(interrupt_check));
}

Committer::Committer(std::shared_ptr<const TableContext> table, CommitSettings settings,
                     ManifestWriter manifests, bool overwrite, InterruptCheck interrupt_check)
    : table_(std::move(table)),
      settings_(std::move(settings)),
      manifests_(std::move(manifests)),
      interrupt_check_(std::move(interrupt_check)) {
  if (overwrite) {
    const bool dynamic = settings_.dynamic_overwrite && !table_->schema.partition_keys.empty();
    replaces_ = dynamic ? Replaces::kItsPartitions : Replaces::kEverything;
  }
}

Result<std::optional<int64_t>> Committer::Commit(const IncrementViews& increments) {
  if (is_used_up_) {
    return Error(ErrorKind::kInvalidState, "a batch commit is used once; make a new one");
  }
  ARROW_RETURN_NOT_OK(CheckBelongHere(increments));
  ARROW_RETURN_NOT_OK(CheckCommittable(increments));
  if (table_->awaits_creation) ARROW_RETURN_NOT_OK(CreateTable());

  std::optional<int64_t> snapshot_id;
  if (!increments.empty() || replaces_ == Replaces::kEverything ||
      (replaces_ == Replaces::kNothing && settings_.keeps_empty_commits)) {
    ARROW_RETURN_NOT_OK(CheckTableIsTheSame(increments));
    ARROW_RETURN_NOT_OK(MakeDataDurable(increments));
    ARROW_ASSIGN_OR_RAISE(snapshot_id, PublishWithRetries(increments));
  }
  is_used_up_ = true;
  return snapshot_id;
}

Status Committer::CheckBelongHere(const IncrementViews& increments) const {
  for (const BucketIncrement* increment : increments) {
    if (increment->table->path != table_->path) {
      return Error(ErrorKind::kInvalidArgument, "a commit message is for {}, not for {}",
                   increment->table->path, table_->path);
    }
  }
  return Status::OK();
}

Status Committer::CheckCommittable(const IncrementViews& increments) const {
  std::unordered_set<const BucketIncrement*> seen;
  std::map<std::string_view, int32_t> bucket_counts;
  for (const BucketIncrement* increment : increments) {
    const int32_t bucket_count =
        bucket_counts.emplace(increment->partition_row, increment->total_buckets).first->second;
    std::string_view fault;
    if (!seen.insert(increment).second) {
      fault = "is given twice";
    } else if (increment->for_overwrite && replaces_ == Replaces::kNothing) {
      fault = "was written for an overwrite, but this commit appends";
    } else if (increment->updated_rows && replaces_ != Replaces::kNothing) {
      fault = "updates rows that this commit overwrites";
    } else if (increment->total_buckets != bucket_count) {
      fault = "was written with another option 'bucket' than others of its partition";
    } else {
      continue;
    }
    return Error(ErrorKind::kInvalidArgument, "the commit message for {} {}",
                 table_->BucketDirectory(increment->partition, increment->bucket), fault);
  }
  return Status::OK();
}

// Several loads may set out to create one table. They all succeed if they meant the same.
Status Committer::CreateTable() const {
  const SchemaStore schemas = table_->schemas();
  ARROW_ASSIGN_OR_RAISE(const bool created, schemas.Publish(table_->schema));
  if (created) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const TableSchema theirs, schemas.Read(table_->schema.id));
  if (static_cast<const Schema&>(theirs) != table_->schema) {
    return Error(ErrorKind::kCommitConflict,
                 "someone else created the table {} meanwhile, with another schema", table_->path);
  }
  return Status::OK();
}

// A handle outlives its table. If another has taken the name, our schema id means something else.
Status Committer::CheckTableIsTheSame(const IncrementViews& increments) const {
  const SchemaStore schemas = table_->schemas();
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> latest_id, schemas.LatestId());
  if (!latest_id) return Error(ErrorKind::kTableNotFound, "the table {} is gone", table_->path);

  std::set<const TableSchema*> used = {&table_->schema};
  for (const BucketIncrement* increment : increments) used.insert(&increment->table->schema);
  for (const TableSchema* ours : used) {
    ARROW_ASSIGN_OR_RAISE(const TableSchema stored, schemas.Read(std::min(ours->id, *latest_id)));
    if (stored.id != ours->id || stored.fields != ours->fields ||
        stored.partition_keys != ours->partition_keys ||
        stored.primary_keys != ours->primary_keys ||
        !CheckOverrides(stored.options, ours->options).ok() ||
        !CheckOverrides(ours->options, stored.options).ok()) {
      return Error(ErrorKind::kCommitConflict,
                   "the table {} was replaced by another since it was opened", table_->path);
    }
    if (*latest_id > ours->id) {
      ARROW_ASSIGN_OR_RAISE(const TableSchema latest, schemas.Read(*latest_id));
      ARROW_RETURN_NOT_OK(UpdateConflicts(*table_, increments).CheckSchema(latest));
      ARROW_RETURN_NOT_OK(
          Annotate(CheckRowsStillFit(stored, latest, FileFormatOf(ours->options)), table_->path));
    }
  }
  return Status::OK();
}

// Writers sync the content of their files. That leaves their names, up to the table's directory.
Status Committer::MakeDataDurable(const IncrementViews& increments) const {
  Storage& storage = table_->storage();
  std::set<std::string> directories = {table_->path};
  for (const BucketIncrement* increment : increments) {
    for (const NewFileOfCommit& file : NewFilesOf(*table_, *increment)) {
      ARROW_RETURN_NOT_OK(CheckIsThere(storage, file.path, file.size_bytes));
      std::string directory = ParentOf(file.path);
      while (directories.insert(directory).second) directory = ParentOf(directory);
    }
  }
  ARROW_RETURN_NOT_OK(storage.CreateDirectory(table_->ManifestDirectory()));
  ARROW_RETURN_NOT_OK(storage.CreateDirectory(table_->SnapshotDirectory()));
  const std::vector<std::string> list(directories.begin(), directories.end());
  return table_->environment.pool->ParallelForIf(
      list.size() > 8, list.size(), [&](size_t i) { return storage.SyncDirectory(list[i]); });
}

Result<int64_t> Committer::PublishWithRetries(const IncrementViews& increments) {
  // Batch commits all have one identifier, so only a fresh user tells them apart.
  SnapshotBuilder builder(*table_, manifests_, replaces_,
                          settings_.user_prefix + table_->environment.new_uuid());
  ARROW_RETURN_NOT_OK(builder.Add(increments));
  ConflictDetector conflicts(*table_, increments);
  RetryPolicy retries(settings_, *table_->environment.clock, interrupt_check_);
  const SnapshotStore snapshots(*table_);
  while (true) {
    ARROW_RETURN_NOT_OK(Poll(interrupt_check_));
    ARROW_ASSIGN_OR_RAISE(const auto latest, snapshots.Latest());
    if (latest) ARROW_RETURN_NOT_OK(conflicts.CatchUpTo(*latest));
    ARROW_RETURN_NOT_OK(conflicts.duplicate());
    ARROW_RETURN_NOT_OK(conflicts.stale_update());
    ARROW_RETURN_NOT_OK(conflicts.own_writers_met());
    if (replaces_ == Replaces::kNothing) {
      ARROW_RETURN_NOT_OK(conflicts.bucket_count_clash());
      ARROW_RETURN_NOT_OK(conflicts.rival_writer());
    }
    ARROW_ASSIGN_OR_RAISE(const SnapshotFile snapshot, builder.Propose(latest));

    const PublishResult result = Publish(snapshot);
    if (result.outcome == PublishOutcome::kPublished ||
        result.outcome == PublishOutcome::kUnknown) {
      builder.Release();
      is_used_up_ = true;
      for (const BucketIncrement* increment : increments) increment->may_be_published = true;
    }
    switch (result.outcome) {
      case PublishOutcome::kPublished:
        snapshots.UpdateHints(snapshot.id);
        return snapshot.id;
      case PublishOutcome::kUnknown:
        return Error(ErrorKind::kCommitUnknown,
                     "snapshot {} of {} may or may not be published; its commit user is {}: {}",
                     snapshot.id, table_->path, snapshot.commit_user, result.error.message());
      case PublishOutcome::kFailed:
        return result.error;
      case PublishOutcome::kAlreadyExists:
        ARROW_RETURN_NOT_OK(retries.WaitForNextAttempt());
    }
  }
}

// Storage that repeats a request can report "exists" for our own file, so any answer short of a
// clear success or failure is settled by reading the snapshot.
PublishResult Committer::Publish(const SnapshotFile& snapshot) const {
  const SnapshotStore snapshots(*table_);
  PublishResult result = {PublishOutcome::kUnknown};
  const Status settled = CatchExceptions([&] {
    const PublishResult answer = snapshots.Publish(snapshot);
    result.error = answer.error;
    if (answer.outcome == PublishOutcome::kPublished || answer.outcome == PublishOutcome::kFailed) {
      result = answer;
      return Status::OK();
    }
    ARROW_ASSIGN_OR_RAISE(const SnapshotFile stored, snapshots.Read(snapshot.id));
    if (stored.commit_user != snapshot.commit_user) {
      result = {PublishOutcome::kAlreadyExists};
      return Status::OK();
    }
    ARROW_RETURN_NOT_OK(table_->storage().SyncDirectory(table_->SnapshotDirectory()));
    result = {PublishOutcome::kPublished};
    return Status::OK();
  });
  result.error &= settled;
  return result;
}

Status Committer::Abort(const IncrementViews& increments) {
  ARROW_RETURN_NOT_OK(CheckBelongHere(increments));
  for (const BucketIncrement* increment : increments) {
    if (increment->may_be_published) {
      return Error(
          ErrorKind::kInvalidState,
          "cannot abort: the files are committed already, or their commit had an unknown outcome");
    }
  }
  ConflictDetector conflicts(*table_, increments);
  ARROW_ASSIGN_OR_RAISE(const auto latest, SnapshotStore(*table_).Latest());
  if (latest) ARROW_RETURN_NOT_OK(conflicts.CatchUpTo(*latest));
  ARROW_RETURN_NOT_OK(Annotate(conflicts.duplicate(), "cannot abort"));

  Status status;
  for (const BucketIncrement* increment : increments) {
    for (const NewFileOfCommit& file : NewFilesOf(*table_, *increment)) {
      if (!file.is_users) status &= table_->storage().Delete(file.path);
    }
  }
  return status;
}

}  // namespace headrace
