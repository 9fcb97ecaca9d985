// The values of Debezium's messages, as Kafka Connect's JSON converter writes them:
//
//   {"before": {...}, "after": {...}, "source": {"db": ..., "table": ...}, "op": "u"}
//
// With `schemas.enable` that is the member `payload`, beside a `schema` that gives each column a
// type such as "int64", and perhaps a name such as "io.debezium.time.MicroTimestamp".

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ingest/changes/change_event.h"
#include "ingest/changes/json_parts.h"
#include "types/nesting.h"
#include "types/type_traits.h"

namespace headrace {
namespace {

struct DebeziumType {
  std::string_view name;
  Spelling spelling;
  std::string_view type;
  int32_t digits = 0;
};

// Debezium's logical types by the last part of their names, and then Kafka Connect's own types.
constexpr auto kDebeziumTypes = std::to_array<DebeziumType>({
    {"Date", Spelling::kDays, "DATE"},
    {"Time", Spelling::kTime, "TIME(3)", 3},
    {"MicroTime", Spelling::kTime, "TIME(3)", 6},
    {"NanoTime", Spelling::kTime, "TIME(3)", 9},
    {"Timestamp", Spelling::kTimestamp, "TIMESTAMP(3)", 3},
    {"MicroTimestamp", Spelling::kTimestamp, "TIMESTAMP(6)", 6},
    {"NanoTimestamp", Spelling::kTimestamp, "TIMESTAMP(9)", 9},
    {"ZonedTimestamp", Spelling::kPlain, "TIMESTAMP_LTZ(6)"},
    {"VariableScaleDecimal", Spelling::kVariableDecimal, "STRING"},
    {"Bits", Spelling::kBits, "BYTES"},
    {"Json", Spelling::kJsonText, "STRING"},
    {"boolean", Spelling::kPlain, "BOOLEAN"},
    {"int8", Spelling::kPlain, "TINYINT"},
    {"int16", Spelling::kPlain, "SMALLINT"},
    {"int32", Spelling::kPlain, "INT"},
    {"int64", Spelling::kPlain, "BIGINT"},
    {"float", Spelling::kPlain, "FLOAT"},
    {"double", Spelling::kPlain, "DOUBLE"},
    {"string", Spelling::kPlain, "STRING"},
    {"bytes", Spelling::kBase64, "BYTES"},
    {"hex", Spelling::kHex, "BYTES"},  // A schema calls this a string, so only a user can say it.
});

std::optional<EventColumn> DebeziumColumn(std::string_view name) {
  const auto* found = std::ranges::find(kDebeziumTypes, name, &DebeziumType::name);
  if (found == kDebeziumTypes.end()) return std::nullopt;
  return EventColumn{{}, found->spelling, *DataType::Parse(found->type), found->digits};
}

// A number that no DECIMAL holds is kept as text.
EventColumn DecimalColumn(int32_t scale, int32_t precision) {
  const int64_t width = std::max<int64_t>(int64_t{precision} - std::min(scale, 0), scale);
  const Result<DataType> type =
      DataType::Parse(Format("DECIMAL({}, {})", width, std::max(scale, 0)));
  return {{}, Spelling::kDecimal, type.ValueOr(*DataType::Parse("STRING")), scale};
}

// Takes a name of the table above, or "Decimal(2)".
std::optional<EventColumn> StatedColumn(std::string_view text) {
  constexpr std::string_view kDecimal = "Decimal(";
  if (!text.starts_with(kDecimal) || !text.ends_with(')')) return DebeziumColumn(text);
  const auto scale =
      ParseNumber<int32_t>(text.substr(kDecimal.size(), text.size() - kDecimal.size() - 1));
  return scale ? std::optional(DecimalColumn(*scale, kMaxDecimalPrecision)) : std::nullopt;
}

class ConnectSchemaParser {
 public:
  // The columns of the rows of an envelope.
  Result<std::vector<EventColumn>> ParseEnvelope(const Cell& schema) {
    ARROW_RETURN_NOT_OK(CheckSchemaSize(schema));
    ARROW_ASSIGN_OR_RAISE(const auto envelope, MembersOf(schema, unescaped_, "fields"));
    Cell columns;
    ARROW_RETURN_NOT_OK(VisitElements(envelope[0], unescaped_, [&](const Cell& part) -> Status {
      ARROW_ASSIGN_OR_RAISE(const auto members, MembersOf(part, unescaped_, "field", "fields"));
      if (members[0].text() == "after") columns = members[1];
      return Status::OK();
    }));
    if (IsNull(columns)) return Error(ErrorKind::kInvalidData, "it has no columns under 'after'");
    return ParseFields(columns, 1);
  }

 private:
  Result<std::vector<EventColumn>> ParseFields(const Cell& fields, int depth) {
    std::vector<EventColumn> columns;
    ARROW_RETURN_NOT_OK(VisitElements(fields, unescaped_, [&](const Cell& field) {
      return Parse(field, depth).Value(&columns.emplace_back());
    }));
    return columns;
  }

  Result<EventColumn> Parse(const Cell& schema, int depth) {
    if (depth > kMaxColumnDepth)
      return Error(ErrorKind::kInvalidData, "a column nests at most {} deep", kMaxColumnDepth);
    if (++column_count_ > kMaxInputColumns)
      return Error(ErrorKind::kInvalidData, "it has more than {} columns", kMaxInputColumns);
    ARROW_ASSIGN_OR_RAISE(const auto members,
                          MembersOf(schema, unescaped_, "field", "type", "name", "parameters",
                                    "fields", "items", "values", "optional", "default"));
    const auto& [field, type, name, parameters, fields, items, values, is_optional, fallback] =
        members;
    ARROW_ASSIGN_OR_RAISE(std::optional<EventColumn> column, ParseLogical(name.text(), parameters));
    if (!column) column = DebeziumColumn(type.text());
    if (!column) {
      const bool is_array = type.text() == "array";
      ARROW_ASSIGN_OR_RAISE(column,
                            ParseNested(type.text(), fields, is_array ? items : values, depth));
    }
    column->name = field.text();
    column->is_required = is_optional.text() == "false";
    if (!IsNull(fallback)) column->default_text = std::string(fallback.text());
    return std::move(*column);
  }

  // Nothing for a logical type whose values need no decoding, such as a UUID.
  Result<std::optional<EventColumn>> ParseLogical(std::string_view name, const Cell& parameters) {
    if (!name.starts_with("io.debezium.") && !name.starts_with("org.apache.kafka.connect.data."))
      return std::nullopt;
    name.remove_prefix(name.rfind('.') + 1);
    std::array<Cell, 3> given;
    if (!IsNull(parameters)) {
      ARROW_ASSIGN_OR_RAISE(
          given, MembersOf(parameters, unescaped_, "scale", "connect.decimal.precision", "length"));
    }
    const auto number = [&](size_t i) { return ParseNumber<int32_t>(given[i].text()); };
    if (name == "Decimal") {
      const std::optional<int32_t> scale = number(0);
      if (!scale) return Error(ErrorKind::kInvalidData, "a Decimal has no scale");
      return DecimalColumn(*scale, number(1).value_or(kMaxDecimalPrecision));
    }
    std::optional<EventColumn> column = DebeziumColumn(name);
    if (column && column->spelling == Spelling::kBits) column->digits = number(2).value_or(0);
    return column;
  }

  Result<EventColumn> ParseNested(std::string_view kind, const Cell& fields, const Cell& item,
                                  int depth) {
    EventColumn column = {.spelling = Spelling::kNested};
    if (kind == "struct") {
      ARROW_ASSIGN_OR_RAISE(column.children, ParseFields(fields, depth + 1));
      std::vector<DataField> parts;
      parts.reserve(column.children.size());
      for (const EventColumn& child : column.children)
        parts.push_back({child.name, child.type.value()});
      column.type = DataType::Row(std::move(parts));
    } else if (kind == "array" || kind == "map") {
      ARROW_ASSIGN_OR_RAISE(column.children.emplace_back(), Parse(item, depth + 1));
      const DataType& type = column.children[0].type.value();
      column.type =
          kind == "array" ? DataType::Array(type) : DataType::Map(*DataType::Parse("STRING"), type);
    } else {
      return Error(ErrorKind::kInvalidData, "{} is no type of Kafka Connect", Quote(kind));
    }
    return column;
  }

  Unescaped unescaped_;
  size_t column_count_ = 0;
};

// PostgreSQL does not log a large value that an update leaves as it is. Debezium then sends this
// text, in whatever form suits the column's type.
constexpr auto kPlaceholders = std::to_array<std::string_view>({
    "__debezium_unavailable_value",
    "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==",                  // Its bytes in base64.
    "5f5f646562657a69756d5f756e617661696c61626c655f76616c7565",  // In hexadecimal.
    "b68a35a7-17ad-35b3-af2a-ae46edb4545a",                      // The UUID of that name.
    R"({"__debezium_unavailable_value":"__debezium_unavailable_value"})",
    "[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,"
    "108,117,101]",
});

bool IsPlaceholder(const Cell& cell) {
  constexpr size_t kMaxSpacedBytes = 256;
  const std::string_view text = cell.text();
  if (text.size() < kPlaceholders[0].size() || text.size() > kMaxSpacedBytes) return false;
  if (!cell.is_nested()) return std::ranges::count(kPlaceholders, text) > 0;
  std::string tight(text);
  std::erase(tight, ' ');
  const bool is_one_string = tight.starts_with("[\"") && tight.ends_with("\"]") && tight.size() > 4;
  return std::ranges::count(kPlaceholders,
                            is_one_string ? tight.substr(2, tight.size() - 4) : tight) > 0;
}

// For these types Debezium may send a null instead.
bool LacksPlaceholder(const EventColumn& source, const DataType& column_type) {
  constexpr int32_t kMaxInlineBytes = 16;  // What is no longer than a pointer stays in its row.
  if (source.spelling == Spelling::kBits) return source.digits > 8 * kMaxInlineBytes;
  const DataType& type = source.type ? *source.type : column_type;
  const bool is_geometry =
      type.kind() == TypeKind::kRow && !type.children().empty() && type.children()[0].name == "wkb";
  if (type.kind() != TypeKind::kArray) return is_geometry;
  const TypeKind item = type.children()[0].type.kind();
  if (IsText(item))
    return !source.children.empty() && source.children[0].spelling != Spelling::kPlain &&
           source.children[0].spelling != Spelling::kJsonText;
  return !IsBinary(item) && item != TypeKind::kInt && item != TypeKind::kBigInt &&
         item != TypeKind::kDate;
}

class DebeziumFormat final : public EventFormat {
 public:
  explicit DebeziumFormat(std::vector<EventColumn> stated)
      : stated_(std::move(stated)),
        without_schema_(std::make_shared<EventSchema>(stated_, Spelling::kUnstated)) {}

  Status Parse(ChangeEvent& event) override {
    unescaped_.clear();
    Cell payload(Cell::Kind::kObject, event.text);
    ARROW_ASSIGN_OR_RAISE(Members members, MembersOfEvent(payload));
    const Cell schema = members[0];
    if (!IsAbsent(members[1])) {
      payload = members[1];
      if (IsNull(payload)) return Status::OK();
      ARROW_ASSIGN_OR_RAISE(members, MembersOfEvent(payload));
    }
    const auto& [no_schema, no_payload, op, before, after, source] = members;
    if (source.kind() == Cell::Kind::kObject) {
      ARROW_ASSIGN_OR_RAISE(const auto name,
                            MembersOf(source, unescaped_, "db", "schema", "table", "connector"));
      event.is_of_postgresql = name[3].text() == "postgresql";
      if (!IsNull(name[2])) event.source_table = QualifiedName({name[0], name[1], name[2]});
    }
    if (IsNull(op)) return ParseNotice(payload, event);
    ARROW_RETURN_NOT_OK(ParseChange(op.text(), {before, after}, event));
    return event.rows.empty() ? Status::OK() : SchemaOf(schema).Value(&event.schema);
  }

  bool lists_only_changes() const override { return false; }

  Status CheckIsValue(const Cell& cell, const EventColumn& source, const DataType& type,
                      bool lacks_old_row) const override {
    const bool is_in_doubt = IsNull(cell) && lacks_old_row && LacksPlaceholder(source, type);
    if (!is_in_doubt && !IsPlaceholder(cell)) return Status::OK();
    return Error(
        ErrorKind::kInvalidData,
        "{} a large value that PostgreSQL did not log; give the source's table REPLICA "
        "IDENTITY FULL",
        is_in_doubt ? "its null may stand for" : "__debezium_unavailable_value stands for");
  }

 private:
  using Members = std::array<Cell, 6>;

  Result<Members> MembersOfEvent(const Cell& object) {
    return MembersOf(object, unescaped_, "schema", "payload", "op", "before", "after", "source");
  }

  static Status ParseChange(std::string_view op, RowChange row, ChangeEvent& event) {
    using Kind = ChangeEvent::Kind;
    if (op == "m") return Status::OK();  // A message that an application wrote to the log.
    if (op == "t") {
      event.kind = Kind::kTruncation;
      return Status::OK();
    }
    if (op != "r" && op != "c" && op != "u" && op != "d")
      return Error(ErrorKind::kInvalidData, "the 'op' {} is none of r, c, u, d, t and m",
                   Quote(op));
    event.kind = op == "d" ? Kind::kDelete : Kind::kInsert;
    if (op == "u") event.kind = Kind::kUpdate;
    if (event.kind == Kind::kInsert) row.before = {};
    if (event.kind == Kind::kDelete) row.after = {};
    if ((op == "d" ? row.before : row.after).kind() != Cell::Kind::kObject) {
      return Error(ErrorKind::kInvalidData, "the 'op' {} needs an object in '{}'", Quote(op),
                   op == "d" ? "before" : "after");
    }
    event.rows.push_back(row);
    return Status::OK();
  }

  // Heartbeats, the bounds of transactions and changes of the schema have no `op`.
  Status ParseNotice(const Cell& payload, ChangeEvent& event) {
    ARROW_ASSIGN_OR_RAISE(const auto members, MembersOf(payload, unescaped_, "ddl", "tableChanges",
                                                        "data_collections"));
    const auto& [ddl, table_changes, data_collections] = members;
    if (!IsNull(ddl)) return NoteStatement(ddl.text(), event);
    if (!IsAbsent(table_changes) || !IsAbsent(data_collections)) return Status::OK();
    bool is_heartbeat = false;
    JsonScanner(payload.text(), unescaped_).ForEachMember([&](std::string_view key, const Cell&) {
      is_heartbeat = key == "ts_ms" || key == "ts_us" || key == "ts_ns";
      return is_heartbeat;
    });
    if (is_heartbeat) return Status::OK();
    return Error(ErrorKind::kInvalidData, "it has no 'op', so it is no change event of Debezium");
  }

  Result<std::shared_ptr<const EventSchema>> SchemaOf(const Cell& schema) {
    if (IsNull(schema)) return without_schema_;
    if (last_schema_ && schema.text() == last_schema_text_) return last_schema_;
    ARROW_ASSIGN_OR_RAISE(std::vector<EventColumn> columns,
                          Annotate(ConnectSchemaParser().ParseEnvelope(schema), "'schema'"));
    for (EventColumn& column : columns) {
      if (const auto stated = without_schema_->names.Find(column.name)) {
        const EventColumn given = std::exchange(column, stated_[*stated]);
        column.name = given.name;
        column.is_required = given.is_required;
        column.default_text = given.default_text;
      }
    }
    last_schema_text_ = schema.text();
    last_schema_ = std::make_shared<EventSchema>(std::move(columns), Spelling::kUnstated);
    return last_schema_;
  }

  std::vector<EventColumn> stated_;
  std::shared_ptr<const EventSchema> without_schema_;
  std::string last_schema_text_;
  std::shared_ptr<const EventSchema> last_schema_;
  Unescaped unescaped_;
};

}  // namespace

Result<std::unique_ptr<EventFormat>> MakeDebeziumFormat(const Options& source_types) {
  std::vector<EventColumn> stated;
  for (const auto& [name, text] : source_types) {
    // The name of an array's type is that of its items, followed by [].
    const bool is_array = text.ends_with("[]");
    std::optional<EventColumn> column =
        StatedColumn(std::string_view(text).substr(0, text.size() - (is_array ? 2 : 0)));
    if (!column) {
      std::string known = "Decimal(SCALE)";
      for (const DebeziumType& type : kDebeziumTypes) known += Format(", {}", type.name);
      return Error(ErrorKind::kInvalidArgument, "`source_types` has {} for column {}, but takes {}",
                   Quote(text), Quote(name), known);
    }
    stated.push_back(is_array ? EventColumn{.spelling = Spelling::kNested,
                                            .type = DataType::Array(column->type.value()),
                                            .children = {*column}}
                              : *column);
    stated.back().name = name;
  }
  return std::make_unique<DebeziumFormat>(std::move(stated));
}

}  // namespace headrace
