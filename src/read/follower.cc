#include "read/follower.h"

#include <algorithm>
#include <utility>

#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "read/versions.h"
#include "schema/schema_comparison.h"
#include "types/fields.h"

namespace headrace {
namespace {

ConsumerPosition PositionAfter(const std::optional<SnapshotFile>& snapshot) {
  const SnapshotRef handled = SnapshotRef::Of(snapshot);
  return {handled.id + 1, /*starts_with_rows=*/false, handled.identity};
}

class AllChangesReader final : public arrow::RecordBatchReader {
 public:
  AllChangesReader(std::shared_ptr<Follower> follower, ReadSpec read,
                   std::shared_ptr<arrow::Schema> schema)
      : follower_(std::move(follower)), read_(std::move(read)), schema_(std::move(schema)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    while (true) {
      if (!rows_) {
        *batch = nullptr;
        ARROW_ASSIGN_OR_RAISE(auto changes, CatchExceptions([&] { return follower_->Peek(); }));
        if (!changes) return Status::OK();
        ARROW_ASSIGN_OR_RAISE(rows_, OpenRead(read_, std::move(changes->splits)));
        snapshot_ = std::move(changes->snapshot);
      }
      ARROW_RETURN_NOT_OK(rows_->ReadNext(batch));
      if (*batch) return Status::OK();
      rows_.reset();
      follower_->Pass(snapshot_);
    }
  }

 private:
  std::shared_ptr<Follower> follower_;
  ReadSpec read_;
  std::shared_ptr<arrow::Schema> schema_;
  SnapshotFile snapshot_;
  std::shared_ptr<arrow::RecordBatchReader> rows_;  // Those of `snapshot_`.
};

}  // namespace

Result<std::shared_ptr<Follower>> Follower::Open(const FollowSpec& spec) {
  const TableContext& table = *spec.read.table;
  ARROW_RETURN_NOT_OK(table.options.scan.version);
  ARROW_ASSIGN_OR_RAISE(StreamOptions options,
                        StreamOptions::Parse(table.options.settings, table.overrides));
  if (spec.consumer_id) options.consumer_id = spec.consumer_id;
  options.ignores_progress |= spec.ignores_progress;

  ARROW_ASSIGN_OR_RAISE(const TableView view, TableView::Of(table.ShowingLatestRows(), {}));
  ARROW_ASSIGN_OR_RAISE(const std::optional<Filter> filter, BindFilter(spec.read, view));
  auto follower = std::make_shared<Follower>(spec, view, filter, std::move(options));
  ARROW_ASSIGN_OR_RAISE(follower->needed_fields_, FieldsNeededBy(spec.read, view, filter));
  ARROW_RETURN_NOT_OK(follower->Start(spec));
  return follower;
}

Follower::Follower(const FollowSpec& spec, const TableView& view, std::optional<Filter> filter,
                   StreamOptions options)
    : table_(spec.read.table),
      options_(std::move(options)),
      shows_all_columns_(!spec.read.columns),
      planner_(view, {std::move(filter), spec.always_compares, options_.skips_overwrites}),
      checked_schema_id_(view.schema_id) {}

// A new consumer is stored before it gets anything. So an expiry spares its first snapshot, and
// after a crash it starts from the same one, whose replay its target can recognise.
Status Follower::Start(const FollowSpec& spec) {
  if (spec.until) {
    ARROW_ASSIGN_OR_RAISE(const auto last, SnapshotOrNoneAt(*table_, *spec.until));
    last_id_ = SnapshotRef::Of(last).id;
  }
  if (options_.consumer_id) {
    ARROW_ASSIGN_OR_RAISE(const auto stored, ReadConsumer(*table_, *options_.consumer_id));
    if (stored && !options_.ignores_progress) return Resume(*stored);
  }
  ARROW_ASSIGN_OR_RAISE(position_, FirstPosition(spec.after));
  if (spec.after && last_id_ && *last_id_ < position_.anchor().id &&
      !std::holds_alternative<std::monostate>(*spec.until)) {
    return Error(ErrorKind::kInvalidArgument,
                 "the range starts at snapshot {}, after its end at {}", position_.anchor().id,
                 *last_id_);
  }
  ARROW_RETURN_NOT_OK(NextStep());
  return StoreProgress();
}

Status Follower::Resume(const Consumer& stored) {
  stored_ = stored;
  position_ = stored.position;
  position_.next_snapshot_id = std::max<int64_t>(position_.next_snapshot_id, 1);
  if (stored.schema_id == kDiscardedSchemaId)
    return LostPosition(ErrorKind::kInvalidState, "the schema of its rows was discarded");
  return stored.schema_id ? CheckNoColumnIsReplaced(*stored.schema_id) : Status::OK();
}

Result<ConsumerPosition> Follower::FirstPosition(const std::optional<TableVersion>& after) const {
  using enum StreamOptions::Start;
  TableVersion version = after.value_or(table_->options.scan.version.ValueOr(TableVersion()));
  const StreamOptions::Start start = after ? kLaterChanges : options_.start;
  if (start == kItsRows) {
    if (last_id_ && std::holds_alternative<std::monostate>(version)) version = *last_id_;
    ARROW_ASSIGN_OR_RAISE(const auto first, SnapshotOrNoneAt(*table_, version));
    if (!first) return ConsumerPosition();
    return ConsumerPosition{first->id, /*starts_with_rows=*/true, SnapshotRef::Of(*first).identity};
  }

  // Whoever names a start has the rows of that snapshot, under its own schema.
  const auto position_after =
      [&](const std::optional<SnapshotFile>& handled) -> Result<ConsumerPosition> {
    if (handled && after && !std::holds_alternative<std::monostate>(*after))
      ARROW_RETURN_NOT_OK(CheckNoColumnIsReplaced(handled->schema_id));
    return PositionAfter(handled);
  };
  // The snapshot before the first may have expired.
  const int64_t step_back = start == kItsChanges ? 1 : 0;
  if (const auto* given = std::get_if<int64_t>(&version)) {
    const int64_t id = *given - step_back;
    ARROW_ASSIGN_OR_RAISE(const auto handled, FindSnapshot(*table_, id));
    ARROW_ASSIGN_OR_RAISE(const auto latest_id, table_->store->LatestSnapshotId());
    if (id < 0 || id > latest_id.value_or(0))
      return Error(ErrorKind::kSnapshotNotFound, "{} has no snapshot {}", table_->path, *given);
    return handled ? position_after(handled) : ConsumerPosition{id + 1};
  }
  ARROW_ASSIGN_OR_RAISE(const auto millis, MillisOfVersion(*table_, version));
  if (millis) version = Timestamp{*millis - step_back, 0, /*zoned=*/true};
  ARROW_ASSIGN_OR_RAISE(const auto handled, SnapshotOrNoneAt(*table_, version));
  if (handled) ARROW_RETURN_NOT_OK(CheckHistoryGoesOnFrom(*table_, *handled));
  return position_after(handled);
}

Result<std::optional<Follower::Changes>> Follower::Peek() {
  const std::scoped_lock lock(mutex_);
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<SnapshotChanges::Step> step, NextStep());
    if (!step) return std::nullopt;
    const SnapshotFile& snapshot = step->snapshot;
    if (options_.last_watermark && snapshot.watermark > options_.last_watermark &&
        !position_.starts_with_rows)
      last_id_ = snapshot.id - 1;
    if (last_id_ && snapshot.id > *last_id_) return std::nullopt;

    Changes changes = {snapshot, position_.starts_with_rows};
    ARROW_RETURN_NOT_OK(table_->CheckIsNotReplaced());
    ARROW_RETURN_NOT_OK(CheckColumns(snapshot));
    ARROW_ASSIGN_OR_RAISE(
        changes.splits, changes.has_all_rows ? planner_.PlanRows(snapshot) : planner_.Plan(*step));
    if (changes.has_all_rows || !changes.splits.empty()) {
      ARROW_ASSIGN_OR_RAISE(changes.has_whole_deletes, planner_.HasWholeDeletes(snapshot));
      ARROW_RETURN_NOT_OK(NoteAsGiven(snapshot));
      return changes;
    }
    position_ = PositionAfter(snapshot);
  }
}

// The next snapshot is read before the anchor, so that a rollback between the two cannot go unseen.
Result<std::optional<SnapshotChanges::Step>> Follower::NextStep() {
  const int64_t id = position_.next_snapshot_id;
  // If this is seen first and the next snapshot is then missing, that is not one yet to come.
  ARROW_ASSIGN_OR_RAISE(const auto latest_id, table_->store->LatestSnapshotId());
  ARROW_ASSIGN_OR_RAISE(std::optional<SnapshotFile> next, FindSnapshot(*table_, id));
  ARROW_ASSIGN_OR_RAISE(std::optional<SnapshotFile> previous, FindSnapshot(*table_, id - 1));

  const auto is_discarded = [&](const SnapshotRef& ref, const std::optional<SnapshotFile>& file) {
    return file ? !ref.Names(*file) : ref.id > latest_id.value_or(0);
  };
  const SnapshotRef anchor = position_.anchor();
  const std::optional<SnapshotFile>& found = position_.starts_with_rows ? next : previous;
  bool is_rolled_back = is_discarded(anchor, found);
  if (!found && !anchor.identity.empty() && options_.consumer_id) {
    ARROW_ASSIGN_OR_RAISE(const auto stored, ReadConsumer(*table_, *options_.consumer_id));
    is_rolled_back |= stored && stored->position.anchor_identity == kDiscardedAnchor;
  }
  const SnapshotRef given = stored_.last_given();
  if (!is_rolled_back && given.id > anchor.id) {
    ARROW_ASSIGN_OR_RAISE(const auto own, FindSnapshot(*table_, given.id));
    is_rolled_back = is_discarded(given, own);
  }
  if (is_rolled_back) {
    return LostPosition(ErrorKind::kInvalidState,
                        Format("snapshot {} was rolled back", std::max(anchor.id, given.id)));
  }
  if (found && anchor.identity.empty())
    position_.anchor_identity = SnapshotRef::Of(*found).identity;

  if (next) return SnapshotChanges::Step{*std::move(next), false, std::move(previous)};
  if (id > latest_id.value_or(0)) return std::nullopt;
  if (previous) {
    // An expiry takes the oldest first, so the snapshot was rolled back just now, or else is lost.
    ARROW_RETURN_NOT_OK(table_->store->CheckHistory());
    return std::nullopt;
  }
  Result<SnapshotFile> changelog = table_->store->ReadChangelog(id);
  if (changelog.ok() && !position_.starts_with_rows)
    return SnapshotChanges::Step{*std::move(changelog), /*has_expired=*/true};
  if (!changelog.ok() && KindOf(changelog.status()) != ErrorKind::kSnapshotNotFound)
    return changelog.status();
  return LostPosition(ErrorKind::kSnapshotNotFound, Format("snapshot {} has expired", id));
}

Status Follower::LostPosition(ErrorKind kind, std::string_view reason) const {
  const std::string reader =
      options_.consumer_id ? "consumer " + Quote(*options_.consumer_id) : "the reader";
  return Error(kind,
               "{}: {} cannot go on without missing changes, since {}; start again from the "
               "table's rows",
               table_->path, reader, reason);
}

// Changes are read under the handle's schema, which would hide a new column, and show nulls for one
// that is dropped.
Status Follower::CheckColumns(const SnapshotFile& snapshot) {
  if (snapshot.schema_id <= checked_schema_id_) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const TableSchema schema, table_->store->ReadSchema(snapshot.schema_id));
  ARROW_RETURN_NOT_OK(TableOptions::Parse(schema).read_support);
  const auto check_has = [&](const std::vector<DataField>& fields, const DataField& field,
                             std::string_view event) {
    const DataField* found = FindFieldById(fields, field.id);
    if (found != nullptr && !ReplacedColumn({*found}, {field}) &&
        found->type.WithNullable(true).ToString() == field.type.WithNullable(true).ToString())
      return Status::OK();
    return Error(ErrorKind::kInvalidState,
                 "{}: column {} was {} before snapshot {}; open the table again to go on",
                 table_->path, Quote(field.name), found != nullptr ? "changed" : event,
                 snapshot.id);
  };
  for (const DataField& field : needed_fields_)
    ARROW_RETURN_NOT_OK(check_has(schema.fields, field, "dropped"));
  for (const DataField& field : schema.fields) {
    if (shows_all_columns_) ARROW_RETURN_NOT_OK(check_has(needed_fields_, field, "added"));
  }
  checked_schema_id_ = snapshot.schema_id;
  return Status::OK();
}

// The old rows have lost their values of such a column, and no change tells of that.
Status Follower::CheckNoColumnIsReplaced(int64_t earlier_schema_id) const {
  if (earlier_schema_id >= table_->schema.id) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const TableSchema earlier, table_->store->ReadSchema(earlier_schema_id));
  const std::optional<std::string> replaced = ReplacedColumn(earlier.fields, needed_fields_);
  if (!replaced) return Status::OK();
  return LostPosition(ErrorKind::kInvalidState,
                      Format("column {} was replaced by another", Quote(*replaced)));
}

void Follower::Pass(const SnapshotFile& snapshot) {
  const std::scoped_lock lock(mutex_);
  position_ = PositionAfter(snapshot);
}

// An idle consumer is written again now and then, since `consumer.expiration-time` goes by the age
// of its file.
Status Follower::StoreProgress() {
  constexpr int64_t kRefreshMillis = 60'000;
  const std::scoped_lock lock(mutex_);
  const int64_t now = table_->environment.clock->NowMillis();
  if (!options_.consumer_id ||
      (stored_.position == position_ && stored_millis_ && now < *stored_millis_ + kRefreshMillis))
    return Status::OK();
  const bool has_handled_all = position_.anchor().id >= stored_.last_given().id;
  return Store({position_, has_handled_all ? std::nullopt : stored_.given});
}

// The reader may apply a snapshot and then die. A later one must still notice its rollback.
Status Follower::NoteAsGiven(const SnapshotFile& snapshot) {
  if (!options_.consumer_id || snapshot.id <= stored_.last_given().id) return Status::OK();
  return Store({stored_.position, SnapshotRef::Of(snapshot)});
}

Status Follower::Store(Consumer consumer) {
  ARROW_RETURN_NOT_OK(table_->CheckIsNotReplaced());
  consumer.schema_id = table_->schema.id;
  ARROW_RETURN_NOT_OK(WriteConsumer(*table_, options_.consumer_id.value(), consumer));
  stored_ = std::move(consumer);
  stored_millis_ = table_->environment.clock->NowMillis();
  return Status::OK();
}

int64_t Follower::next_snapshot_id() const {
  const std::scoped_lock lock(mutex_);
  return position_.next_snapshot_id;
}

bool Follower::has_ended() const {
  const std::scoped_lock lock(mutex_);
  return last_id_ && position_.next_snapshot_id > *last_id_;
}

Result<std::shared_ptr<arrow::RecordBatchReader>> ReadAllChanges(std::shared_ptr<Follower> follower,
                                                                 ReadSpec read) {
  ARROW_ASSIGN_OR_RAISE(const auto no_rows, OpenRead(read, {}));
  return std::make_shared<AllChangesReader>(std::move(follower), std::move(read),
                                            no_rows->schema());
}

}  // namespace headrace
