#include "commit/schema_checks.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "commit/conflicts/update_check.h"
#include "io/side_by_side.h"
#include "options/option_keys.h"
#include "options/table_options.h"
#include "schema/option_changes.h"
#include "schema/schema_comparison.h"

namespace headrace {
namespace {

bool LogsInput(const Schema& schema) {
  return TableOptions::Parse(schema).changelog_producer == ChangelogProducer::kInput;
}

bool HasVectors(const Schema& schema) { return TableOptions::Parse(schema).has_deletion_vectors; }

// Files of an older schema are read like any others, but for a few changes.
Status CheckRowsStillFit(const Schema& used, const Schema& latest, std::string_view file_format,
                         bool writes_vectors) {
  std::optional<std::string> key = ChangedLayoutOption(used, latest);
  if (file_format == "orc" && OrcTimestampsDiffer(used.options, latest.options))
    key = kOrcLegacyOption;
  // Rows that bring their changelog would be logged twice, and those that lack it never.
  if (!used.primary_keys.empty() && LogsInput(used) != LogsInput(latest))
    key = "changelog-producer";
  // Records that no lookup follows would be hidden.
  if (!used.primary_keys.empty() && HasVectors(used) != HasVectors(latest))
    key = kDeletionVectorsOption;
  if (writes_vectors && !HasVectors(latest)) key = kDeletionVectorsOption;
  if (key) {
    return Error(ErrorKind::kCommitConflict, "option {} has changed since the table was opened",
                 Quote(*key));
  }
  for (const DataField& field : latest.fields) {
    if (ForbidsNulls(FindFieldById(used.fields, field.id), field)) {
      return Error(ErrorKind::kCommitConflict, "column {} has become {} since the table was opened",
                   Quote(field.name), field.type.ToString());
    }
  }
  return Status::OK();
}

Status Gone(const TableContext& table) {
  return Error(ErrorKind::kTableNotFound, "the table {} is gone", table.path);
}

}  // namespace

Status CheckSchemaIsNext(const TableContext& table) {
  const TableSchema& next = table.schema;
  ARROW_ASSIGN_OR_RAISE(const std::optional<int64_t> latest_id, table.store->LatestSchemaId());
  if (!latest_id) return Gone(table);
  ARROW_ASSIGN_OR_RAISE(const TableSchema before,
                        table.store->ReadSchema(std::min(next.id - 1, *latest_id)));
  const auto is_kept = [&](const DataField& field) {
    return std::ranges::count(next.fields, field) > 0;
  };
  const bool is_same = before.id == next.id - 1 && IsLaidOutAlike(before, next) &&
                       std::ranges::all_of(before.fields, is_kept);
  return is_same ? Status::OK() : table.Replaced();
}

// If another table has taken the name, our schema id means something else.
Result<int64_t> CheckTableIsTheSame(const TableContext& table, const TableChange& change) {
  std::optional<int64_t> latest_id;
  Result<TableSchema> of_our_id;  // It may be gone, which is an error only if the id is in use.
  ARROW_RETURN_NOT_OK(
      RunSideBySide(table.path, {[&] { return table.store->LatestSchemaId().Value(&latest_id); },
                                 [&] {
                                   of_our_id = table.store->ReadSchema(table.schema.id);
                                   return Status::OK();
                                 }}));
  if (!latest_id) return Gone(table);

  // Messages from other processes each bring a copy of the same schema.
  std::vector<const TableContext*> writers = {&table};
  for (const BucketChange* bucket : change.buckets) {
    const TableContext& theirs = *bucket->table;
    const auto is_alike = [&](const TableContext* known) {
      return known == &theirs || (known->schema.id == theirs.schema.id &&
                                  known->options.file_format == theirs.options.file_format &&
                                  static_cast<const Schema&>(known->schema) == theirs.schema);
    };
    if (std::ranges::none_of(writers, is_alike)) writers.push_back(&theirs);
  }
  const bool writes_vectors = std::ranges::any_of(change.buckets, [](const BucketChange* bucket) {
    return bucket->deletion_vectors.has_value();
  });
  for (const TableContext* writer : writers) {
    const TableSchema& used = writer->schema;
    const int64_t id = std::min(used.id, *latest_id);
    ARROW_ASSIGN_OR_RAISE(const TableSchema stored,
                          id == table.schema.id ? of_our_id : table.store->ReadSchema(id));
    if (stored.id != used.id || stored.fields != used.fields || !IsLaidOutAlike(stored, used))
      return table.Replaced();
    if (stored.time_millis != used.time_millis) ARROW_RETURN_NOT_OK(writer->CheckIsNotReplaced());
    if (*latest_id > used.id) {
      ARROW_ASSIGN_OR_RAISE(const TableSchema latest, table.store->ReadSchema(*latest_id));
      ARROW_RETURN_NOT_OK(CheckUpdatedColumnsAreKept(change, latest));
      ARROW_RETURN_NOT_OK(
          Annotate(CheckRowsStillFit(stored, latest, writer->options.file_format, writes_vectors),
                   table.path));
    }
  }
  return *latest_id;
}

}  // namespace headrace
