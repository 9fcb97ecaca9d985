#include "metadata/own_files.h"

#include <algorithm>
#include <set>
#include <span>

#include "base/text.h"
#include "metadata/external_paths.h"
#include "metadata/numbered_files.h"
#include "types/options.h"

namespace headrace {
namespace {

using Names = std::span<const std::string>;

bool IsMetadataFile(Names names) {
  if (names.size() == 1) return names[0].starts_with(".scratch-");
  if (names.size() > 2 && names[0] == "branch") {
    return names.size() == 4 && names[3].starts_with('.') && names[3].ends_with(".tmp");
  }
  if (names.size() != 2) return false;
  if (names[0] == "snapshot" || names[0] == "schema" || names[0] == "tag")
    return names[1].starts_with('.') && names[1].ends_with(".tmp");
  return names[0] == "manifest" || names[0] == "index" || names[0] == "statistics";
}

// A directory for each partition key, the bucket's, and perhaps four of entropy.
bool IsDataFile(Names names, size_t key_count) {
  const auto is_partition = [](const std::string& name) {
    return name.find('=') != std::string::npos;
  };
  const auto is_entropy = [](const std::string& name) {
    return name.find_first_not_of("01") == std::string::npos;
  };
  if (names.size() != key_count + 2 && names.size() != key_count + 6) return false;
  // Managed blobs are named by other files than manifests.
  return std::ranges::all_of(names.first(key_count), is_partition) &&
         names[key_count].starts_with("bucket-") &&
         std::ranges::all_of(names.subspan(key_count + 1, names.size() - key_count - 2),
                             is_entropy) &&
         !names.back().ends_with(".managed.blob");
}

struct Places {
  std::set<std::string> roots;
  std::set<std::string> blob_copies;
};

// Those of every schema, since files stay where they were written.
Result<Places> PlacesOf(const TableContext& table) {
  std::vector<Options> versions = {table.schema.options};
  ARROW_ASSIGN_OR_RAISE(const auto ids,
                        NumberedFiles(table.storage(), table.path + "/schema", "schema-"));
  for (const int64_t id : ids) {
    ARROW_ASSIGN_OR_RAISE(const TableSchema schema, table.schemas().Read(id));
    versions.push_back(schema.options);
  }
  Places places = {{table.path}, {}};
  for (const Options& options : versions) {
    const OptionReader reader(options);
    if (AsciiLower(reader.Text("data-file.external-paths.strategy")) != "none") {
      ARROW_ASSIGN_OR_RAISE(const auto roots, ExternalPaths::RootsOf(options));
      places.roots.insert(roots.begin(), roots.end());
    }
    if (const auto copies = ResolvePath(reader.Text("blob-external-storage-path")); copies.ok())
      places.blob_copies.insert(*copies);
  }
  return places;
}

}  // namespace

Result<std::vector<StoredFile>> ListOwnFiles(const TableContext& table) {
  ARROW_ASSIGN_OR_RAISE(const Places places, PlacesOf(table));
  std::vector<StoredFile> own;
  for (const std::string& root : places.roots) {
    const std::string data_directory = root + table.data_directory.substr(table.path.size());
    ARROW_ASSIGN_OR_RAISE(std::vector<StoredFile> files, table.storage().ListTree(root));
    for (StoredFile& file : files) {
      const auto names_below = [&](const std::string& directory) {
        return SplitText(std::string_view(file.path).substr(directory.size() + 1), '/');
      };
      const bool is_own =
          (root == table.path && IsMetadataFile(names_below(root))) ||
          (IsInside(file.path, data_directory) &&
           IsDataFile(names_below(data_directory), table.schema.partition_keys.size()));
      if (is_own && !places.blob_copies.contains(ParentOf(file.path)))
        own.push_back(std::move(file));
    }
  }
  std::ranges::sort(own, {}, &StoredFile::path);
  return own;
}

}  // namespace headrace
