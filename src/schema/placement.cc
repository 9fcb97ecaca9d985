#include "schema/placement.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "options/option_checks.h"
#include "options/option_keys.h"
#include "options/option_reader.h"
#include "options/option_table.h"
#include "types/fields.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

constexpr std::string_view kDescriptorKey = "blob-descriptor-field";
constexpr std::string_view kOldDescriptorKey = "blob.stored-descriptor-fields";
constexpr std::string_view kExternalKey = "blob-external-storage-field";
constexpr std::string_view kVideoKey = "video-frame-field";
constexpr std::array kScalarBlobKeys = {kDescriptorKey, kOldDescriptorKey, kExternalKey, kVideoKey};

std::vector<std::string> ListedIn(const Options& options, std::string_view key) {
  return SplitList(OptionReader(options).Text(key));
}

bool IsListed(const std::string& name, const Options& options, std::string_view key) {
  return std::ranges::count(ListedIn(options, key), name) > 0;
}

Status CheckList(const Schema& schema, std::string_view key, std::string_view noun,
                 const std::function<bool(const DataField&)>& fits) {
  for (const std::string& name : ListedIn(schema.options, key)) {
    const std::optional<int> column = FindField(schema.fields, name);
    if (!column || !fits(schema.fields[*column])) {
      return Error(ErrorKind::kInvalidArgument, "option {} names {}, which is no {}", Quote(key),
                   Quote(name), noun);
    }
  }
  return Status::OK();
}

Status CheckLists(const Schema& schema, const SidecarOptions& sidecars) {
  const auto of_kind = [](TypeKind kind) {
    return [kind](const DataField& field) { return field.type.kind() == kind; };
  };
  const auto placed = [&](Placement placement) {
    return [&, placement](const DataField& field) {
      return PlacementOf(field, sidecars) == placement;
    };
  };
  for (const std::string_view key : kScalarBlobKeys) {
    ARROW_RETURN_NOT_OK(CheckList(schema, key, "BLOB column", of_kind(TypeKind::kBlob)));
  }
  ARROW_RETURN_NOT_OK(CheckList(schema, "blob-field", "blob column", [](const DataField& field) {
    return ContainsKind(field.type, TypeKind::kBlob);
  }));
  ARROW_RETURN_NOT_OK(
      CheckList(schema, "vector-field", "VECTOR column", of_kind(TypeKind::kVector)));
  ARROW_RETURN_NOT_OK(CheckList(schema, kExternalKey, "column of 'blob-descriptor-field'",
                                placed(Placement::kExternal)));
  return CheckList(schema, kVideoKey, "column outside 'blob-descriptor-field'",
                   placed(Placement::kVideoFile));
}

// What Java refuses in a table that has blobs beside a primary key.
Status CheckMayHavePacks(const Schema& schema) {
  OptionReader reader(schema.options);
  if (SettingOf(schema.options, "merge-engine") == "aggregation")
    reader.Refuse("merge-engine", "deduplicate, first-row or partial-update for blobs");
  if (SettingOf(schema.options, "changelog-producer") != "none")
    reader.Refuse("changelog-producer", "none for blobs beside a primary key");
  if (reader.IsSet("data-file.external-paths"))
    reader.Refuse("data-file.external-paths", "unset for blobs beside a primary key");
  return reader.status();
}

std::optional<DataType> AsBlobs(const DataType& type) {
  if (IsBinary(type.kind()) || type.kind() == TypeKind::kBlob)
    return DataType::Parse("BLOB")->WithNullable(type.nullable());
  if (type.kind() != TypeKind::kArray && type.kind() != TypeKind::kMap) return std::nullopt;
  std::vector<DataField> children = type.children();
  const std::optional<DataType> items = AsBlobs(children.back().type);
  if (!items) return std::nullopt;
  children.back().type = *items;
  return WithChildren(type, std::move(children));
}

// Java's engines know the blob columns of a table by this option.
void ListPackedColumns(Schema& schema) {
  const SidecarOptions sidecars = SidecarOptions::Parse(schema);
  std::vector<std::string> names;
  for (const DataField& field : schema.fields) {
    if (PlacementOf(field, sidecars) == Placement::kPack) names.push_back(field.name);
  }
  if (!names.empty()) schema.options.try_emplace("blob-field", JoinText(names, ","));
}

}  // namespace

Placement PlacementOf(const DataField& field, const SidecarOptions& sidecars) {
  const auto is_among = [&](const std::vector<std::string>& names) {
    return std::ranges::count(names, field.name) > 0;
  };
  if (field.type.kind() == TypeKind::kVector && sidecars.has_vector_files)
    return Placement::kVectorFile;
  if (!ContainsKind(field.type, TypeKind::kBlob)) return Placement::kNormal;
  if (is_among(sidecars.descriptor_columns))
    return is_among(sidecars.external_columns) ? Placement::kExternal : Placement::kDescriptor;
  if (sidecars.has_primary_key) return Placement::kPack;
  return is_among(sidecars.video_columns) ? Placement::kVideoFile : Placement::kBlobFile;
}

DataField AsStoredInline(DataField field) {
  if (field.type.kind() == TypeKind::kBlob)
    field.type = DataType::Parse("BYTES")->WithNullable(field.type.nullable());
  if (!ContainsKind(field.type, TypeKind::kBlob)) return field;
  std::vector<DataField> children = field.type.children();
  for (DataField& child : children) child = AsStoredInline(std::move(child));
  field.type = WithChildren(field.type, std::move(children));
  return field;
}

Status CheckPlacements(const Schema& schema) {
  OptionReader reader(schema.options);
  const bool evolves = reader.Flag("data-evolution.enabled");
  if (evolves && !reader.Flag("row-tracking.enabled")) {
    reader.Refuse("row-tracking.enabled", "true for 'data-evolution.enabled'");
  }
  if (reader.Flag("row-tracking.enabled") && reader.Text("bucket") != "-1") {
    reader.Refuse("bucket", "-1 for 'row-tracking.enabled'");
  }
  if (reader.IsSet("vector.file.format") && !evolves) {
    reader.Refuse("data-evolution.enabled", "true for 'vector.file.format'");
  }
  if (reader.Flag("data-evolution.row-sidecar.enabled") && !evolves) {
    reader.Refuse("data-evolution.enabled", "true for 'data-evolution.row-sidecar.enabled'");
  }
  ARROW_RETURN_NOT_OK(reader.status());

  const SidecarOptions sidecars = SidecarOptions::Parse(schema);
  bool has_normal_column = false;
  for (const DataField& field : schema.fields) {
    has_normal_column |= PlacementOf(field, sidecars) == Placement::kNormal;
    if (PlacementOf(field, sidecars) == Placement::kPack)
      ARROW_RETURN_NOT_OK(Annotate(CheckMayHavePacks(schema), "column " + Quote(field.name)));
    if (ContainsKind(field.type, TypeKind::kBlob) && !evolves && schema.primary_keys.empty()) {
      return Error(ErrorKind::kInvalidArgument,
                   "column {}: BLOB needs the options 'row-tracking.enabled' and "
                   "'data-evolution.enabled'; BYTES does not",
                   Quote(field.name));
    }
  }
  if (!has_normal_column) {
    return Error(ErrorKind::kInvalidArgument,
                 "a table needs a column that is no blob and is not in a sidecar file");
  }
  return CheckLists(schema, sidecars);
}

Status AdoptSidecars(Schema& schema, std::vector<std::string> names) {
  Options& options = schema.options;
  const auto add_listed = [&](std::string_view key) {
    std::ranges::move(ListedIn(options, key), std::back_inserter(names));
  };
  add_listed("blob-field");
  std::ranges::for_each(kScalarBlobKeys, add_listed);
  for (const std::string& name : names) {
    ARROW_ASSIGN_OR_RAISE(const int column, PositionOfField(schema.fields, name));
    DataType& type = schema.fields[column].type;
    const std::optional<DataType> blobs = AsBlobs(type);
    if (!blobs) {
      return Error(
          ErrorKind::kInvalidArgument, "column {} is {}, and so cannot hold blobs{}", Quote(name),
          type.ToString(),
          IsText(type.kind())
              ? "; give paths as Blob.from_local, or name a column of a file in `blob_columns`"
              : "");
    }
    type = *blobs;
  }

  for (const std::string& name : ListedIn(options, kExternalKey)) {
    if (IsListed(name, options, KeyInUse(options, kDescriptorKey))) continue;
    std::string& list = options[std::string(KeyInUse(options, kDescriptorKey))];
    list += list.empty() ? name : "," + name;
  }
  if (!schema.primary_keys.empty()) {
    ListPackedColumns(schema);
  } else if (ContainsKind(schema.fields, TypeKind::kBlob) ||
             options.contains("vector.file.format")) {
    options.try_emplace("data-evolution.enabled", "true");
  }
  if (AsciiLower(OptionReader(options).Text("data-evolution.enabled")) == "true") {
    options.try_emplace("row-tracking.enabled", "true");
  }
  return Status::OK();
}

}  // namespace headrace
