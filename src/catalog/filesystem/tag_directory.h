#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "metadata/stored_snapshot.h"
#include "metadata/table_directory.h"

namespace headrace {

/// The `tag/` directory of one branch. A tag is a copy of a snapshot's file, and outlives that
/// file. MetadataStore states the contracts.
class TagDirectory {
 public:
  /// `table` must outlive this.
  TagDirectory(const TableDirectory& table, const std::string& branch_path)
      : table_(&table), path_(branch_path + "/tag") {}

  Result<std::vector<std::string>> Names() const;
  Result<TagFile> Read(std::string_view name) const;
  Status Create(std::string_view name, const TagFile& tag) const;
  Status Replace(std::string_view name, const TagFile& tag) const;
  Status MarkSuccess(std::string_view name) const;
  Status Delete(std::string_view name) const;

 private:
  Result<std::string> PathOf(std::string_view name) const;
  Status CheckExists(std::string_view name) const;
  std::string SuccessPathOf(std::string_view name) const;

  const TableDirectory* table_;
  std::string path_;
};

}  // namespace headrace
