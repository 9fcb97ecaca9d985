#include "ingest/source/input_paths.h"

#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <span>

#include <arrow/util/uri.h>

#include "base/error.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

Status Unreadable(const fs::path& path, std::error_code code) {
  return Error(ErrorKind::kInvalidArgument, "cannot read {}: {}", path.string(), code.message());
}

// A spreadsheet keeps such a file beside a workbook that is open.
bool IsLockFile(const fs::path& path) { return path.filename().string().starts_with("~$"); }

std::vector<std::string> Matches(const std::string& pattern) {
  glob_t found = {};
  std::vector<std::string> paths;
  if (::glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  std::erase_if(paths, IsLockFile);
  return paths;
}

void AddFolderColumn(const std::string& folder, bool is_certain,
                     std::vector<FolderColumn>& columns) {
  const size_t equals = folder.find('=', 1);
  if (equals == std::string::npos) return;
  // Hive escapes with percent signs alone, and a plus is a plus.
  const auto unescaped = [](std::string_view text) { return arrow::util::UriUnescape(text); };
  const std::string name = unescaped(folder.substr(0, equals));
  const std::string value = unescaped(folder.substr(equals + 1));
  const bool is_null = value == "__HIVE_DEFAULT_PARTITION__" || value == "__DEFAULT_PARTITION__";
  std::erase_if(columns, [&](const FolderColumn& outer) { return outer.name == name; });
  columns.push_back({name, is_null ? std::nullopt : std::optional(value), is_certain});
}

// Whether the folder is a table of Paimon or another format. Its files alone would bring back every
// row that was ever replaced or deleted.
bool IsTable(const fs::path& folder) {
  std::error_code code;
  return fs::exists(folder / "schema" / "schema-0", code) ||
         fs::exists(folder / "_delta_log", code) || fs::exists(folder / ".hoodie", code) ||
         !Matches((folder / "metadata" / "*.metadata.json").string()).empty();
}

Status AddInputs(const fs::path& path, std::vector<FolderColumn> columns, bool is_inside,
                 std::vector<InputPath>& inputs) {
  std::error_code code;
  const fs::file_status status = fs::status(path, code);
  if (code) return Unreadable(path, code);
  if (!fs::is_directory(status)) {
    const auto size_bytes =
        fs::is_regular_file(status) ? static_cast<int64_t>(fs::file_size(path, code)) : 0;
    if (size_bytes > 0 || !is_inside)
      inputs.push_back({path.string(), size_bytes, std::move(columns)});
    return code ? Unreadable(path, code) : Status::OK();
  }
  if (IsTable(path)) {
    return Error(ErrorKind::kInvalidArgument,
                 "{} is a table, whose files are not its rows; read the table, and load the "
                 "rows that it gives",
                 path.string());
  }
  AddFolderColumn(path.filename().string(), is_inside, columns);
  std::vector<fs::path> entries;
  for (fs::directory_iterator entry(path, code); !code && entry != fs::end(entry);
       entry.increment(code)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with('.') && !IsLockFile(name) &&
        (!name.starts_with('_') || name.find('=') != std::string::npos))
      entries.push_back(entry->path());
  }
  if (code) return Unreadable(path, code);
  std::ranges::sort(entries);
  for (const fs::path& entry : entries)
    ARROW_RETURN_NOT_OK(AddInputs(entry, columns, /*is_inside=*/true, inputs));
  return Status::OK();
}

Status AddArgument(const std::string& argument, std::vector<InputPath>& inputs) {
  std::error_code code;
  std::vector<std::string> paths =
      fs::exists(argument, code) ? std::vector<std::string>() : Matches(argument);
  if (paths.empty()) paths = {argument};
  const size_t count = inputs.size();
  for (const fs::path path : paths) {
    std::vector<FolderColumn> columns;
    for (const fs::path& folder : path.parent_path())
      AddFolderColumn(folder.string(), /*is_certain=*/false, columns);
    ARROW_RETURN_NOT_OK(AddInputs(path, std::move(columns), /*is_inside=*/false, inputs));
  }
  if (inputs.size() > count) return Status::OK();
  return Error(ErrorKind::kInvalidArgument, "there are no files in {}", argument);
}

void MarkVaryingColumns(std::vector<InputPath>& inputs) {
  std::map<std::string, std::set<std::optional<std::string>>> values;
  for (const InputPath& input : inputs) {
    for (const FolderColumn& column : input.columns) values[column.name].insert(column.value);
  }
  for (InputPath& input : inputs) {
    for (FolderColumn& column : input.columns) column.varies = values[column.name].size() > 1;
  }
}

}  // namespace

Result<std::vector<InputPath>> FindInputs(const std::vector<std::string>& arguments) {
  if (arguments.empty()) return Error(ErrorKind::kInvalidArgument, "there are no files to load");
  if (std::ranges::count(arguments, "-") > 1)
    return Error(ErrorKind::kInvalidArgument, "standard input can be read only once");
  std::vector<InputPath> inputs;
  for (const std::string& argument : arguments) {
    if (argument == "-") {
      inputs.push_back({argument});
    } else {
      ARROW_RETURN_NOT_OK(AddArgument(argument, inputs));
    }
  }
  MarkVaryingColumns(inputs);
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i].position = i;
  return inputs;
}

}  // namespace headrace
