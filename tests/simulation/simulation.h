#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/table.h"
#include "io/environment.h"
#include "simulation/simulated_disk.h"
#include "simulation/table_model.h"

namespace headrace::testing {

/// One random history of one table on a disk that fails: writes of a few keys, deletes, updates,
/// merges, overwrites, streams with replays, upkeep, tags, branches, schema changes and rollbacks.
/// Others act between a write and its commit, and just before a snapshot is published.
///
/// A commit whose outcome is unknown may or may not count, so the simulation keeps a set of models.
/// After each step the table must have the rows of one of them.
class Simulation {
 public:
  Simulation(uint64_t seed, SimulatedDisk::Defect defect);

  /// Throws what went wrong.
  void Run();

 private:
  using Models = std::set<TableModel>;
  using Change = std::function<void(TableModel&)>;
  enum class Mode : uint8_t { kAppend, kOverwrite };
  // What a keyed table needs done before its rows, or their changelog, are there, and how an append
  // table knows its rows.
  enum class Layout : uint8_t {
    kPlain,
    kDeletionVectors,
    kLookup,
    kFullCompaction,
    kPostponed,
    kCrossPartition,
    kRowTracking,
    kEvolution
  };

  struct StreamCommit {
    int64_t identifier;
    std::vector<Record> records;
  };

  // A delete, update or merge of the rows whose ids are those of `records`.
  struct PlannedEdit {
    enum class Verb : uint8_t { kDelete, kUpdate, kMerge };

    Verb verb;
    std::vector<Record>
        records;             // They have each id once. An update sets the `count` of the first.
    bool sets_part = false;  // An update also sets the `part` of the first.
  };

  static void Require(bool holds, const std::string& fault);
  static bool HasExtra(const Table& table) { return table.schema().fields.back().name == "extra"; }
  static Status WriteRecords(TableWrite& writer, const Table& table,
                             const std::vector<Record>& records);
  static std::string Describe(const std::vector<Record>& records);

  bool OneIn(uint64_t count) { return random_() % count == 0; }
  Layout NewLayout();
  bool MayBeOrderedByTime() const;
  Schema NewSchema();
  void AddLayoutTo(Schema& schema);
  std::vector<Record> NewRecords(Mode mode);

  void RunSteps();
  void Act();
  void Race();
  void Interfere();
  void Expect(std::string_view action, const Status& status);

  void Write(Mode mode, bool is_interrupted);
  void WriteExactlyOnce();
  void CommitToStream(const StreamCommit& commit);
  void Compact();
  void Expire();
  void Alter();
  void Edit(bool is_interrupted);
  PlannedEdit NewEdit();
  RowEdit ToRowEdit(const PlannedEdit& edit) const;
  FoundChanges ChangesIn(const TableModel& model, const PlannedEdit& edit) const;
  void ApplyEdit(const PlannedEdit& edit, const std::set<FoundChanges>& found, bool is_certain);

  void RollBack();
  void RollBackAsJava(int64_t snapshot_id);
  void PublishBranch();
  void Maintain();
  void RepeatUntilDone(std::string_view action, const std::function<Status()>& attempt);

  void ApplyAppend(const std::vector<Record>& records, bool is_certain);
  void Apply(const Change& change);
  void MaybeApply(const Change& change);
  void Recover();
  void CheckRows(bool is_durable);

  std::mt19937_64 random_;
  std::shared_ptr<SimulatedDisk> disk_;
  Engine engine_;
  Layout layout_;
  bool is_ordered_by_time_;
  bool is_partitioned_;
  bool marks_rows_;  // An append table has deletion vectors.
  Table table_;

  std::string log_;  // What was done, for the message of a failure.
  bool has_faults_ = false;
  bool is_in_doubt_ = false;  // A commit of this step had an unknown outcome.
  int extra_version_ = 0;
  int64_t next_identifier_ = 0;
  std::optional<StreamCommit> last_stream_commit_;
  Models models_;
  std::map<int64_t, Models> models_by_snapshot_;
};

}  // namespace headrace::testing
