#include "headrace/commit_message.h"

#include <utility>

#include "api/table_access.h"
#include "metadata/message_bytes.h"

namespace headrace {

CommitMessage::CommitMessage(std::shared_ptr<const PreparedChange> change)
    : change_(std::move(change)) {}

std::vector<CommitMessage> CommitMessage::Of(NewChanges changes) {
  std::vector<CommitMessage> messages;
  for (auto& change : changes) messages.push_back(CommitMessage(std::move(change)));
  return messages;
}

const List& CommitMessage::partition() const { return change_->files.bucket.partition; }
int32_t CommitMessage::bucket() const { return change_->files.bucket.number; }
int32_t CommitMessage::total_buckets() const { return change_->files.bucket.total_buckets; }
const std::vector<DataFile>& CommitMessage::new_files() const { return change_->descriptions; }

std::vector<DataFile> CommitMessage::removed_files() const {
  // A file of another schema has the statistics of other columns.
  const TableSchema& schema = change_->files.table->schema;
  std::vector<DataFile> files;
  for (const DataFileMeta& file : change_->files.removed) {
    DataFile& described = files.emplace_back(file.Describe(schema.fields));
    if (file.schema_id != schema.id) described.stats.assign(schema.fields.size(), {});
  }
  return files;
}

bool CommitMessage::is_empty() const {
  const BucketChange& files = change_->files;
  return files.added.empty() && files.removed.empty() && !files.replaces_deletion_vectors;
}

std::string CommitMessage::Serialize() const { return SerializeChange(*change_); }

Result<CommitMessage> CommitMessage::Deserialize(const Table& table, std::string_view bytes) {
  ARROW_ASSIGN_OR_RAISE(auto change, DeserializeChange(TableAccess::ContextOf(table), bytes));
  return CommitMessage(std::move(change));
}

Result<std::string> CommitMessage::ToJavaBytes(int32_t version) const {
  return headrace::ToJavaBytes(*change_, version);
}

Result<CommitMessage> CommitMessage::FromJavaBytes(const Table& table, int32_t version,
                                                   std::string_view bytes,
                                                   std::optional<int64_t> base_snapshot_id) {
  ARROW_ASSIGN_OR_RAISE(auto change, headrace::FromJavaBytes(TableAccess::ContextOf(table), version,
                                                             bytes, base_snapshot_id));
  return CommitMessage(std::move(change));
}

}  // namespace headrace
