#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "columns/chunked_column.h"
#include "encoding/key_index.h"
#include "headrace/row_edit.h"
#include "operations/edit/edit_context.h"

namespace headrace {

/// The source of a merge: its columns in canonical form, and an index of its keys.
class MergeSource {
 public:
  /// The arguments must outlive the source.
  static Result<std::unique_ptr<MergeSource>> Open(const EditContext& context,
                                                   const MergeRows& merge);

  MergeSource(const EditContext& context, const MergeRows& merge)
      : context_(&context), merge_(&merge) {}

  int64_t row_count() const { return std::ssize(key_of_row_); }

  /// The table's columns that make up the key. All of their types are nullable.
  const KeyColumns& key() const { return key_; }

  /// Whether matching rows are equal in that column of the source and that of the table.
  bool IsKeyPair(const std::string& source, const std::string& target) const;

  /// The keys, as NormalKeys gives them.
  std::shared_ptr<const BytesIndex> keys() const { return keys_; }

  /// Holds for every row that has one of the keys.
  const Predicate& bounds() const { return bounds_; }

  /// `values`, and those that `star` stands for. It leaves out the key.
  Assignments WithStar(Assignments values, MergeRows::Star star) const;

  /// Refuses a column that cannot go into the table, and that nobody has asked for with ColumnAs.
  Status CheckEachColumnIsUsed() const;

  /// The columns that a condition can look at. Those with the name of one of the table's have its
  /// type.
  std::vector<DataField> Fields() const;

  /// A column as values of `field`, but with its nulls. The result lasts as long as this does.
  Result<const ChunkedColumn*> ColumnAs(const std::string& name, DataField field,
                                        const RowLimits& limits = {});

  /// The row of the source that has that key, which then counts as matched. Thread-safe.
  std::optional<uint32_t> Match(std::string_view key) {
    const std::optional<uint32_t> number = keys_->Find(key);
    if (!number) return std::nullopt;
    is_matched_[*number].store(true, std::memory_order_relaxed);
    return last_rows_[*number];
  }

  /// Fails if it is left open which values a row gets that has matched this row of the source.
  Status CheckIsOnlyMatch(uint32_t row) const;

  /// The rows that have matched none so far, in order.
  std::vector<uint32_t> UnmatchedRows() const;

 private:
  static constexpr uint32_t kNoKey = ~uint32_t{0};

  std::vector<std::string> ColumnNames() const;
  Status IndexKeys();
  Status AddKeys(const arrow::RecordBatch& rows);
  Status RepeatedKey(uint32_t row) const;

  const EditContext* context_;
  const MergeRows* merge_;
  KeyColumns key_;
  Predicate bounds_ = Predicate::And({});
  // By the column's name, and the name of the field that it is conformed to.
  std::map<std::pair<std::string, std::string>, ChunkedColumn> columns_;
  std::shared_ptr<BytesIndex> keys_ = std::make_shared<BytesIndex>();
  std::vector<uint32_t> key_of_row_;  // The number of each row's key, or kNoKey if none can match.
  // These three have an entry for each key.
  std::vector<uint32_t> last_rows_;
  std::vector<bool> is_repeated_;
  std::vector<std::atomic<bool>> is_matched_;
};

}  // namespace headrace
