#pragma once

#include <memory>
#include <mutex>

#include "encoding/key_index.h"
#include "metadata/table_change.h"
#include "operations/edit/edit_context.h"
#include "operations/edit/merge_source.h"

namespace headrace {

/// Gathers the keys that no other commit may write before an edit's own: the primary keys of the
/// rows that it changes or inserts, and the keys of a merge that inserts. Thread-safe.
class KeyClaims {
 public:
  /// `context` must outlive this, but not the claim.
  explicit KeyClaims(const EditContext& context);

  /// Claims the primary keys of some rows, which may be sparse, if the table has one.
  void Add(const arrow::RecordBatch& rows);

  /// `inserting` is the source of a merge that has inserted rows, or null. Returns null if no key
  /// is claimed.
  std::shared_ptr<const KeyClaim> Finish(const MergeSource* inserting);

 private:
  const EditContext* context_;
  KeyColumns primary_key_;
  std::mutex mutex_;
  // Null once the keys have outgrown their share of memory. Every key is claimed then.
  std::shared_ptr<BytesIndex> keys_ = std::make_shared<BytesIndex>();
};

}  // namespace headrace
