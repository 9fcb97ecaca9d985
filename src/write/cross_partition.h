#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "columns/conform.h"
#include "write/key_places.h"

namespace headrace {

/// Keeps each key in one partition, in a table whose primary key lacks a partition key. If a row
/// names another partition than the one that has its key, then as in Java:
///
///   deduplicate    the key moves: the old partition gets a delete, and the new one the row
///   other engines  the key stays: the row goes to the old partition, and takes its values
///
/// A retraction always goes to where its key is.
class CrossPartitionRouter {
 public:
  /// Rows that each name the partition to which they go.
  struct Placed {
    BatchPtr rows;
    PodVector<int32_t> buckets;  ///< The dynamic bucket of each row.
    bool is_changed = false;     ///< These are not the rows that were given.
  };

  /// All four must outlive the router.
  CrossPartitionRouter(const TablePtr& table, const MergeRules& rules,
                       const WriteSettings& settings, const WriteRequest& request);

  /// Takes a canonical batch with a last column of kinds. After a failure, rows are lost.
  Result<Placed> Place(const BatchPtr& rows, const TableStart& start);
  /// For an overwrite: fails if a key that it has written would also be in a partition that stays.
  Status CheckKeysAreReplaced(const std::function<bool(const std::string&)>& is_replaced) const;
  /// Is told of the files that the placed rows went to.
  void Finish(const NewChanges& changes);

  int64_t memory_bytes() const { return places_ ? places_->memory_bytes() : 0; }

 private:
  using Entry = KeyPlaces::Entry;
  // A row of the result.
  struct Step {
    int64_t row;
    KeyPlaces::Place place;
    bool is_moved_away = false;  // It is the delete in the old partition of a key that moves.
  };

  Status Open(const TableStart& start);
  KeyPlaces::Place PlaceOfDelete(const Entry& entry, uint32_t named) const;
  std::optional<KeyPlaces::Place> PlaceRetraction(const KeyPlaces::Batch& keys, int64_t row,
                                                  RowKind kind, const Entry& entry, uint32_t named);
  Status PlaceRow(const arrow::RecordBatch& rows, const KeyPlaces::Batch& keys, int64_t row,
                  uint32_t named, std::vector<Step>& steps);
  Result<BatchPtr> Rewrite(const arrow::RecordBatch& rows, const std::vector<Step>& steps) const;
  std::string NameOf(const std::string& partition_row) const;

  const TablePtr* table_;
  const MergeRules* rules_;
  const WriteSettings* settings_;
  const WriteRequest* request_;
  std::shared_ptr<KeyPlaces> places_;  // Null until the first row.
  bool has_kept_old_partitions_ = false;
  // In an overwrite, the partitions that have a written key already, and one such key of each.
  std::map<uint32_t, std::string> old_partitions_;
};

}  // namespace headrace
