// The simulation's rollbacks, branches and upkeep.
#include <iterator>
#include <string>
#include <vector>

#include "api/table_access.h"
#include "base/error.h"
#include "base/format.h"
#include "headrace/transaction.h"
#include "simulation/simulation.h"
#include "support/status.h"

namespace headrace::testing {

void Simulation::RollBack() {
  const uint64_t period = disk_->SetFaultPeriod(0);
  const std::vector<Snapshot> snapshots = table_.ListSnapshots().ValueOr(std::vector<Snapshot>());
  disk_->SetFaultPeriod(period);
  if (snapshots.empty()) return;
  const auto target = models_by_snapshot_.find(snapshots[random_() % snapshots.size()].id);
  if (target == models_by_snapshot_.end()) return;
  if (has_faults_ || OneIn(2)) {
    // A rival comes before the compaction that ends a rollback, so its commit follows the target.
    RepeatUntilDone(Format("roll back to {}", target->first), [&] {
      models_ = target->second;
      return table_.RollbackTo(ToSnapshot{target->first}).status();
    });
  } else {
    RollBackAsJava(target->first);
    models_ = target->second;
  }
  models_by_snapshot_.erase(std::next(target), models_by_snapshot_.end());
  last_stream_commit_.reset();
}

// The hint first, then the later snapshots from the newest, and their tags.
void Simulation::RollBackAsJava(int64_t snapshot_id) {
  const auto context = TableAccess::ContextOf(table_);
  const std::string directory = context->branch_directory() + "/snapshot";
  std::vector<int64_t> ids = Ok(context->store->SnapshotIds());
  Ok(disk_->Replace(directory + "/LATEST", std::to_string(snapshot_id), Durability::kWhole));
  for (; ids.back() > snapshot_id; ids.pop_back())
    Ok(disk_->Delete(context->store->NameOfSnapshot(ids.back())));
  for (const Tag& tag : Ok(table_.DescribeTags())) {
    if (tag.snapshot.id > snapshot_id) Ok(table_.DeleteTag(tag.name));
  }
  Ok(disk_->SyncDirectory(directory));
  log_ += Format("roll back as Java to {}\n", snapshot_id);
}

// Write, audit, publish: the rows reach the table with the fast-forward, or not at all.
void Simulation::PublishBranch() {
  const std::string name = Format("audit{}", random_());
  const std::vector<Record> records = NewRecords(Mode::kAppend);
  disk_->BeforeNextPublish(nullptr);
  const auto write = [&]() -> Status {
    ARROW_RETURN_NOT_OK(table_.CreateTag(name));
    ARROW_RETURN_NOT_OK(table_.CreateBranch(name, name));
    ARROW_ASSIGN_OR_RAISE(const Table branch, table_.OpenBranch(name));
    if (branch.schema().fields != table_.schema().fields)
      return Error(ErrorKind::kCommitConflict, "the schema has changed since the last snapshot");
    ARROW_ASSIGN_OR_RAISE(Transaction transaction,
                          Transaction::Begin(branch.NewBatchWriteBuilder()));
    ARROW_RETURN_NOT_OK(WriteRecords(transaction.writer(), branch, records));
    return transaction.Commit().status();
  };
  const Status written = write();
  Expect("write to a branch " + Describe(records), written);
  // What a failure leaves of a branch stops every cleanup, until the branch is dropped.
  const auto drop = [&] {
    const auto attempt = [&] {
      const Status status = table_.DropBranch(name);
      return !status.ok() && KindOf(status) == ErrorKind::kBranchNotFound ? Status::OK() : status;
    };
    if (attempt().ok()) return;
    // Only a restart shows what the disk has kept of the branch.
    log_ += "drop the branch: failed\nrestart\n";
    disk_->Restart();
    const uint64_t period = disk_->SetFaultPeriod(0);
    Ok(attempt());
    disk_->SetFaultPeriod(period);
  };
  if (!written.ok()) return drop();
  if (OneIn(3)) Interfere();
  if (OneIn(3)) disk_->BeforeNextPublish([this] { Race(); });
  const Status published = table_.FastForward(name).status();
  Expect("fast-forward", published);
  is_in_doubt_ |= !published.ok();
  if (published.ok() || has_faults_) ApplyAppend(records, /*is_certain=*/published.ok());
  if (OneIn(2)) drop();
}

void Simulation::Maintain() { Expect("maintain", table_.Maintain().status()); }

}  // namespace headrace::testing
