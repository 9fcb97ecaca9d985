// Canal's flat messages, each with the rows of one event of MySQL's binary log:
//
//   {"type": "UPDATE", "isDdl": false, "database": "shop", "table": "orders", "pkNames": ["id"],
//    "mysqlType": {"id": "int", "n": "int"}, "data": [{"id": "1", "n": "3"}], "old": [{"n": "2"}]}
//
// Each value is a string. `old` has, for each row, the columns that have changed.

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ingest/changes/change_event.h"
#include "ingest/changes/json_parts.h"

namespace headrace {
namespace {

struct MysqlType {
  std::string_view name;
  std::string_view type;
  std::string_view unsigned_type = {};
};

// Any other type is text.
constexpr auto kMysqlTypes = std::to_array<MysqlType>({
    {"bool", "TINYINT"},
    {"boolean", "TINYINT"},
    {"tinyint", "TINYINT", "SMALLINT"},
    {"smallint", "SMALLINT", "INT"},
    {"mediumint", "INT"},
    {"int", "INT", "BIGINT"},
    {"integer", "INT", "BIGINT"},
    {"bigint", "BIGINT", "DECIMAL(20, 0)"},
    {"serial", "DECIMAL(20, 0)"},
    {"bit", "BIGINT"},
    {"year", "INT"},
    {"float", "FLOAT"},
    {"real", "DOUBLE"},
    {"double", "DOUBLE"},
    {"date", "DATE"},
    {"time", "TIME(3)"},
    {"datetime", "TIMESTAMP(6)"},
    {"timestamp", "TIMESTAMP(6)"},
});

constexpr auto kMysqlBinaryTypes = std::to_array<std::string_view>(
    {"binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob", "geometry", "point",
     "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection",
     "geomcollection"});

// The labels in "'a','it''s'". Canal's own parser of DDL may put them in double quotes.
std::vector<std::string> LabelsIn(std::string_view list) {
  std::vector<std::string> labels;
  for (size_t i = 0; i < list.size(); ++i) {
    const char quote = list[i];
    if (quote != '\'' && quote != '"') continue;
    std::string& label = labels.emplace_back();
    for (++i; i < list.size(); ++i) {
      const bool is_doubled = i + 1 < list.size() && list[i + 1] == list[i];
      if (list[i] == quote && !is_doubled) break;
      label += list[i];
      if (is_doubled && (list[i] == quote || list[i] == '\\')) ++i;
    }
  }
  return labels;
}

// Takes a type such as "decimal(10,2) unsigned".
EventColumn MysqlColumn(std::string_view column_name, std::string_view text) {
  const std::string name = AsciiLower(text.substr(0, text.find_first_of("( ")));
  const size_t open = text.find('(');
  const std::string_view arguments =
      open == std::string_view::npos ? "" : text.substr(open + 1, text.rfind(')') - open - 1);
  EventColumn column = {std::string(column_name), Spelling::kPlain};
  std::string type = "STRING";
  if (name == "decimal" || name == "numeric" || name == "fixed" || name == "dec") {
    // Some releases give no digits, whatever the column has.
    if (!arguments.empty()) type = Format("DECIMAL({})", arguments);
  } else if (name == "enum" || name == "set") {
    column.labels = LabelsIn(arguments);
    if (!column.labels.empty()) column.spelling = name == "set" ? Spelling::kSet : Spelling::kEnum;
  } else if (name == "json") {
    column.spelling = Spelling::kJsonText;
  } else if (name == "bit" && arguments == "64") {
    type = "DECIMAL(20, 0)";
  } else if (std::ranges::count(kMysqlBinaryTypes, name) > 0) {
    column.spelling = Spelling::kLatin1;
    type = "BYTES";
  } else if (const auto* found = std::ranges::find(kMysqlTypes, name, &MysqlType::name);
             found != kMysqlTypes.end()) {
    const bool is_unsigned = AsciiLower(text).find("unsigned") != std::string::npos;
    type = is_unsigned && !found->unsigned_type.empty() ? found->unsigned_type : found->type;
  }
  // A number that no DECIMAL holds is kept as text.
  column.type = DataType::Parse(type).ValueOr(*DataType::Parse("STRING"));
  return column;
}

class CanalFormat final : public EventFormat {
 public:
  Status Parse(ChangeEvent& event) override {
    using Kind = ChangeEvent::Kind;
    unescaped_.clear();
    ARROW_ASSIGN_OR_RAISE(const auto members,
                          MembersOf({Cell::Kind::kObject, event.text}, unescaped_, "type", "data",
                                    "old", "mysqlType", "pkNames", "database", "table", "sql"));
    const auto& [type, data, old, types, keys, database, table, sql] = members;
    if (!IsNull(table) && !table.text().empty())
      event.source_table = QualifiedName({database, table});
    if (type.text() == "INSERT" || type.text() == "INIT") {
      event.kind = Kind::kInsert;
    } else if (type.text() == "UPDATE") {
      event.kind = Kind::kUpdate;
    } else if (type.text() == "DELETE") {
      event.kind = Kind::kDelete;
    } else if (IsNull(type)) {
      return Error(ErrorKind::kInvalidData, "it has no 'type', so it is no change event of Canal");
    } else {
      return ParseOther(type.text(), sql.text(), event);
    }
    if (IsNull(data)) {
      return Error(ErrorKind::kInvalidData,
                   "the {} has no 'data'; MySQL must log rows, with binlog_format=ROW",
                   type.text());
    }
    ARROW_RETURN_NOT_OK(ParseRows(data, old, event));
    return SchemaOf(types, keys).Value(&event.schema);
  }

  bool lists_only_changes() const override { return true; }

  Status CheckIsValue(const Cell& /*cell*/, const EventColumn& /*source*/, const DataType& /*type*/,
                      bool /*lacks_old_row*/) const override {
    return Status::OK();
  }

 private:
  static Status ParseOther(std::string_view type, std::string_view sql, ChangeEvent& event) {
    constexpr auto kWithoutRows =
        std::to_array<std::string_view>({"ALTER", "CREATE", "CINDEX", "DINDEX", "QUERY", "GTID",
                                         "XACOMMIT", "XAROLLBACK", "MHEARTBEAT", "TIDB_WATERMARK"});
    if (type == "ALTER" && sql.empty()) {
      event.statement = type;
    } else if (type == "TRUNCATE") {
      event.kind = ChangeEvent::Kind::kTruncation;
    } else if (type == "ERASE" || type == "RENAME") {
      return Error(ErrorKind::kInvalidData, "the {} {} drops or renames the source's table", type,
                   Quote(sql));
    } else if (std::ranges::count(kWithoutRows, type) > 0) {
      // An ALTER that starts with an index has the type of that, whatever else it does.
      return NoteStatement(sql, event);
    } else {
      return Error(ErrorKind::kInvalidData, "{} is no 'type' of Canal", Quote(type));
    }
    return Status::OK();
  }

  Status ParseRows(const Cell& data, const Cell& old, ChangeEvent& event) {
    std::vector<RowChange>& rows = event.rows;
    ARROW_RETURN_NOT_OK(VisitElements(data, unescaped_, [&](const Cell& row) {
      if (rows.size() == kMaxEventRows)
        return Error(ErrorKind::kInvalidData, "the event has more than {} rows", kMaxEventRows);
      if (row.kind() != Cell::Kind::kObject) return NotJsonOfKind(row, "object");
      rows.push_back(event.kind == ChangeEvent::Kind::kDelete ? RowChange{row, {}}
                                                              : RowChange{{}, row});
      return Status::OK();
    }));
    if (event.kind != ChangeEvent::Kind::kUpdate || IsNull(old)) return Status::OK();
    size_t count = 0;
    ARROW_RETURN_NOT_OK(VisitElements(old, unescaped_, [&](const Cell& row) {
      if (row.kind() != Cell::Kind::kObject && !IsNull(row)) return NotJsonOfKind(row, "object");
      if (count < rows.size()) rows[count].before = row;
      ++count;
      return Status::OK();
    }));
    if (count == rows.size()) return Status::OK();
    return Error(ErrorKind::kInvalidData, "'old' has {} rows for the {} of 'data'", count,
                 rows.size());
  }

  Result<std::shared_ptr<const EventSchema>> SchemaOf(const Cell& types, const Cell& keys) {
    if (last_schema_ && types.text() == last_types_ && keys.text() == last_keys_)
      return last_schema_;
    ARROW_RETURN_NOT_OK(CheckSchemaSize(types));
    ARROW_RETURN_NOT_OK(CheckSchemaSize(keys));
    std::vector<EventColumn> columns;
    const auto add_column = [&](std::string_view name, const Cell& type) {
      if (columns.size() == kMaxInputColumns)
        return Error(ErrorKind::kInvalidData, "it has more than {} columns", kMaxInputColumns);
      columns.push_back(MysqlColumn(name, type.text()));
      return Status::OK();
    };
    if (!IsNull(types))
      ARROW_RETURN_NOT_OK(Annotate(VisitMembers(types, unescaped_, add_column), "'mysqlType'"));
    auto schema = std::make_shared<EventSchema>(std::move(columns), Spelling::kPlain);
    const auto add_key = [&](const Cell& name) {
      schema->primary_keys.emplace_back(name.text());
      return Status::OK();
    };
    if (!IsNull(keys))
      ARROW_RETURN_NOT_OK(Annotate(VisitElements(keys, unescaped_, add_key), "'pkNames'"));
    last_types_ = types.text();
    last_keys_ = keys.text();
    last_schema_ = std::move(schema);
    return last_schema_;
  }

  std::string last_types_;
  std::string last_keys_;
  std::shared_ptr<const EventSchema> last_schema_;
  Unescaped unescaped_;
};

}  // namespace

std::unique_ptr<EventFormat> MakeCanalFormat() { return std::make_unique<CanalFormat>(); }

}  // namespace headrace
