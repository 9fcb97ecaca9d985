#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "headrace/partition_spec.h"

namespace headrace {

/// What a snapshot has in one partition.
struct Partition {
  /// Such as "day=2026-01-01/hour=7", for people to read. Empty in a table without partitions.
  std::string name;
  PartitionSpec values;
  /// The rows that a read gives. Absent in a table with a primary key, where only a read can tell.
  std::optional<int64_t> row_count = {};
  /// The records of all its files, as Java counts them: replaced and deleted ones too.
  int64_t record_count = 0;
  int64_t file_count = 0;
  int64_t size_bytes = 0;
  int32_t bucket_count = 0;  ///< The buckets that have a file.
  /// When its newest file was written. Java records the wall clock of its own time zone here.
  int64_t last_file_millis = 0;
};

/// A partition whose files an overwrite or a truncation removes.
struct ReplacedPartition {
  Partition before;
  int64_t new_row_count = 0;  ///< The rows that are written in their place.
};

}  // namespace headrace
