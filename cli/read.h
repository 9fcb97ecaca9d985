#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <headrace/read.h>
#include <headrace/table.h>

namespace headrace::cli {

/// A state of a table, as flags give it. At most one member is set.
struct PointFlags {
  /// Nothing if no member is set.
  Result<std::optional<ReadPoint>> In(const Table& table) const;

  std::optional<int64_t> snapshot_id;
  std::optional<std::string> tag;
  std::optional<std::string> time;
};

struct ReadArguments {
  PointFlags point;
  std::optional<std::string> where;
  std::vector<std::string> columns;  ///< Each is a list, with commas.
  std::optional<int64_t> limit;
  std::string format = "table";
  bool for_spreadsheet = false;
};

struct ChangesArguments {
  ReadArguments read;  ///< Its point is where the changes end.
  PointFlags since;
  std::optional<std::string> consumer_id;
  bool is_net = false;
  bool compares = false;
  bool follows = false;
  double poll_seconds = 1;
};

/// A builder of the snapshot, the rows and the columns that the arguments choose.
Result<ReadBuilder> Select(const Table& table, const ReadArguments& arguments);

Status Read(const Table& table, const ReadArguments& arguments);

/// `headrace changes`. A consumer moves past changes only once they are printed.
Status PrintChanges(const Table& table, const ChangesArguments& arguments);

Status PrintConsumers(const Table& table, bool as_json);
Status ResetConsumer(const Table& table, const std::string& id, int64_t next_snapshot_id,
                     bool as_json);
Status DeleteConsumer(const Table& table, const std::string& id, bool as_json);

}  // namespace headrace::cli
