// The records of an index manifest, which lists every live index file. They keep all that Java
// writes, also of indexes that Headrace does not use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

inline constexpr std::string_view kHashIndex = "HASH";
inline constexpr std::string_view kDeletionVectorIndex = "DELETION_VECTORS";

/// Where in an index file the deletion vector of a data file is.
struct DeletionRange {
  std::string data_file_name;
  int32_t offset = 0;
  int32_t length = 0;
  std::optional<int64_t> cardinality;
};

struct GlobalIndexMeta {
  int64_t first_row_id = 0;
  int64_t last_row_id = 0;
  int32_t field_id = 0;
  std::optional<std::vector<std::optional<int32_t>>> extra_field_ids;
  std::optional<std::string> index_meta;
  std::optional<std::string> source_meta;
};

struct IndexEntry {
  int32_t kind = 0;
  std::string partition_row;
  int32_t bucket = 0;
  std::string type;
  std::string file_name;
  int64_t file_size_bytes = 0;
  int64_t row_count = 0;
  std::optional<std::vector<std::optional<DeletionRange>>> deletion_ranges = {};
  std::optional<std::string> external_path = {};
  std::optional<GlobalIndexMeta> global = {};
};

}  // namespace headrace
