#include "operations/edit/judge.h"

#include <algorithm>
#include <utility>
#include <variant>

#include <arrow/array.h>
#include <arrow/util/bit_run_reader.h>

#include "base/error.h"
#include "base/text.h"
#include "columns/array_values.h"
#include "columns/row_builder.h"
#include "columns/sparse_rows.h"
#include "merge/normal_keys.h"
#include "options/option_keys.h"
#include "types/fields.h"
#include "types/system_fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

using Action = Clause::Action;

// A row can change its partition only where it can be taken out of one and put in another.
bool IsFixed(const EditContext& context, int column) {
  const MergeRules* rules = context.rules();
  if (rules != nullptr && rules->is_primary_key[column]) return true;
  const bool can_move = rules != nullptr
                            ? rules->engine == MergeEngine::kDeduplicate && !rules->ignores_deletes
                            : !context.table().options.has_data_evolution;
  return !can_move && std::ranges::count(context.table().partitions.key().indices, column) > 0;
}

template <typename Clauses>
Status CheckEachCanApply(const Clauses& clauses) {
  for (size_t i = 0; i + 1 < clauses.size(); ++i) {
    if (!Trim(clauses[i].condition).empty()) continue;
    return Error(ErrorKind::kInvalidArgument,
                 "clause {} of the merge has no condition, so the next could never apply; only the "
                 "last may omit its condition",
                 i);
  }
  return Status::OK();
}

}  // namespace

Result<std::unique_ptr<RowJudge>> RowJudge::Open(const EditContext& context, const RowEdit& edit,
                                                 bool is_dry_run) {
  auto judge = std::make_unique<RowJudge>(context, is_dry_run);
  ARROW_RETURN_NOT_OK(std::visit([&](const auto& one) { return judge->Bind(one); }, edit));
  judge->FindColumns();
  return judge;
}

Status RowJudge::SetFilter(const std::optional<Predicate>& predicate) {
  if (!predicate) return Status::OK();
  return Filter::Bind(*predicate, context_->fields).Value(&filter_.emplace());
}

Status RowJudge::AddClause(Action action, const Assignments& values, const std::string& condition) {
  ARROW_ASSIGN_OR_RAISE(Clause clause,
                        Clause::Bind(*context_, source_.get(), action, values, condition));
  clauses_.push_back(std::move(clause));
  return Status::OK();
}

Status RowJudge::Bind(const DeleteRows& edit) {
  ARROW_RETURN_NOT_OK(SetFilter(edit.where));
  return AddClause(Action::kDelete);
}

Status RowJudge::Bind(const DeleteRowIds& edit) {
  if (!context_->table().options.tracks_rows)
    return BadOptionValue("row-tracking.enabled", "false", "true for a delete by row id");
  const std::optional<SnapshotFile>& snapshot = context_->files.view.snapshot;
  const int64_t end = snapshot ? snapshot->next_row_id.value_or(0) : 0;
  for (const int64_t id : edit.row_ids) {
    if (id < 0 || id >= end)
      return Error(ErrorKind::kInvalidData, "no row of the table has had the row id {}", id);
  }
  return Bind(DeleteRows{Predicate(RowIdField().name, Predicate::Test::kIn,
                                   List(edit.row_ids.begin(), edit.row_ids.end()))});
}

Status RowJudge::Bind(const UpdateRows& edit) {
  if (edit.values.empty() && !edit.computed)
    return Error(ErrorKind::kInvalidArgument, "an update needs a column to set");
  ARROW_RETURN_NOT_OK(SetFilter(edit.where));
  if (edit.computed) {
    for (const std::string& name : edit.computed->columns) {
      if (edit.values.contains(name))
        return Error(ErrorKind::kInvalidArgument, "column {} is given twice", Quote(name));
    }
    ARROW_ASSIGN_OR_RAISE(computed_, ComputedValues::Bind(*context_, *edit.computed));
  }
  return AddClause(Action::kUpdate, edit.values);
}

Status RowJudge::Bind(const MergeRows& edit) {
  if (edit.when_matched.empty() && edit.when_not_matched.empty())
    return Error(ErrorKind::kInvalidArgument, "a merge needs a clause that says what to do");
  ARROW_RETURN_NOT_OK(CheckEachCanApply(edit.when_matched));
  ARROW_RETURN_NOT_OK(CheckEachCanApply(edit.when_not_matched));
  ARROW_ASSIGN_OR_RAISE(source_, MergeSource::Open(*context_, edit));
  ARROW_RETURN_NOT_OK(SetFilter(source_->bounds()));
  for (const MergeRows::WhenMatched& clause : edit.when_matched) {
    ARROW_RETURN_NOT_OK(clause.values ? AddClause(Action::kUpdate,
                                                  source_->WithStar(*clause.values, clause.star),
                                                  clause.condition)
                                      : AddClause(Action::kDelete, {}, clause.condition));
  }
  for (const MergeRows::WhenNotMatched& clause : edit.when_not_matched) {
    Assignments values = source_->WithStar(clause.values, clause.star);
    for (const auto& [target, source] : edit.on) values.emplace(target, SourceColumn{source});
    ARROW_RETURN_NOT_OK(AddClause(Action::kInsert, values, clause.condition));
  }
  const auto takes_all = [](const auto& clause) {
    return clause.star == MergeRows::Star::kSourceColumns;
  };
  const bool must_use_all = std::ranges::any_of(edit.when_matched, takes_all) ||
                            std::ranges::any_of(edit.when_not_matched, takes_all);
  return must_use_all ? source_->CheckEachColumnIsUsed() : Status::OK();
}

void RowJudge::FindColumns() {
  if (filter_) read_columns_ = filter_->columns();
  if (computed_)
    read_columns_.insert(computed_->read_columns().begin(), computed_->read_columns().end());
  int64_t row_bytes = 1;
  std::optional<ColumnSet> always_changed;
  for (const Clause& clause : clauses_) {
    row_bytes = std::max(row_bytes, clause.row_bytes());
    read_columns_.insert(clause.read_columns().begin(), clause.read_columns().end());
    if (clause.action() != Action::kUpdate) continue;
    ColumnSet set = clause.SetColumns();
    if (computed_) set.insert(computed_->set_columns().begin(), computed_->set_columns().end());
    for (const int column : set)
      (IsFixed(*context_, column) ? fixed_columns_ : changed_columns_).insert(column);
    if (!always_changed) always_changed = changed_columns_;
    std::erase_if(*always_changed, [&](int column) { return !set.contains(column); });
  }
  read_columns_.insert(fixed_columns_.begin(), fixed_columns_.end());
  always_changed_columns_ = always_changed.value_or(ColumnSet());
  rows_at_once_ = std::clamp<int64_t>(context_->files.settings.budget.chunk_bytes() / row_bytes, 1,
                                      kMaxBatchRows);
}

bool RowJudge::Does(Action action) const {
  return std::ranges::count(clauses_, action, &Clause::action) > 0;
}

bool RowJudge::needs_callers_thread() const {
  return computed_ || std::ranges::any_of(changed_columns_, [&](int column) {
           return ContainsKind(context_->fields[column].type, TypeKind::kBlob);
         });
}

Result<bool> RowJudge::DeletesAllOf(const List& partition) const {
  const KeyColumns& key = context_->table().partitions.key();
  const auto is_in_key = [&](int column) { return std::ranges::count(key.indices, column) > 0; };
  if (source_ || !Does(Action::kDelete) || !std::ranges::all_of(read_columns_, is_in_key))
    return false;
  std::vector<ArrayPtr> row(context_->width());
  for (size_t i = 0; i < key.indices.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(row[key.indices[i]],
                          ArrayOfValues(List(1, partition[i]), key.fields[i].type));
  }
  ARROW_ASSIGN_OR_RAISE(const Matches matches, FindMatches({SparseRows(std::move(row), 1)}));
  return !matches.empty();
}

Result<Matches> RowJudge::FindMatches(const ScannedRows& scanned) const {
  const int64_t row_count = scanned.rows->num_rows();
  std::vector<bool> is_deleted(row_count);
  if (scanned.deleted != nullptr) {
    const PodVector<uint32_t> deleted =
        scanned.deleted->Between(scanned.first, scanned.first + row_count);
    for (const uint32_t position : deleted.span()) is_deleted[position - scanned.first] = true;
  }
  Matches matches;
  if (source_) {
    const NormalKeys keys(*scanned.rows, source_->key());
    for (int64_t row = 0; row < row_count; ++row) {
      const std::optional<uint32_t> match =
          is_deleted[row] ? std::nullopt : source_->Match(keys[row]);
      if (!match) continue;
      matches.positions.push_back(scanned.first + row);
      matches.source_rows.push_back(*match);
    }
    return matches;
  }
  const auto add = [&](int64_t begin, int64_t count) {
    for (int64_t row = begin; row < begin + count; ++row) {
      if (!is_deleted[row]) matches.positions.push_back(scanned.first + row);
    }
  };
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr passes,
                        filter_ ? filter_->Match(scanned.rows->columns(), row_count) : nullptr);
  arrow::internal::VisitSetBitRunsVoid(passes ? passes->data()->buffers[1] : nullptr, 0, row_count,
                                       add);
  return matches;
}

Result<RowFates> RowJudge::DecideSome(const ScannedRows& scanned, const Matches& matches,
                                      size_t max_count, size_t& next) {
  Matches left = matches.Slice(next, std::min(max_count, rows_at_once_));
  BatchPtr computed;
  if (computed_ && !is_dry_run_) {
    ARROW_ASSIGN_OR_RAISE(computed, computed_->ComputeSome(scanned, left.positions));
    left.positions.resize(computed->num_rows());
  }
  next += left.size();
  RowFates fates;
  for (const Clause& clause : clauses_) {
    if (clause.action() == Action::kInsert) continue;
    for (const uint32_t row : left.source_rows) ARROW_RETURN_NOT_OK(source_->CheckIsOnlyMatch(row));
    ARROW_ASSIGN_OR_RAISE(Matches taken, clause.TakeFrom(left, scanned));
    const bool deletes = clause.action() == Action::kDelete;
    (deletes ? deleted_count_ : updated_count_) += std::ssize(taken.positions);
    if (is_dry_run_ || taken.empty()) continue;
    if (deletes) {
      AddPositions(taken.positions, fates.deleted);
    } else {
      ARROW_RETURN_NOT_OK(AddPatch(clause, std::move(taken), scanned, computed, fates));
    }
  }
  return fates;
}

Status RowJudge::AddPatch(const Clause& clause, Matches matches, const ScannedRows& scanned,
                          const BatchPtr& computed, RowFates& fates) const {
  ARROW_ASSIGN_OR_RAISE(std::vector<ArrayPtr> arrays, clause.ValuesFor(matches, scanned));
  for (int i = 0; computed && i < computed->num_columns(); ++i)
    arrays[computed_->set_columns()[i]] = computed->column(i);
  const int64_t row_count = std::ssize(matches.positions);
  ARROW_ASSIGN_OR_RAISE(BatchPtr values, Annotate(context_->keys.Normalize(
                                                      SparseRows(std::move(arrays), row_count), 0),
                                                  "the new values"));
  arrays = values->columns();
  for (const int column : fixed_columns_) {
    if (!HasColumn(*values, column)) continue;
    ARROW_ASSIGN_OR_RAISE(const BatchPtr before, scanned.At(matches.positions));
    ARROW_RETURN_NOT_OK(CheckStaysInPlace(column, *before, *values));
    arrays[column] = nullptr;
  }
  values = SparseRows(std::move(arrays), row_count);
  const auto is_set = [&](int column) { return HasColumn(*values, column); };
  if (std::ranges::none_of(changed_columns_, is_set)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(values, context_->Admit(*values));
  fates.patches.push_back({std::move(matches.positions), std::move(values)});
  return Status::OK();
}

Status RowJudge::CheckStaysInPlace(int column, const arrow::RecordBatch& before,
                                   const arrow::RecordBatch& after) const {
  const DataField& field = context_->fields[column];
  const Positions changed = RowsThatDiffer(before, after, {{column}, {field}});
  if (changed.empty()) return Status::OK();
  const auto value_in = [&](const arrow::RecordBatch& rows) {
    return ValueAt(*rows.column_data(column), changed[0], field.type).ToString();
  };
  const bool is_key = context_->rules() != nullptr && context_->rules()->is_primary_key[column];
  return Error(ErrorKind::kInvalidArgument,
               "column {} is {}, which an update cannot change from {} to {}; delete the row, and "
               "write a new one",
               Quote(field.name), is_key ? "in the primary key" : "a partition key",
               value_in(before), value_in(after));
}

Status RowJudge::ForEachNewBatch(const std::function<Status(const BatchPtr&)>& sink) {
  if (!Does(Action::kInsert)) return Status::OK();
  const Matches unmatched = {.source_rows = source_->UnmatchedRows()};
  for (size_t next = 0; next < unmatched.size(); next += rows_at_once_) {
    Matches left = unmatched.Slice(next, rows_at_once_);
    for (const Clause& clause : clauses_) {
      if (clause.action() != Action::kInsert) continue;
      ARROW_ASSIGN_OR_RAISE(const Matches taken, clause.TakeFrom(left, {}));
      inserted_count_ += std::ssize(taken.source_rows);
      if (is_dry_run_ || taken.empty()) continue;
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, clause.NewRowsFor(taken));
      ARROW_RETURN_NOT_OK(sink(rows));
    }
  }
  return Status::OK();
}

}  // namespace headrace
