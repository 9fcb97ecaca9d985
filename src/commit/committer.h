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
  using Increments = std::vector<const BucketIncrement*>;

  static Result<std::unique_ptr<Committer>> Open(std::shared_ptr<const TableContext> table,
                                                 bool overwrite, InterruptCheck interrupt_check);

  Committer(std::shared_ptr<const TableContext> table, CommitSettings settings,
            ManifestWriter manifests, bool overwrite, InterruptCheck interrupt_check);

  Result<std::optional<int64_t>> Commit(const Increments& increments);
  Status Abort(const Increments& increments);

 private:
  Status CheckBelongHere(const Increments& increments) const;
  Status CheckCommittable(const Increments& increments) const;
  Status CreateTable() const;
  Status MakeDataDurable(const Increments& increments) const;
  Result<int64_t> PublishWithRetries(const Increments& increments);
  PublishResult Publish(const SnapshotFile& snapshot) const;

  std::shared_ptr<const TableContext> table_;
  CommitSettings settings_;
  ManifestWriter manifests_;
  Replaces replaces_ = Replaces::kNothing;
  InterruptCheck interrupt_check_;
  bool is_used_up_ = false;
};

}  // namespace headrace
