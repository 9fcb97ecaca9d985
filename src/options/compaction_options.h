// The options that decide when a table is compacted, and what a compaction writes and drops.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "headrace/error.h"
#include "headrace/schema.h"

namespace headrace {

/// Which changes the changelog of a compaction leaves out.
struct ChangelogOptions {
  /// If set, an update is left out unless it changes a column at one of these positions.
  std::optional<std::vector<int>> compared_columns = {};
  bool omits_update_before = false;
  bool omits_deletes = false;
};

/// `record-level.expire-time`: a row expires once the time in one of its columns is that old.
struct RowLifetime {
  int column = 0;
  int64_t seconds = 0;
};

struct CompactionOptions {
  static Result<CompactionOptions> Parse(const Schema& schema);

  int64_t max_runs = 0;  ///< A bucket with this many sorted runs is compacted.
  int32_t top_level = 0;
  int64_t max_amplification_percent = 0;
  int64_t size_ratio_percent = 0;
  int64_t small_file_bytes = 0;  ///< A smaller file is worth rewriting with its neighbours.
  bool has_64_bit_vectors = false;
  bool compacts_blobs = false;

  // These are set only for a table without a primary key.
  int64_t min_small_file_count = 0;  ///< Fewer small files are not due to be joined.
  double max_deleted_share = 0;      ///< A file with more deleted rows is due to be rewritten.

  // The members from here on are set only for a table with a primary key.
  bool empties_level_zero = false;  ///< `compaction.force-up-level-0`.
  /// If set, batch commits are compacted fully, and each so-manyth commit of a stream.
  std::optional<int64_t> commits_per_full_compaction = {};
  ChangelogOptions changelog = {};
  std::optional<RowLifetime> row_lifetime = {};
};

}  // namespace headrace
