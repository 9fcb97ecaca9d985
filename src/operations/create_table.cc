#include "operations/create_table.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "columns/default_values.h"
#include "commit/committer.h"
#include "format/variant/layout.h"
#include "metadata/external_paths.h"
#include "metadata/nested_tables.h"
#include "operations/open_table.h"
#include "options/option_table.h"
#include "read/table_view.h"
#include "schema/option_changes.h"
#include "schema/schema_comparison.h"
#include "schema/schema_rules.h"
#include "types/nesting.h"
#include "write/table_writer.h"

namespace headrace {
namespace {

// A server may number the fields anew and add options, so the handle is under what it has stored.
Result<TablePtr> OpenInPlaceOf(const TableContext& draft, ServerMadeTable made) {
  made.home.directory.environment.pool = draft.environment.pool;
  ARROW_ASSIGN_OR_RAISE(const TablePtr table, OpenTable(std::move(made.home)));
  const bool is_as_meant =
      HasSameColumns(table->schema, draft.schema) &&
      (made.is_ours || std::ranges::includes(table->schema.options, draft.schema.options));
  if (is_as_meant) return WithOverrides(table, draft.overrides);
  return Error(ErrorKind::kCommitConflict, "{} created the table {} with another schema",
               made.is_ours ? "the server" : "someone else", table->path);
}

}  // namespace

Status CheckCanBeStored(const TablePtr& draft) {
  // Opening a writer and a committer checks every option that they read, and makes no file.
  ARROW_RETURN_NOT_OK(TableWriter::CheckTable(draft));
  ARROW_RETURN_NOT_OK(Committer::Open(draft, {}));
  ARROW_RETURN_NOT_OK(draft->options.read_support);
  ARROW_RETURN_NOT_OK(CheckOthersCanOpen(draft->EffectiveSchema()));
  ARROW_RETURN_NOT_OK(ExternalPaths::CheckAreInNoOtherTable(*draft));

  // A branch or zone that is not there would make reads fail.
  const TableView view{draft, {}, {}, draft->schema.fields};
  ARROW_RETURN_NOT_OK(view.Fallback());
  const TimeZoneOptions& zones = draft->options.zones;
  return zones.name ? zones.JvmZone().status() : Status::OK();
}

Result<TablePtr> DraftTable(TableHome home, Schema schema) {
  const TableDirectory& directory = home.directory;
  ARROW_RETURN_NOT_OK(CheckIsNoBranchOrSystemTable(FileNameOf(directory.path)));
  ARROW_RETURN_NOT_OK(CheckIsNoBranchDirectory(directory.storage(), directory.path));
  schema.options.merge(home.catalog->DefaultTableOptions());
  ARROW_RETURN_NOT_OK(CheckOptionsOfNewTable(schema.options));
  AddOptionsOfNewTable(schema.options);
  ARROW_ASSIGN_OR_RAISE(
      TableSchema first,
      TableSchema::First(std::move(schema), directory.environment.clock->NowMillis()));
  for (const DataField& field : first.fields) {
    ARROW_RETURN_NOT_OK(CheckColumnDepth(field));
    ARROW_RETURN_NOT_OK(Annotate(CheckDefaultIsExact(field), "column " + Quote(field.name)));
  }

  Options overrides = TakeCallerOnlyOptions(first.options);
  ARROW_ASSIGN_OR_RAISE(TablePtr draft, TableContext::Make(std::move(home), kMainBranch,
                                                           {std::move(first), std::move(overrides),
                                                            /*is_schema_stored=*/false}));
  ARROW_RETURN_NOT_OK(CheckCanBeStored(draft));
  ARROW_RETURN_NOT_OK(CheckOptionValues({}, draft->options.settings));
  ARROW_RETURN_NOT_OK(CheckNewShapes({}, draft->schema));
  return draft;
}

Result<TablePtr> PlaceDraft(const TablePtr& draft) {
  if (draft->is_schema_stored || draft->schema.id > 0) return draft;
  ARROW_ASSIGN_OR_RAISE(auto made, draft->catalog->CreateOnServer(draft->schema));
  return made ? OpenInPlaceOf(*draft, *std::move(made)) : draft;
}

Result<TablePtr> StoreDraft(const TablePtr& draft) {
  if (draft->is_schema_stored) return draft;
  ARROW_ASSIGN_OR_RAISE(const bool is_ours, draft->store->PublishSchema(draft->schema));
  if (!is_ours) return nullptr;
  TableHome home = draft->home();
  // A catalog may have adopted the same schema from a creation that died, with its earlier time.
  if (draft->schema.id == 0)
    home.created_millis = draft->store->TimeOfFirstSchema().ValueOr(std::nullopt);
  return TableContext::Make(std::move(home), draft->branch, {draft->schema, draft->overrides});
}

Result<TablePtr> CreateTable(TableHome home, Schema schema) {
  ARROW_ASSIGN_OR_RAISE(const TablePtr draft, DraftTable(std::move(home), std::move(schema)));
  ARROW_ASSIGN_OR_RAISE(auto made, draft->catalog->CreateOnServer(draft->schema));
  if (made && made->is_ours) return OpenInPlaceOf(*draft, *std::move(made));
  ARROW_ASSIGN_OR_RAISE(TablePtr table, made ? TablePtr() : StoreDraft(draft));
  if (table) return table;
  return Error(ErrorKind::kTableExists, "there is a table at {} already",
               made ? made->home.directory.path : draft->path);
}

}  // namespace headrace
