// Random histories of one table on a disk that fails. HEADRACE_SEEDS=FIRST-LAST chooses them.

#include <algorithm>
#include <cstdlib>
#include <random>

#include <arrow/util/logging.h>

#include "base/text.h"
#include "simulation/simulated_disk.h"
#include "support/commits.h"
#include "table/table_access.h"

namespace headrace::testing {
namespace {

using Defect = SimulatedDisk::Defect;

constexpr int64_t kRowsPerCommit = 3;

class Simulation {
 public:
  Simulation(uint64_t seed, Defect defect)
      : random_(seed),
        disk_(std::make_shared<SimulatedDisk>(seed, defect)),
        table_(Ok(TableAccess::Create({NewEnvironment(), "/table"}, NewSchema()))) {}

  /// Throws what went wrong.
  void Run() {
    for (int step = 0; step < 6; ++step) {
      const uint64_t choice = random_() % 10;
      const bool has_faults = random_() % 3 > 0;
      if (random_() % 3 == 0) disk_->BeforeNextPublish([=, this] { Race(has_faults); });
      disk_->SetFaultPeriod(has_faults ? 20 + (random_() % 100) : 0);
      Act(choice, has_faults);
      disk_->BeforeNextPublish(nullptr);
      disk_->SetFaultPeriod(0);
      if (disk_->is_down() || random_() % 6 == 0) disk_->Restart();
      CheckRows();
    }
    Ok(table_.RemoveOrphanFiles({"0 s"}));
    const VerifyReport report = Ok(table_.Verify());
    Require(report.problems.empty(), JoinText(report.problems, "; "));
  }

 private:
  enum class Fate : uint8_t { kAcknowledged, kRefused, kUnknown };

  static void Require(bool holds, const std::string& fault) {
    if (!holds) throw std::runtime_error(fault);
  }

  Environment NewEnvironment() const {
    static const std::shared_ptr<WorkerPool> kPool = Ok(WorkerPool::Make(1));
    return {disk_, std::make_shared<InstantClock>(), kPool,
            [count = std::make_shared<std::atomic<int>>()] { return Format("{:036}", ++*count); }};
  }

  Schema NewSchema() {
    Schema schema = {{NumberedFields()[0]}};
    schema.options = {{"manifest.merge-min-count", "3"},
                      {"manifest.compression", "null"},
                      {"file.format", "avro"},
                      {"file.compression", "null"},
                      {"num-sorted-run.compaction-trigger", "3"},
                      {"dynamic-bucket.target-row-num", "7"}};
    if (random_() % 2 == 0) schema.primary_keys = {"id"};
    return schema;
  }

  void Act(uint64_t choice, bool has_faults) {
    Status status;
    if (choice < 4) {
      status = Append();
    } else if (choice < 6) {
      AppendExactlyOnce();
    } else if (choice < 7) {
      status = table_.Compact().status();
    } else if (choice < 9) {
      status = Expire();
    } else {
      status = table_.CreateTag(std::to_string(random_()));
    }
    if (has_faults || status.ok()) return;
    const ErrorKind kind = KindOf(status);
    Require(kind == ErrorKind::kCommitConflict || kind == ErrorKind::kSnapshotNotFound,
            status.ToString());
  }

  // Without faults the rival goes on until the id that its victim wants has expired.
  void Race(bool has_faults) {
    const uint64_t count = has_faults ? 1 : 1 + (random_() % 3);
    for (uint64_t i = 0; i < count; ++i) ARROW_UNUSED(Append());
    if (count > 1) ARROW_UNUSED(Expire());
  }

  Status Expire() { return table_.ExpireSnapshots({.retain_max = 1 + (random_() % 2)}).status(); }

  static BatchPtr RowsOf(size_t commit) {
    const auto rows = NumberedRows(static_cast<int64_t>(commit) * kRowsPerCommit, kRowsPerCommit);
    return Ok(rows->SelectColumns({0}));
  }

  Status Append() {
    const size_t commit = fates_.size();
    fates_.push_back(Fate::kRefused);
    Status status = TryCommit(table_, RowsOf(commit)).status();
    if (status.ok()) fates_[commit] = Fate::kAcknowledged;
    if (!status.ok() && KindOf(status) == ErrorKind::kCommitUnknown)
      fates_[commit] = Fate::kUnknown;
    return status;
  }

  // A streaming job that starts again after each failure, and replays its commit.
  void AppendExactlyOnce() {
    const size_t commit = fates_.size();
    fates_.push_back(Fate::kAcknowledged);
    const auto attempt = [&]() -> Status {
      ARROW_ASSIGN_OR_RAISE(StreamWriteBuilder builder, table_.NewStreamWriteBuilder());
      ARROW_ASSIGN_OR_RAISE(StreamTableWrite writer, builder.WithCommitUser("job").NewWrite());
      ARROW_ASSIGN_OR_RAISE(StreamTableCommit committer, builder.NewCommit());
      ARROW_RETURN_NOT_OK(writer.Write(*RowsOf(commit)));
      ARROW_ASSIGN_OR_RAISE(const Messages messages, writer.PrepareCommit());
      return committer.Commit(messages, static_cast<int64_t>(commit)).status();
    };
    for (int count = 1; !attempt().ok(); ++count) {
      Require(count < 6, "a stream cannot commit on a sound disk");
      if (count == 3) disk_->SetFaultPeriod(0);
      if (disk_->is_down()) disk_->Restart();
    }
  }

  void CheckRows() const {
    std::vector<int> counts(fates_.size() * kRowsPerCommit);
    for (const int64_t id : ReadIds(table_)) ++counts.at(id);
    for (size_t id = 0; id < counts.size(); ++id) {
      const size_t commit = id / kRowsPerCommit;
      const int expected = fates_[commit] == Fate::kUnknown
                               ? std::min(counts[commit * kRowsPerCommit], 1)
                               : static_cast<int>(fates_[commit] == Fate::kAcknowledged);
      Require(counts[id] == expected,
              Format("commit {} has a row {} times instead of {}", commit, counts[id], expected));
    }
  }

  std::mt19937_64 random_;
  std::shared_ptr<SimulatedDisk> disk_;
  Table table_;
  std::vector<Fate> fates_;
};

// Faults make the library warn of each orphan that it leaves.
class SimulationTest : public ::testing::Test {
 protected:
  SimulationTest() { ::testing::internal::CaptureStderr(); }
  ~SimulationTest() override { ::testing::internal::GetCapturedStderr(); }

  static std::string FaultOf(uint64_t seed, Defect defect) {
    try {
      Simulation(seed, defect).Run();
      return "";
    } catch (const std::exception& error) {
      return error.what();
    }
  }
};

TEST_F(SimulationTest, NoCommitIsLostRepeatedOrPartialAndNoLiveFileIsGone) {
  const char* chosen = std::getenv("HEADRACE_SEEDS");
  const std::vector<std::string> range = SplitText(chosen != nullptr ? chosen : "1-400", '-');
  for (uint64_t seed = std::stoull(range.front()); seed <= std::stoull(range.back()); ++seed)
    EXPECT_EQ(FaultOf(seed, Defect::kNone), "") << "with the seed " << seed;
}

TEST_F(SimulationTest, CatchesARemovedSyncAndAReplacingRename) {
  for (const Defect defect :
       {Defect::kNoFileSync, Defect::kNoDirectorySync, Defect::kReplacingRename}) {
    int caught_count = 0;
    for (uint64_t seed = 1; seed <= 30; ++seed)
      caught_count +=
          !FaultOf(seed, defect).empty() && FaultOf(seed, Defect::kNone).empty() ? 1 : 0;
    EXPECT_GT(caught_count, 5) << "of the defect " << static_cast<int>(defect);
  }
}

}  // namespace
}  // namespace headrace::testing
