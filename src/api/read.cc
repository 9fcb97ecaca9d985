#include "headrace/read.h"

#include <utility>

#include "api/read_point.h"
#include "api/table_access.h"
#include "read/scan.h"
#include "read/split_bytes.h"
#include "read/table_read.h"
#include "read/versions.h"

namespace headrace {

Result<Timestamp> ParseTime(const Table& table, std::string_view text) {
  ARROW_ASSIGN_OR_RAISE(const Timestamp time, TimeOfText(text));
  ARROW_ASSIGN_OR_RAISE(const int64_t millis, MillisOf(*TableAccess::ContextOf(table), time));
  return Timestamp{millis, 0, /*zoned=*/true};
}

Split::Split(std::shared_ptr<const BucketFiles> files) : files_(std::move(files)) {}

const List& Split::partition() const { return files_->partition; }
int32_t Split::bucket() const { return files_->bucket; }

int64_t Split::row_count() const {
  int64_t count = 0;
  for (const FileGroup& group : files_->groups) count += group.row_count;
  return count;
}

int64_t Split::size_bytes() const {
  int64_t total_bytes = 0;
  for (const FileGroup& group : files_->groups) {
    for (const FileGroup::File& file : group.files) total_bytes += file.size_bytes;
  }
  return total_bytes;
}

std::vector<SplitFile> Split::files() const {
  std::vector<SplitFile> files;
  for (const FileGroup& group : files_->groups) {
    for (const FileGroup::File& file : group.files)
      files.push_back({file.path, file.size_bytes, file.rows.end - file.rows.begin, file.level,
                       file.schema_id});
  }
  return files;
}

std::vector<Split> Split::Divide() const {
  if (files_->change) return {*this};
  BucketFiles part = *files_;
  std::vector<Split> parts;
  parts.reserve(files_->groups.size());
  for (const FileGroup& group : files_->groups) {
    part.groups = {group};
    parts.push_back(Split(std::make_shared<BucketFiles>(part)));
  }
  return parts;
}

std::string Split::Serialize() const { return SerializeSplit(*files_); }

Result<Split> Split::Deserialize(const Table& table, std::string_view bytes) {
  ARROW_ASSIGN_OR_RAISE(auto files, DeserializeSplit(*TableAccess::ContextOf(table), bytes));
  return Split(std::move(files));
}

ReadBuilder::ReadBuilder(TablePtr table) : table_(std::move(table)) {}

ReadBuilder& ReadBuilder::WithProjection(std::vector<std::string> columns) {
  columns_ = std::move(columns);
  return *this;
}

ReadBuilder& ReadBuilder::WithSnapshot(int64_t snapshot_id) {
  point_ = snapshot_id;
  since_.reset();
  return *this;
}

ReadBuilder& ReadBuilder::WithTag(std::string name) {
  point_ = std::move(name);
  since_.reset();
  return *this;
}

ReadBuilder& ReadBuilder::WithTime(const Timestamp& time) {
  point_ = time;
  since_.reset();
  return *this;
}

ReadBuilder& ReadBuilder::WithDifference(ReadPoint since, std::optional<ReadPoint> until) {
  since_ = std::move(since);
  point_ = std::move(until);
  return *this;
}

ReadBuilder& ReadBuilder::WithRowKinds(RowKindMode mode) {
  kinds_ = mode;
  return *this;
}

ReadBuilder& ReadBuilder::WithFilter(Predicate predicate) {
  filter_ = std::move(predicate);
  return *this;
}

ReadBuilder& ReadBuilder::WithLimit(int64_t row_count) {
  limit_ = row_count;
  return *this;
}

Result<std::vector<DataField>> ReadBuilder::Fields() const {
  ARROW_ASSIGN_OR_RAISE(TableView view, ViewOf(Spec()));
  return std::move(view.fields);
}

Result<std::vector<Split>> ReadBuilder::Plan() const {
  ARROW_ASSIGN_OR_RAISE(ReadPlan plan, PlanWithSnapshot());
  return std::move(plan.splits);
}

Result<ReadPlan> ReadBuilder::PlanWithSnapshot() const {
  ARROW_RETURN_NOT_OK(table_->CheckIsNotReplaced());
  ARROW_ASSIGN_OR_RAISE(PlannedSplits planned, PlanRead(Spec()));
  ReadPlan plan;
  if (planned.snapshot_id > 0) plan.snapshot_id = planned.snapshot_id;
  for (auto& files : planned.splits) plan.splits.push_back(Split(std::move(files)));
  return plan;
}

Result<std::shared_ptr<arrow::RecordBatchReader>> ReadBuilder::Read() const {
  ARROW_RETURN_NOT_OK(table_->CheckIsNotReplaced());
  return OpenRead(Spec());
}

Result<std::shared_ptr<arrow::RecordBatchReader>> ReadBuilder::Read(
    const std::vector<Split>& splits) const {
  Splits buckets;
  for (const Split& split : splits) buckets.push_back(split.files_);
  return OpenRead(Spec(), std::move(buckets));
}

Result<int64_t> ReadBuilder::CountDeletedRows(const std::vector<Split>& splits) const {
  int64_t total = 0;
  for (const Split& split : splits) {
    ARROW_ASSIGN_OR_RAISE(const int64_t count, CountDeletedRowsIn(*table_, *split.files_));
    total += count;
  }
  return total;
}

ReadSpec ReadBuilder::Spec() const {
  const RowKindMode kinds =
      kinds_.value_or(since_ ? RowKindMode::kShow : RowKindMode::kSkipRetractions);
  ReadSpec spec = {table_, VersionOf(point_), columns_, filter_, limit_};
  spec.shows_kinds = kinds == RowKindMode::kShow;
  spec.refuses_retractions = kinds == RowKindMode::kRefuseRetractions;
  if (since_) {
    spec.range = {VersionOf(since_), std::exchange(spec.version, {}),
                  IncrementalRange::Mode::kDiff};
  }
  return spec;
}

}  // namespace headrace
