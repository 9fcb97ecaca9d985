#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "commit/commit_settings.h"
#include "commit/snapshot_builder.h"
#include "metadata/bucket_increment.h"
#include "metadata/manifest_writer.h"

namespace headrace {

/// Publishes one snapshot. BatchTableCommit states the contract, and docs/guarantees.md the steps.
class Committer {
 public:
  using IncrementViews = std::vector<const BucketIncrement*>;

  static Result<std::unique_ptr<Committer>> Open(std::shared_ptr<const TableContext> table,
                                                 bool overwrite, InterruptCheck interrupt_check);

  Committer(std::shared_ptr<const TableContext> table, CommitSettings settings,
            ManifestWriter manifests, bool overwrite, InterruptCheck interrupt_check);

  Result<std::optional<int64_t>> Commit(const IncrementViews& increments);
  Status Abort(const IncrementViews& increments);

  const TableContext& table() const { return *table_; }

 private:
  Status CheckBelongHere(const IncrementViews& increments) const;
  Status CheckCommittable(const IncrementViews& increments) const;
  Status CreateTable() const;
  Status CheckTableIsTheSame(const IncrementViews& increments) const;
  Status MakeDataDurable(const IncrementViews& increments) const;
  Result<int64_t> PublishWithRetries(const IncrementViews& increments);
  PublishResult Publish(const SnapshotFile& snapshot) const;

  std::shared_ptr<const TableContext> table_;
  CommitSettings settings_;
  ManifestWriter manifests_;
  Replaces replaces_ = Replaces::kNothing;
  InterruptCheck interrupt_check_;
  bool is_used_up_ = false;
};

}  // namespace headrace
