// What Debezium's and Canal's events have in common.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/load.h"
#include "ingest/text/cell.h"
#include "ingest/text/name_index.h"

namespace headrace {

/// The most rows in one event, and the longest description of an event's columns.
inline constexpr size_t kMaxEventRows = 1'000'000;
inline constexpr size_t kMaxEventSchemaBytes = size_t{4} << 20;

/// How events spell the values of a column.
enum class Spelling : uint8_t {
  kUnstated,         ///< Any of Debezium's spellings.
  kPlain,            ///< As in any JSON file.
  kJsonText,         ///< A string that holds JSON.
  kDays,             ///< Since 1970.
  kTime,             ///< Ticks since midnight.
  kTimestamp,        ///< Ticks since 1970 on a wall clock.
  kDecimal,          ///< The unscaled number in base64, as big-endian two's complement.
  kVariableDecimal,  ///< An object of that `value` and its `scale`.
  kBase64,
  kHex,
  kBits,    ///< A little-endian number in base64, which may lack its high zero bytes.
  kLatin1,  ///< A character for each byte.
  kEnum,    ///< The number of a label, from 1.
  kSet,     ///< A number with a bit for each label.
  kNested,  ///< An array, map or struct, whose parts have spellings of their own.
};

/// A column of the source, or a part of one.
struct EventColumn {
  std::string name = {};
  Spelling spelling = Spelling::kUnstated;
  std::optional<DataType> type = {};  ///< What a new column gets, if the events say.
  /// The digits of a second that ticks count, the scale of a decimal, or the number of bits.
  int32_t digits = 0;
  std::vector<std::string> labels = {};
  /// The fields of a struct, or the one that stands for the items of an array or map.
  std::vector<EventColumn> children = {};
  bool is_required = false;
  std::optional<std::string> default_text = {};  ///< As the events spell it.
};

/// What events say of their table.
struct EventSchema {
  EventSchema(std::vector<EventColumn> listed, Spelling of_others);

  /// The column that an event calls `name`, whether or not it is listed.
  const EventColumn& Find(std::string_view name, size_t likely_position) const;

  std::vector<EventColumn> columns;
  NameIndex names;
  EventColumn other;
  std::vector<std::string> primary_keys;  ///< Empty unless the events name them.
};

/// Each of the two is a JSON object or null.
struct RowChange {
  Cell before;
  Cell after;
};

/// One line of the input, into whose text its cells point.
struct ChangeEvent {
  enum class Kind : uint8_t {
    kNone,  ///< It changes no row, as a heartbeat or a tombstone.
    kInsert,
    kUpdate,
    kDelete,
    kTruncation,
  };

  bool is_sound() const { return fault.ok(); }

  std::string_view text;
  int64_t line = 0;
  Kind kind = Kind::kNone;
  std::vector<RowChange> rows = {};
  std::shared_ptr<const EventSchema> schema = {};  ///< Is set if there are rows.
  std::string source_table = {};                   ///< Such as "shop.public.orders", if known.
  std::string statement = {};                      ///< DDL that may have changed the rows.
  bool is_of_postgresql = false;
  Status fault = {};  ///< Why the event cannot be applied.
};

/// Reads the events of one producer. It keeps the last schema, which most events repeat.
class EventFormat {
 public:
  virtual ~EventFormat() = default;

  /// Fills in `event` from its text, which is not a tombstone. Any error is that event's fault.
  virtual Status Parse(ChangeEvent& event) = 0;

  /// Whether `before` lists only the columns that an update has changed.
  virtual bool lists_only_changes() const = 0;

  /// Refuses a cell of a new row if it may stand in for a value that the producer did not have.
  /// `type` is that of the cell's column in the table.
  virtual Status CheckIsValue(const Cell& cell, const EventColumn& source, const DataType& type,
                              bool lacks_old_row) const = 0;
};

/// `source_types` are those of FileOptions.
Result<std::unique_ptr<EventFormat>> MakeDebeziumFormat(const Options& source_types);
std::unique_ptr<EventFormat> MakeCanalFormat();

/// Joins those of the cells that are names with points.
std::string QualifiedName(std::initializer_list<Cell> parts);

/// Notes a statement in its event if it may change rows, and refuses one that removes a partition.
Status NoteStatement(std::string_view statement, ChangeEvent& event);

Status CheckSchemaSize(const Cell& schema);

}  // namespace headrace
