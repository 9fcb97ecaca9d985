#include "metadata/nested_tables.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace headrace {
namespace {

constexpr std::string_view kBranchMark = "$branch_";
constexpr std::string_view kBranchDirectoryPrefix = "branch-";

bool IsTable(Storage& storage, const std::string& path) {
  const Result<std::optional<int64_t>> size_bytes = storage.FileSize(path + "/schema/schema-0");
  return size_bytes.ok() && size_bytes->has_value();
}

bool IsNamedAsBranch(std::string_view path) {
  return FileNameOf(path).starts_with(kBranchDirectoryPrefix) &&
         ParentOf(path).ends_with("/branch");
}

// The local root cannot be a table, nor can what is left of a URI without its bucket.
bool CanBeTable(std::string_view path) {
  return IsLocal(path) ? path != "/" : std::ranges::count(path, '/') >= 2;
}

}  // namespace

std::optional<BranchOfTable> BranchOfTable::NamedBy(std::string_view table_name) {
  const size_t mark = table_name.find('$');
  if (mark == 0 || mark == std::string_view::npos) return std::nullopt;
  const std::string_view rest = table_name.substr(mark);
  if (!rest.starts_with(kBranchMark) || rest == kBranchMark || std::ranges::count(rest, '$') > 1)
    return std::nullopt;
  return BranchOfTable{std::string(table_name.substr(0, mark)),
                       std::string(rest.substr(kBranchMark.size()))};
}

Status CheckIsNoBranchOrSystemTable(std::string_view table_name) {
  const size_t dollar = table_name.find('$');
  if (dollar == std::string_view::npos) return Status::OK();
  return Error(
      ErrorKind::kInvalidArgument,
      "{} names a {} of the table {}, {}; the name of a table cannot have '$'", Quote(table_name),
      BranchOfTable::NamedBy(table_name) ? "branch" : "system table",
      Quote(table_name.substr(0, dollar)),
      BranchOfTable::NamedBy(table_name) ? "where a table is needed" : "which is not supported");
}

Status CheckIsNoBranchDirectory(Storage& storage, const std::string& path) {
  const std::string table = ParentOf(ParentOf(path));
  if (!IsNamedAsBranch(path) || !IsTable(storage, table)) return Status::OK();
  return Error(ErrorKind::kInvalidArgument, "{} names a branch of the table {}; open it as {}{}{}",
               path, table, table, kBranchMark,
               FileNameOf(path).substr(kBranchDirectoryPrefix.size()));
}

std::optional<std::string> EnclosingTable(Storage& storage, std::string path) {
  for (; CanBeTable(path); path = ParentOf(path)) {
    if (IsTable(storage, path)) return path;
  }
  return std::nullopt;
}

std::set<std::string> TablesAmong(const std::vector<StoredFile>& files) {
  std::set<std::string> tables;
  for (const StoredFile& file : files) {
    const std::string directory = ParentOf(file.path);
    const std::string_view name = FileNameOf(file.path);
    const bool is_sign = (directory.ends_with("/schema") && name.starts_with("schema-")) ||
                         (directory.ends_with("/snapshot") && name.starts_with("snapshot-"));
    if (is_sign && !IsNamedAsBranch(ParentOf(directory))) tables.insert(ParentOf(directory));
  }
  return tables;
}

}  // namespace headrace
