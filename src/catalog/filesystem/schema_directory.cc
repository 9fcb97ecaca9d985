#include "catalog/filesystem/schema_directory.h"

#include <string_view>

#include <arrow/buffer.h>

#include "base/error.h"
#include "io/deletion_mark.h"
#include "metadata/file_names.h"
#include "metadata/numbered_files.h"
#include "metadata/schema_file.h"

namespace headrace {

std::string SchemaDirectory::PathOf(int64_t id) const { return Format("{}/schema-{}", path_, id); }

Result<std::vector<int64_t>> SchemaDirectory::Ids() const {
  return NumberedFiles(*storage_, path_, "schema-");
}

Result<std::optional<int64_t>> SchemaDirectory::LatestId() const {
  ARROW_ASSIGN_OR_RAISE(auto id, HighestNumberedFile(*storage_, path_, "schema-"));
  if (id) return id;
  ARROW_ASSIGN_OR_RAISE(const bool has_snapshots,
                        HasFileWithPrefix(*storage_, branch_path_ + "/snapshot", "snapshot-"));
  ARROW_ASSIGN_OR_RAISE(
      const bool has_manifests,
      HasFileWithPrefix(*storage_, branch_path_ + "/manifest", kManifestListPrefix));
  if (!has_snapshots && !has_manifests) return std::nullopt;
  // A table's first schema is stored before its snapshots and manifests. So if the table has just
  // been created, the schema is there by now.
  ARROW_ASSIGN_OR_RAISE(id, HighestNumberedFile(*storage_, path_, "schema-"));
  if (id) return id;
  return Error(ErrorKind::kCorruptTable,
               "{}: it has no schema, but the table has {}; restore the schemas, or delete {} to "
               "start a new table there",
               path_, has_snapshots ? "snapshots" : "manifests", branch_path_);
}

Status SchemaDirectory::CheckExists(int64_t id) const {
  ARROW_ASSIGN_OR_RAISE(const auto size_bytes, storage_->FileSize(PathOf(id)));
  if (size_bytes) return Status::OK();
  return Error(ErrorKind::kCorruptTable, "{}: it is missing", PathOf(id));
}

Result<TableSchema> SchemaDirectory::Read(int64_t id) const {
  const std::string path = PathOf(id);
  const auto json = storage_->ReadAll(path);
  if (!json.ok()) return CheckExists(id) & json.status();
  return last_read_.Of(std::string_view(**json),
                       [&](std::string_view text) { return ParseSchemaFile(text, path); });
}

Result<bool> SchemaDirectory::Publish(const TableSchema& schema) const {
  // A first schema must not take the place of one that is lost.
  ARROW_ASSIGN_OR_RAISE(const auto latest_id, schema.id == 0 ? LatestId() : std::nullopt);
  if (latest_id) ARROW_RETURN_NOT_OK(CheckExists(0));
  ARROW_RETURN_NOT_OK(storage_->PrepareDirectory(path_));
  const PublishResult result = storage_->Publish(PathOf(schema.id), schema.ToFile());
  ARROW_RETURN_NOT_OK(result.error);
  if (result.outcome == PublishOutcome::kPublished) return true;
  // The winner may not have synced yet, and our caller may go on to rely on its schema.
  ARROW_RETURN_NOT_OK(Sync());
  return false;
}

Status SchemaDirectory::Delete(int64_t id) const {
  const std::string path = PathOf(id);
  ARROW_RETURN_NOT_OK(
      RunUnderMark(*storage_, {path, {path}}, [&] { return storage_->Delete(path); }));
  return Sync();
}

Status SchemaDirectory::Fill(const std::vector<TableSchema>& schemas) const {
  ARROW_RETURN_NOT_OK(storage_->PrepareDirectory(path_));
  for (size_t i = schemas.size(); i > 0; --i) {
    const TableSchema& schema = schemas[i - 1];
    ARROW_RETURN_NOT_OK(storage_->Replace(PathOf(schema.id), schema.ToFile(), Durability::kWhole));
    ARROW_RETURN_NOT_OK(Sync());
  }
  return Status::OK();
}

}  // namespace headrace
