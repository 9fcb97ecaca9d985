// The options that decide how the records of one primary key become a row.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "headrace/error.h"
#include "headrace/schema.h"

namespace headrace {

enum class MergeEngine : uint8_t { kDeduplicate, kFirstRow, kPartialUpdate, kAggregation };

class OptionReader;
MergeEngine ReadMergeEngine(OptionReader& reader);

/// Whether the engine makes a row column by column from several records, rather than picks one.
inline bool Folds(MergeEngine engine) {
  return engine == MergeEngine::kPartialUpdate || engine == MergeEngine::kAggregation;
}

/// Which rows a writer drops, and where it finds the kind of a row.
struct RowKindOptions {
  static Result<RowKindOptions> Parse(const Options& options);

  bool ignores_deletes = false;
  bool ignores_update_before = false;
  std::optional<std::string> kind_column = {};  ///< `rowkind.field`.
};

/// What becomes of a nested row that has a null in its key.
enum class NullKeyStrategy : uint8_t { kMerge, kIgnore, kError };

/// How one column is aggregated.
struct AggregateOptions {
  static constexpr int64_t kNoCountLimit = std::numeric_limits<int32_t>::max();

  std::string function = {};  ///< Empty if neither the column nor the table names one.
  bool ignores_retractions = false;
  bool is_distinct = false;
  std::string delimiter = {};
  std::vector<std::string> nested_key = {};
  std::optional<NullKeyStrategy> null_keys = {};  ///< Nothing if the option is not set.
  std::vector<std::string> nested_sequence = {};
  int64_t count_limit = kNoCountLimit;
  std::optional<std::string> time_field = {};  ///< `ts-field`.
};

/// One `fields.<order>.sequence-group` option.
struct SequenceGroupOptions {
  std::string key;  ///< The key of the option, for messages.
  std::vector<std::string> order;
  std::vector<std::string> columns;
  bool removes_row = false;  ///< A delete that wins in this group removes the whole row.
};

struct MergeOptions {
  /// Refuses the combinations that Java refuses.
  static Result<MergeOptions> Parse(const Schema& schema);

  MergeEngine engine = MergeEngine::kDeduplicate;
  std::vector<std::string> sequence_columns;
  bool sequence_descends = false;
  bool removes_row_on_delete = false;
  std::vector<SequenceGroupOptions> groups;            ///< The sequence groups of a partial update.
  std::map<std::string, AggregateOptions> aggregates;  ///< For each column, if the engine folds.
};

/// Refuses a merge option that the table's engine would ignore, or that names no column.
Status CheckMergeOptionsAreUsed(const Schema& schema, MergeEngine engine);

}  // namespace headrace
