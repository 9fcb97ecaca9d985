#include "operations/edit/key_claims.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "encoding/binary_row.h"
#include "merge/normal_keys.h"
#include "read/file_scan.h"
#include "types/fields.h"
#include "types/system_fields.h"

namespace headrace {
namespace {

struct ClaimedKeys {
  KeyColumns columns;
  std::shared_ptr<const BytesIndex> keys;
};

Result<bool> FileHasAny(const TablePtr& table, const ManifestEntry& entry,
                        const ClaimedKeys& claimed) {
  // Which columns a file of another schema lists is not worth finding out.
  const std::vector<DataField>& fields = claimed.columns.fields;
  const auto is_listed = [&](const DataField& field) { return entry.file.Lists(field.name); };
  if (entry.file.schema_id > table->schema.id) return true;
  if (!std::ranges::all_of(fields, is_listed))
    return entry.file.schema_id != table->schema.id || std::ranges::any_of(fields, is_listed);

  const TableView view = TableView::OfSchema(table);
  ARROW_ASSIGN_OR_RAISE(const List partition,
                        DeserializeRow(table->partitions.key().fields, entry.partition_row));
  const FileGroup::File file =
      FileGroup::File::Of(entry.file, table->BucketDirectory(partition, entry.bucket));
  StoredSchemas stored_schemas;
  ARROW_ASSIGN_OR_RAISE(const auto scan, ScanFile({&view, &partition, &stored_schemas}, file,
                                                  claimed.columns.indices));
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, scan->Next());
    if (!rows) return false;
    const NormalKeys keys(*rows, {PositionsOf(fields), fields});
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      if (claimed.keys->Find(keys[row])) return true;
    }
  }
}

}  // namespace

KeyClaims::KeyClaims(const EditContext& context) : context_(&context) {
  const MergeRules* rules = context.rules();
  for (int i = 0; rules != nullptr && i < std::ssize(rules->fields); ++i) {
    if (!rules->is_primary_key[i]) continue;
    primary_key_.indices.push_back(i);
    primary_key_.fields.push_back(rules->fields[i]);
  }
}

void KeyClaims::Add(const arrow::RecordBatch& rows) {
  if (primary_key_.indices.empty()) return;
  const NormalKeys keys(rows, primary_key_);
  const std::scoped_lock lock(mutex_);
  if (!keys_) return;
  for (int64_t row = 0; row < rows.num_rows(); ++row) keys_->FindOrAdd(keys[row]);
  if (keys_->memory_bytes() > context_->files.settings.budget.max_index_bytes()) keys_.reset();
}

std::shared_ptr<const KeyClaim> KeyClaims::Finish(const MergeSource* inserting) {
  auto claim = std::make_shared<KeyClaim>(SnapshotRef::Of(context_->files.view.snapshot));
  if (!keys_) return claim;
  std::vector<ClaimedKeys> all;
  if (keys_->size() > 0) all.push_back({primary_key_, keys_});
  // No other commit can choose the ids of its rows.
  if (inserting != nullptr && std::ranges::none_of(inserting->key().fields, IsSystemField))
    all.push_back({inserting->key(), inserting->keys()});
  if (all.empty()) return nullptr;
  claim->may_be_in = [table = context_->files.view.table,
                      all = std::move(all)](const ManifestEntry& entry) -> Result<bool> {
    for (const ClaimedKeys& claimed : all) {
      ARROW_ASSIGN_OR_RAISE(const bool has_any, FileHasAny(table, entry, claimed));
      if (has_any) return true;
    }
    return false;
  };
  return claim;
}

}  // namespace headrace
