// The simulation's deletes, updates and merges.
#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/format.h"
#include "simulation/simulation.h"
#include "support/commits.h"
#include "support/status.h"
#include "support/tables.h"

namespace headrace::testing {

Simulation::PlannedEdit Simulation::NewEdit() {
  PlannedEdit edit = {static_cast<PlannedEdit::Verb>(random_() % 3), {}};
  for (Record& record : NewRecords(Mode::kAppend)) {
    record.is_delete = false;
    if (std::ranges::count(edit.records, record.id, &Record::id) == 0)
      edit.records.push_back(record);
  }
  const bool can_move = engine_ == Engine::kAppend
                            ? layout_ != Layout::kEvolution
                            : engine_ == Engine::kDeduplicate && layout_ == Layout::kCrossPartition;
  edit.sets_part = edit.verb == PlannedEdit::Verb::kUpdate && can_move && OneIn(2);
  return edit;
}

// A merge deletes a row that matches if the source's `time` is 0, and else sets its `count`.
RowEdit Simulation::ToRowEdit(const PlannedEdit& edit) const {
  List ids;
  std::vector<List> rows;
  for (const Record& record : edit.records) {
    ids.emplace_back(record.id);
    rows.push_back(record.Values(HasExtra(table_)));
  }
  const Predicate where("id", Predicate::Test::kIn, ids);
  if (edit.verb == PlannedEdit::Verb::kDelete) return DeleteRows{where};
  if (edit.verb == PlannedEdit::Verb::kUpdate) {
    UpdateRows update = {where, {{"count", rows[0][2]}}};
    if (edit.sets_part) update.values["part"] = rows[0][1];
    return update;
  }
  MergeRows merge = MergeRows::Upsert({BatchOf(table_.schema().fields, rows)}, {"id"});
  merge.when_matched = {{std::nullopt, "s.time = 0"},
                        {Assignments{{"count", SourceColumn{"count"}}}}};
  return merge;
}

FoundChanges Simulation::ChangesIn(const TableModel& model, const PlannedEdit& edit) const {
  using enum PlannedEdit::Verb;
  const std::vector<Record> rows = model.Rows(extra_version_);
  FoundChanges changes;
  for (const Record& row : rows) {
    const auto given = std::ranges::find(edit.records, row.id, &Record::id);
    if (given == edit.records.end()) continue;
    if (edit.verb == kDelete || (edit.verb == kMerge && given->time == 0)) {
      changes.deleted.push_back(row);
      continue;
    }
    Record& after = changes.updated.emplace_back(row, row).second;
    after.count = (edit.verb == kMerge ? *given : edit.records[0]).count;
    if (edit.sets_part) after.part = edit.records[0].part;
  }
  for (const Record& record : edit.records) {
    if (edit.verb == kMerge && std::ranges::count(rows, record.id, &Record::id) == 0)
      changes.inserted.push_back(record);
  }
  return changes;
}

void Simulation::Edit(bool is_interrupted) {
  const PlannedEdit edit = NewEdit();
  std::set<FoundChanges> found;
  const auto note_changes = [&] {
    for (const TableModel& model : models_) found.insert(ChangesIn(model, edit));
  };
  note_changes();
  const auto attempt = [&]() -> Status {
    if (!is_interrupted) {
      const Status status = table_.NewRowEditor().Apply(ToRowEdit(edit)).status();
      note_changes();  // It may have been made again after a rival's commit.
      return status;
    }
    const BatchWriteBuilder builder = table_.NewBatchWriteBuilder();
    ARROW_ASSIGN_OR_RAISE(const BatchTableUpdate update, builder.NewUpdate());
    ARROW_ASSIGN_OR_RAISE(BatchTableCommit committer, builder.NewCommit());
    ARROW_ASSIGN_OR_RAISE(const Messages messages, update.Prepare(ToRowEdit(edit)));
    Interfere();
    const Status status = committer.Commit(messages).status();
    if (OneIn(2)) ARROW_UNUSED(committer.Abort(messages));
    return status;
  };
  const Status status = attempt();
  const bool waits = !status.ok() && status.message().ends_with("compact the table first") &&
                     (is_in_doubt_ || layout_ == Layout::kPostponed || layout_ == Layout::kLookup ||
                      layout_ == Layout::kFullCompaction);
  Expect(Format("edit {} {}{}", static_cast<int>(edit.verb), Describe(edit.records),
                waits ? "waits" : ""),
         waits ? Status::OK() : status);
  if (!status.ok() && KindOf(status) != ErrorKind::kCommitUnknown) return;
  is_in_doubt_ |= !status.ok();
  ApplyEdit(edit, found, /*is_certain=*/status.ok());
}

void Simulation::ApplyEdit(const PlannedEdit& edit, const std::set<FoundChanges>& found,
                           bool is_certain) {
  const bool folds = engine_ == Engine::kPartialUpdate || engine_ == Engine::kAggregation;
  const EditRules rules = {.drops_old_records = engine_ == Engine::kFirstRow ||
                                                (folds && edit.verb != PlannedEdit::Verb::kDelete),
                           .may_update_deleted_rows = layout_ == Layout::kEvolution && marks_rows_};
  Models edited = is_certain ? Models() : models_;
  for (const FoundChanges& changes : found) {
    for (TableModel model : models_) {
      if (model.Edit(changes, rules, extra_version_)) edited.insert(std::move(model));
    }
  }
  Require(!edited.empty(), "the edit has overridden what another commit did to its rows");
  models_ = std::move(edited);
  if (layout_ == Layout::kDeletionVectors)
    MaybeApply([&](TableModel& model) { model.Settle(extra_version_); });
}

}  // namespace headrace::testing
