#include "simulation/simulation.h"

#include <algorithm>
#include <atomic>

#include "api/table_access.h"
#include "base/text.h"
#include "columns/array_values.h"
#include "metadata/table_context.h"
#include "support/commits.h"

namespace headrace::testing {
namespace {

Environment EnvironmentOn(const std::shared_ptr<SimulatedDisk>& disk) {
  static const std::shared_ptr<WorkerPool> kPool = Ok(WorkerPool::Make(1));
  return {disk, std::make_shared<InstantClock>(), kPool,
          [count = std::make_shared<std::atomic<int>>()] {
            return Format("00000000-0000-0000-0000-{:012}", ++*count);
          }};
}

std::string Sorted(const std::vector<List>& rows) {
  std::vector<std::string> lines;
  for (const List& row : rows) {
    std::string& line = lines.emplace_back();
    for (const Value& value : row) line += value.ToString() + " ";
  }
  std::ranges::sort(lines);
  return JoinText(lines, "\n");
}

std::string RowsOf(const Table& table) {
  std::vector<List> rows;
  for (const BatchPtr& batch : Ok(Ok(table.NewReadBuilder().Read())->ToRecordBatches())) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      List& values = rows.emplace_back();
      for (int i = 0; i < batch->num_columns(); ++i)
        values.push_back(ValueAt(*batch->column_data(i), row, table.schema().fields[i].type));
    }
  }
  return Sorted(rows);
}

std::string RowsOf(const TableModel& model, int extra_version, bool has_extra) {
  std::vector<List> rows;
  for (const Record& row : model.Rows(extra_version)) rows.push_back(row.Values(has_extra));
  return Sorted(rows);
}

}  // namespace

Simulation::Simulation(uint64_t seed, SimulatedDisk::Defect defect)
    : random_(seed),
      disk_(std::make_shared<SimulatedDisk>(seed, defect)),
      engine_(static_cast<Engine>(seed % 5)),
      layout_(NewLayout()),
      is_ordered_by_time_(MayBeOrderedByTime() && OneIn(2)),
      is_partitioned_(layout_ == Layout::kCrossPartition || OneIn(3)),
      marks_rows_(engine_ == Engine::kAppend && OneIn(2)),
      table_(Ok(CreateAt({EnvironmentOn(disk_), "/table"}, NewSchema()))),
      log_(Format("layout {}, marks rows: {}\n", static_cast<int>(layout_), marks_rows_)),
      models_({TableModel(engine_, is_ordered_by_time_)}) {}

void Simulation::Require(bool holds, const std::string& fault) {
  if (!holds) throw std::runtime_error(fault);
}

Status Simulation::WriteRecords(TableWrite& writer, const Table& table,
                                const std::vector<Record>& records) {
  for (const Record& record : records) {
    ARROW_RETURN_NOT_OK(writer.WriteRow(record.Values(HasExtra(table)),
                                        record.is_delete ? RowKind::kDelete : RowKind::kInsert));
  }
  return Status::OK();
}

std::string Simulation::Describe(const std::vector<Record>& records) {
  std::string text;
  for (const Record& record : records)
    text +=
        Format("{}{}/{}@{} ", record.is_delete ? '-' : '+', record.id, record.part, record.time);
  return text;
}

Simulation::Layout Simulation::NewLayout() {
  if (OneIn(4)) return Layout::kPlain;
  if (engine_ == Engine::kAppend) return OneIn(2) ? Layout::kRowTracking : Layout::kEvolution;
  const auto layout = static_cast<Layout>(1 + (random_() % 5));
  const bool suits_first_row =
      layout != Layout::kDeletionVectors && layout != Layout::kFullCompaction;
  return engine_ != Engine::kFirstRow || suits_first_row ? layout : Layout::kLookup;
}

// In the other layouts, partial updates are merged at a time that differs from key to key.
bool Simulation::MayBeOrderedByTime() const {
  if (engine_ == Engine::kPartialUpdate) return layout_ <= Layout::kDeletionVectors;
  return engine_ == Engine::kDeduplicate && layout_ != Layout::kCrossPartition;
}

Schema Simulation::NewSchema() {
  Schema schema = {{{"id", Type("BIGINT")},
                    {"part", Type("INT")},
                    {"count", Type("INT")},
                    {"text", Type("STRING")},
                    {"time", Type("INT")}}};
  Options& options = schema.options;
  options = {{"manifest.merge-min-count", "3"},
             {"manifest.compression", "null"},
             {"snapshot.num-retained.min", "1"},
             {"snapshot.num-retained.max", "3"},
             {"file.format", "avro"},
             {"file.compression", "null"}};
  if (is_partitioned_) schema.partition_keys = {"part"};
  if (marks_rows_) options["deletion-vectors.enabled"] = "true";
  if (engine_ == Engine::kAppend) {
    options["compaction.min.file-num"] = "2";
    AddLayoutTo(schema);
    return schema;
  }

  schema.primary_keys = {"id", "part"};
  options["num-sorted-run.compaction-trigger"] = "3";
  options[OneIn(2) ? "bucket" : "dynamic-bucket.target-row-num"] = "2";
  if (is_ordered_by_time_) options["sequence.field"] = "time";
  if (engine_ == Engine::kFirstRow) options["merge-engine"] = "first-row";
  if (engine_ == Engine::kPartialUpdate) {
    options.insert(
        {{"merge-engine", "partial-update"}, {"partial-update.remove-record-on-delete", "true"}});
  }
  if (engine_ == Engine::kAggregation) {
    options.insert({{"merge-engine", "aggregation"},
                    {"aggregation.remove-record-on-delete", "true"},
                    {"fields.count.aggregate-function", "sum"},
                    {"fields.text.aggregate-function", "first_non_null_value"}});
  }
  AddLayoutTo(schema);
  return schema;
}

void Simulation::AddLayoutTo(Schema& schema) {
  Options& options = schema.options;
  switch (layout_) {
    case Layout::kPlain:
      break;
    case Layout::kDeletionVectors:
      options["deletion-vectors.enabled"] = "true";
      options["deletion-vectors.bitmap64"] = OneIn(2) ? "true" : "false";
      options["changelog-producer"] = OneIn(2) ? "lookup" : "none";
      break;
    case Layout::kLookup:
      options["changelog-producer"] = "lookup";
      break;
    case Layout::kFullCompaction:
      options["changelog-producer"] = "full-compaction";
      break;
    case Layout::kPostponed:
      options["bucket"] = "-2";
      options["postpone.target-row-num-per-bucket"] = "2";
      break;
    case Layout::kCrossPartition:
      schema.primary_keys = {"id"};
      options["dynamic-partition-overwrite"] = "false";
      break;
    case Layout::kEvolution:
      options["data-evolution.enabled"] = "true";
      [[fallthrough]];
    case Layout::kRowTracking:
      options["row-tracking.enabled"] = "true";
      break;
  }
}

// So few keys that they repeat, also within one commit. A delete has values, as in a change stream.
std::vector<Record> Simulation::NewRecords(Mode mode) {
  const auto below = [&](uint64_t limit) { return static_cast<int64_t>(random_() % limit); };
  const bool refuses_deletes = engine_ == Engine::kAppend || engine_ == Engine::kFirstRow ||
                               (engine_ == Engine::kAggregation && layout_ == Layout::kPostponed);
  const bool may_delete = (mode == Mode::kAppend || is_ordered_by_time_) && !refuses_deletes;
  std::vector<Record> records(1 + below(5));
  for (Record& record : records) {
    record.id = below(5);
    record.part = layout_ == Layout::kCrossPartition ? below(2) : record.id % 2;
    record.is_delete = may_delete && OneIn(4);
    record.time = below(6);
    record.extra_version = extra_version_;
    if (!OneIn(3)) record.count = below(1000);
    if (!OneIn(3)) record.text = std::to_string(below(1000));
    if (HasExtra(table_) && !OneIn(3)) record.extra = below(1000);
  }
  return records;
}

void Simulation::Run() {
  try {
    RunSteps();
  } catch (const std::exception& error) {
    throw std::runtime_error(log_ + error.what());
  }
}

void Simulation::RunSteps() {
  for (int step = 0; step < 12; ++step) {
    has_faults_ = OneIn(2);
    if (OneIn(3)) disk_->BeforeNextPublish([this] { Race(); });
    disk_->SetFaultPeriod(has_faults_ ? 30 + (random_() % 200) : 0);
    Act();
    disk_->BeforeNextPublish(nullptr);
    disk_->SetFaultPeriod(0);
    has_faults_ = false;
    const bool restarts = disk_->is_down() || OneIn(5);
    if (restarts) disk_->Restart();
    log_ += restarts ? "restart\n" : "";
    Recover();
    CheckRows(/*is_durable=*/restarts);
  }
  Ok(table_.RemoveOrphanFiles({.older_than = "0 s", .writers_stopped = true}));
  const VerifyReport report = Ok(table_.Verify());
  Require(report.problems.empty(), JoinText(report.problems, "; "));
  CheckRows(/*is_durable=*/false);
}

void Simulation::Act() {
  const uint64_t choice = random_() % 28;
  if (choice < 7) {
    Write(Mode::kAppend, /*is_interrupted=*/OneIn(3));
  } else if (choice < 9) {
    Write(Mode::kOverwrite, /*is_interrupted=*/OneIn(3));
  } else if (choice < 12) {
    WriteExactlyOnce();
  } else if (choice < 13) {
    Compact();
  } else if (choice < 15) {
    Expire();
  } else if (choice < 16) {
    Expect("tag", table_.CreateTag(std::to_string(random_())));
  } else if (choice < 18) {
    Alter();
  } else if (choice < 20) {
    RollBack();
  } else if (choice < 21) {
    PublishBranch();
  } else if (choice < 22) {
    Maintain();
  } else {
    Edit(/*is_interrupted=*/OneIn(2));
  }
}

// Without faults the rival goes on until the id that its victim wants has expired.
void Simulation::Race() {
  const uint64_t count = has_faults_ ? 1 : 1 + (random_() % 3);
  for (uint64_t i = 0; i < count; ++i) {
    if (OneIn(3)) {
      Edit(/*is_interrupted=*/false);
    } else {
      Write(OneIn(5) ? Mode::kOverwrite : Mode::kAppend, /*is_interrupted=*/false);
    }
  }
  if (count > 1) Expire();
}

// What others do while a writer's files wait for their commit.
void Simulation::Interfere() {
  if (OneIn(3)) RollBack();
  if (OneIn(3)) Alter();
  if (OneIn(2)) Race();
  if (OneIn(3)) Compact();
}

void Simulation::Expect(std::string_view action, const Status& status) {
  log_ += Format("{}: {}\n", action, status.ToString());
  if (has_faults_ || status.ok()) return;
  const ErrorKind kind = KindOf(status);
  Require(kind == ErrorKind::kCommitConflict || kind == ErrorKind::kSnapshotNotFound,
          status.ToString());
}

void Simulation::Write(Mode mode, bool is_interrupted) {
  const std::vector<Record> records = NewRecords(mode);
  const auto attempt = [&]() -> Status {
    BatchWriteBuilder builder = table_.NewBatchWriteBuilder();
    if (mode == Mode::kOverwrite) builder.Overwrite();
    if (layout_ == Layout::kPostponed && OneIn(2)) builder.WithPostponement(Postponement::kNever);
    ARROW_ASSIGN_OR_RAISE(BatchTableWrite writer, builder.NewWrite());
    ARROW_ASSIGN_OR_RAISE(BatchTableCommit committer, builder.NewCommit());
    ARROW_RETURN_NOT_OK(WriteRecords(writer, table_, records));
    ARROW_ASSIGN_OR_RAISE(const Messages messages, writer.PrepareCommit());
    if (is_interrupted) Interfere();
    const Status status = committer.Commit(messages).status();
    // Whatever the outcome, an abort must be harmless.
    if (OneIn(2)) ARROW_UNUSED(committer.Abort(messages));
    return status;
  };
  const Status status = attempt();
  Expect((mode == Mode::kAppend ? "append " : "overwrite ") + Describe(records), status);
  if (!status.ok() && KindOf(status) != ErrorKind::kCommitUnknown) return;
  is_in_doubt_ |= !status.ok();
  if (mode == Mode::kAppend) return ApplyAppend(records, /*is_certain=*/status.ok());

  const Change overwrite = [&](TableModel& model) {
    model.Overwrite(records, is_partitioned_ && layout_ != Layout::kCrossPartition);
    if (layout_ == Layout::kDeletionVectors) model.Settle(extra_version_);
  };
  status.ok() ? Apply(overwrite) : MaybeApply(overwrite);
}

// A job may replay its last commit at any later time.
void Simulation::WriteExactlyOnce() {
  if (last_stream_commit_ && OneIn(2)) CommitToStream(*last_stream_commit_);
  const StreamCommit commit = {next_identifier_++, NewRecords(Mode::kAppend)};
  CommitToStream(commit);
  ApplyAppend(commit.records, /*is_certain=*/true);
  last_stream_commit_ = commit;
}

// The job starts again after each failure.
void Simulation::CommitToStream(const StreamCommit& commit) {
  RepeatUntilDone(
      Format("stream {} {}", commit.identifier, Describe(commit.records)), [&]() -> Status {
        ARROW_ASSIGN_OR_RAISE(StreamWriteBuilder builder, table_.NewStreamWriteBuilder());
        ARROW_ASSIGN_OR_RAISE(StreamTableWrite writer, builder.WithCommitUser("job").NewWrite());
        ARROW_ASSIGN_OR_RAISE(StreamTableCommit committer, builder.NewCommit());
        ARROW_RETURN_NOT_OK(WriteRecords(writer, table_, commit.records));
        ARROW_ASSIGN_OR_RAISE(const Messages messages, writer.PrepareCommit());
        return committer.Commit(messages, commit.identifier).status();
      });
}

void Simulation::RepeatUntilDone(std::string_view action, const std::function<Status()>& attempt) {
  for (int count = 1;; ++count) {
    const Status status = attempt();
    log_ += Format("{}: {}\n", action, status.ToString());
    if (status.ok()) return;
    Require(count < 6, "this fails on a sound disk too");
    if (count == 3) disk_->SetFaultPeriod(0);
    if (disk_->is_down()) disk_->Restart();
  }
}

// It may take effect before a rival's commit or after it.
void Simulation::Compact() {
  const Change change = [&](TableModel& model) { model.Compact(extra_version_); };
  MaybeApply(change);
  Expect("compact", table_.Compact().status());
  MaybeApply(change);
}

void Simulation::Expire() {
  Expect("expire", table_.ExpireSnapshots({.retain_max = 1 + (random_() % 3)}).status());
}

void Simulation::Alter() {
  const bool had_extra = HasExtra(table_);
  const DataField& text = table_.schema().fields[3];
  const std::vector<SchemaChange> choices = {
      had_extra ? SchemaChange(DropColumn{{"extra"}}) : AddColumn{{"extra"}, Type("INT")},
      RenameColumn{{text.name}, text.name + "x"}, SetColumnType{{"count"}, Type("BIGINT")}};
  const Status status = table_.Alter({choices[OneIn(2) ? 0 : random_() % 3]}).status();
  Expect("alter", status);

  // The restart settles whether a change that failed is there.
  if (!status.ok()) disk_->Restart();
  const uint64_t period = disk_->SetFaultPeriod(0);
  table_ = Ok(OpenAt({TableAccess::ContextOf(table_)->environment, table_.path()}));
  disk_->SetFaultPeriod(period);
  if (HasExtra(table_) != had_extra) ++extra_version_;
}

// With deletion vectors a commit's records are merged at once, unless a rival's compaction takes
// them together with its own.
void Simulation::ApplyAppend(const std::vector<Record>& records, bool is_certain) {
  const Change append = [&](TableModel& model) { model.Append(records); };
  is_certain ? Apply(append) : MaybeApply(append);
  if (layout_ == Layout::kDeletionVectors)
    MaybeApply([&](TableModel& model) { model.Settle(extra_version_); });
}

void Simulation::Apply(const Change& change) {
  for (TableModel model : std::exchange(models_, {})) {
    change(model);
    models_.insert(std::move(model));
  }
}

void Simulation::MaybeApply(const Change& change) {
  Models unchanged = models_;
  Apply(change);
  models_.merge(unchanged);
}

// Some tables show a commit's rows once it is compacted, which its error tells the user to do.
void Simulation::Recover() {
  const bool waits_for_compaction = engine_ == Engine::kFirstRow ||
                                    engine_ == Engine::kAggregation ||
                                    layout_ == Layout::kDeletionVectors;
  if ((std::exchange(is_in_doubt_, false) && waits_for_compaction) || layout_ == Layout::kPostponed)
    Compact();
}

// What is not durable yet can still be undone, so it rules no model out.
void Simulation::CheckRows(bool is_durable) {
  const std::string found = RowsOf(table_);
  const auto rows_of = [&](const TableModel& model) {
    return RowsOf(model, extra_version_, HasExtra(table_));
  };
  Models matching = models_;
  std::erase_if(matching, [&](const TableModel& model) { return rows_of(model) != found; });
  if (matching.empty()) {
    throw std::runtime_error(Format("the table has\n{}\nbut the first of {} models has\n{}", found,
                                    models_.size(), rows_of(*models_.begin())));
  }
  if (const std::optional<Snapshot> latest = Ok(table_.LatestSnapshot())) {
    models_by_snapshot_.erase(models_by_snapshot_.lower_bound(latest->id),
                              models_by_snapshot_.end());
    if (is_durable || models_.size() == 1) models_by_snapshot_[latest->id] = matching;
  }
  if (is_durable) models_ = std::move(matching);
}

}  // namespace headrace::testing
