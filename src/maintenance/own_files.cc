#include "maintenance/own_files.h"

#include <algorithm>
#include <span>

#include "base/format.h"
#include "base/text.h"
#include "io/deletion_mark.h"
#include "metadata/file_names.h"
#include "metadata/nested_tables.h"
#include "metadata/schema_file.h"
#include "write/pack_references.h"

namespace headrace {
namespace {

using Names = std::span<const std::string>;

std::vector<std::string> NamesBelow(std::string_view directory, std::string_view path) {
  if (!IsInside(path, directory)) return {};
  return SplitText(path.substr(directory.size() + 1), '/');
}

bool IsScratchOrDraft(Names names) {
  if (names.size() == 1) return names[0].starts_with(".scratch-");
  if (names.size() >= 4 && names[0] == "branch") names = names.subspan(2);
  if (names.size() == 3) return names[0] == "headrace" && IsTemporaryFileName(names[2]);
  return names.size() == 2 && IsTemporaryFileName(names[1]) &&
         (names[0] == "snapshot" || names[0] == "schema" || names[0] == "tag" ||
          names[0] == "changelog" || names[0] == "consumer" || names[0] == "branch");
}

bool IsInMetadataDirectory(Names names) {
  return names.size() == 2 &&
         (names[0] == "manifest" || names[0] == "index" || names[0] == "statistics");
}

// How a table arranges its data files below its own directory, or below an external path.
struct BucketLayout {
  static Result<BucketLayout> Of(const Schema& schema) {
    ARROW_ASSIGN_OR_RAISE(DirectoryOptions directories, DirectoryOptions::Parse(schema.options));
    return BucketLayout{std::move(directories.data_subdirectory), schema.partition_keys.size()};
  }

  std::string data_subdirectory;
  size_t partition_key_count = 0;
};

// Below the data directory of `root` come a directory for each partition key, the bucket's, and
// perhaps four of entropy.
bool IsInBucketOf(const BucketLayout& layout, const std::string& root, std::string_view path) {
  const auto is_partition = [](const std::string& name) {
    return name.find('=') != std::string::npos;
  };
  const auto is_entropy = [](const std::string& name) {
    return name.find_first_not_of("01") == std::string::npos;
  };
  const std::vector<std::string> below = NamesBelow(root + layout.data_subdirectory, path);
  const Names names = below;
  const size_t key_count = layout.partition_key_count;
  if (names.size() != key_count + 2 && names.size() != key_count + 6) return false;
  return std::ranges::all_of(names.first(key_count), is_partition) &&
         names[key_count].starts_with("bucket-") &&
         std::ranges::all_of(names.subspan(key_count + 1, names.size() - key_count - 2),
                             is_entropy);
}

// What the options of any schema of any branch say, since files stay as they were written.
struct Layout {
  static Result<Layout> Of(const TableContext& table) {
    Layout layout;
    ARROW_ASSIGN_OR_RAISE(layout.buckets, BucketLayout::Of(table.schema));
    ARROW_RETURN_NOT_OK(layout.Add(FilePlaces::Parse({})));
    ARROW_RETURN_NOT_OK(layout.Add(table.options.places));
    ARROW_ASSIGN_OR_RAISE(std::vector<std::string> branches, table.BranchNames());
    branches.emplace_back(kMainBranch);
    for (const std::string& branch : branches) {
      ARROW_ASSIGN_OR_RAISE(const auto schemas,
                            table.catalog->StoreOf(table, branch)->ReadAllSchemas());
      for (const TableSchema& schema : schemas)
        ARROW_RETURN_NOT_OK(layout.Add(FilePlaces::Parse(schema.options)));
    }
    return layout;
  }

  Status Add(const FilePlaces& places) {
    if (places.uses_external_paths) {
      ARROW_ASSIGN_OR_RAISE(const auto roots, places.ExternalRoots());
      external_paths.insert(roots.begin(), roots.end());
    }
    if (const auto copies = ResolvePath(places.blob_storage_path); copies.ok())
      blob_copies.insert(*copies);
    prefixes.insert({places.data_file_prefix, places.changelog_file_prefix});
    return Status::OK();
  }

  BucketLayout buckets;
  std::set<std::string> external_paths;
  std::set<std::string> blob_copies;
  std::set<std::string> prefixes;
};

// The other tables that have files among those of one root.
class Neighbours {
 public:
  static Result<Neighbours> Of(const TableContext& table, const std::string& root,
                               const std::vector<StoredFile>& files) {
    Neighbours neighbours;
    neighbours.inner_ = TablesAmong(files);
    neighbours.inner_.erase(table.path);
    const std::optional<std::string> outer = EnclosingTable(table.storage(), ParentOf(root));
    if (!outer || *outer == table.path) return neighbours;
    ARROW_ASSIGN_OR_RAISE(const TableSchema schema,
                          ReadSchemaFile(table.storage(), *outer + "/schema/schema-0"));
    ARROW_ASSIGN_OR_RAISE(neighbours.outer_buckets_, BucketLayout::Of(schema));
    neighbours.outer_ = outer;
    return neighbours;
  }

  std::optional<std::string> PossibleOwnerOf(std::string_view path) const {
    if (outer_ && IsInBucketOf(outer_buckets_, *outer_, path)) return outer_;
    for (const std::string& inner : inner_) {
      if (IsInside(path, inner)) return inner;
    }
    return std::nullopt;
  }

 private:
  std::set<std::string> inner_;
  std::optional<std::string> outer_;
  BucketLayout outer_buckets_;
};

Status AddFilesOf(const TableContext& table, const Layout& layout, const std::string& root,
                  OwnFiles& own) {
  ARROW_ASSIGN_OR_RAISE(std::vector<StoredFile> files, table.storage().ListTree(root));
  ARROW_ASSIGN_OR_RAISE(const Neighbours neighbours, Neighbours::Of(table, root, files));
  for (StoredFile& stored : files) {
    if (IsStandingMark(stored.path)) continue;
    OwnFile file = {std::move(stored)};
    const std::string_view name = FileNameOf(file.path);
    const std::vector<std::string> names = NamesBelow(table.path, file.path);
    if (root == table.path && IsScratchOrDraft(names)) {
      file.has_known_name = true;
    } else if (root == table.path && IsInMetadataDirectory(names)) {
      file.has_known_name = IsMetadataFileName(name) || IsTemporaryFileName(name);
    } else if (root == table.path && names.size() == 2 && names[0] == "blob") {
      if (!name.ends_with(kPackSuffix)) continue;
      file.has_known_name = IsBucketFileName(name, layout.prefixes);
    } else if (IsInBucketOf(layout.buckets, root, file.path)) {
      file.has_known_name = IsBucketFileName(name, layout.prefixes) || IsTemporaryFileName(name);
      // The table's own directory can be its external path, and so that of its copies.
      if (own.unlisted_paths.contains(root)) file.doubt = kExternalPathDoubt;
    } else {
      continue;
    }
    if (const std::optional<std::string> owner = neighbours.PossibleOwnerOf(file.path))
      file.doubt = Format("the table {} keeps its files in the same directory", *owner);
    if (!layout.blob_copies.contains(ParentOf(file.path))) own.files.push_back(std::move(file));
  }
  return Status::OK();
}

}  // namespace

Result<OwnFiles> ListOwnFiles(const TableContext& table,
                              const std::set<std::string>& external_paths) {
  ARROW_ASSIGN_OR_RAISE(const Layout layout, Layout::Of(table));
  OwnFiles own;
  std::ranges::set_difference(layout.external_paths, external_paths,
                              std::inserter(own.unlisted_paths, own.unlisted_paths.end()));
  std::set<std::string> roots = external_paths;
  roots.insert(table.path);
  for (const std::string& root : roots) ARROW_RETURN_NOT_OK(AddFilesOf(table, layout, root, own));
  std::ranges::sort(own.files, {}, &OwnFile::path);
  return own;
}

}  // namespace headrace
