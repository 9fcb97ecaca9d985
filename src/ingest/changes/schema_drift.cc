#include "ingest/changes/schema_drift.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "base/error.h"
#include "base/text.h"
#include "headrace/read.h"
#include "options/drift_option.h"
#include "types/fields.h"

namespace headrace {
namespace {

using SqlTokens = std::span<const std::string_view>;

bool IsSqlWordByte(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

// The size of the comment with which `sql` starts, or 0. MySQL runs what is in /*!80000 ... */, so
// only the marks of that are a comment.
size_t SizeOfSqlComment(std::string_view sql) {
  const auto size_up_to = [&](std::string_view end) {
    return std::min(sql.find(end, 1), sql.size()) + end.size();
  };
  if (sql.starts_with("/*!")) return sql.find_first_not_of("0123456789", 3);
  if (sql.starts_with("*/")) return 2;
  if (sql.starts_with("/*")) return size_up_to("*/");
  return sql.starts_with("--") || sql.starts_with('#') ? size_up_to("\n") : 0;
}

size_t SizeOfSqlToken(std::string_view sql) {
  const char first = sql[0];
  if (IsSqlWordByte(first)) return std::ranges::find_if_not(sql, IsSqlWordByte) - sql.begin();
  if (first != '\'' && first != '"' && first != '`') return 1;
  size_t size = 1;
  while (size < sql.size() && sql[size] != first) size += sql[size] == '\\' && first != '`' ? 2 : 1;
  return size + 1;
}

// Words, quoted texts and single marks, without comments.
std::vector<std::string_view> SqlTokensOf(std::string_view sql) {
  std::vector<std::string_view> tokens;
  while (!(sql = Trim(sql)).empty()) {
    size_t size = SizeOfSqlComment(sql);
    if (size == 0) {
      size = SizeOfSqlToken(sql);
      tokens.push_back(sql.substr(0, size));
    }
    sql.remove_prefix(std::min(size, sql.size()));
  }
  return tokens;
}

bool IsTokenAmong(SqlTokens tokens, size_t position,
                  std::initializer_list<std::string_view> words) {
  return position < tokens.size() && std::ranges::count(words, tokens[position]) > 0;
}

// Whether the older rows get a value in a column of this definition.
bool FillsColumn(SqlTokens definition) {
  for (size_t i = 0; i < definition.size(); ++i) {
    const bool is_before_null = IsTokenAmong(definition, i + 1, {"null"});
    if (definition[i] == (is_before_null ? "not" : "default") ||
        IsTokenAmong(definition, i, {"as", "auto_increment", "identity", "primary", "serial"}))
      return true;
  }
  return false;
}

// Takes one of the actions of ALTER TABLE.
bool ActionChangesRows(SqlTokens action) {
  if (IsTokenAmong(action, 1, {"index", "key", "foreign", "check", "constraint"})) return false;
  if (IsTokenAmong(action, 0, {"add"}))
    return !IsTokenAmong(action, 1, {"primary", "partition"}) && FillsColumn(action);
  if (IsTokenAmong(action, 0, {"alter"}))
    return std::ranges::count(action, "default") == 0 && std::ranges::count(action, "type") > 0;
  return IsTokenAmong(action, 0,
                      {"drop", "rename", "modify", "change", "convert", "truncate", "exchange",
                       "discard", "import"});
}

}  // namespace

bool MayChangeStoredRows(std::string_view statement) {
  const std::string sql = AsciiLower(statement);
  const std::vector<std::string_view> all = SqlTokensOf(sql);
  SqlTokens tokens = all;
  if (IsTokenAmong(tokens, 0, {"truncate"})) return true;
  if (IsTokenAmong(tokens, 0, {"drop", "rename"}))
    return IsTokenAmong(tokens, 1, {"table", "tables"});
  if (!IsTokenAmong(tokens, 0, {"alter"})) return false;
  size_t position = IsTokenAmong(tokens, 1, {"online", "offline"}) ? 2 : 1;
  // With IGNORE, a new unique index deletes the rows that do not fit it.
  if (!IsTokenAmong(tokens, position, {"table"})) return IsTokenAmong(tokens, position, {"ignore"});
  position += IsTokenAmong(tokens, position + 1, {"if"}) ? 4 : 2;
  while (IsTokenAmong(tokens, position, {"."})) position += 2;
  tokens = tokens.subspan(std::min(position, tokens.size()));

  int depth = 0;
  size_t begin = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    depth += (tokens[i] == "(" ? 1 : 0) - (tokens[i] == ")" ? 1 : 0);
    if (depth != 0 || tokens[i] != ",") continue;
    if (ActionChangesRows(tokens.subspan(begin, i - begin))) return true;
    begin = i + 1;
  }
  return ActionChangesRows(tokens.subspan(begin));
}

Status WouldDrift(std::string_view cause) {
  return Error(ErrorKind::kInvalidData,
               "{}, and no event says what became of the older rows; copy the source into a new "
               "table, or set the option {} to keep them as they are",
               cause, Quote(kAllowDriftOption));
}

void MirrorContent::NoteRows(const arrow::RecordBatch& rows) {
  has_rows_ = true;
  for (int i = 0; i < rows.num_columns(); ++i) columns_[rows.column_name(i)] = true;
}

void MirrorContent::NoteTruncation() {
  is_sampled_ = true;
  stored_.reset();
  has_rows_ = false;
  columns_.clear();
}

// A few rows answer for most columns.
Status MirrorContent::SampleStoredRows() {
  constexpr int64_t kSampleRows = 64;
  if (std::exchange(is_sampled_, true)) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const std::optional<Table> table, series_->CommittedTable());
  if (!table) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const auto batches, table->NewReadBuilder().WithLimit(kSampleRows).Read());
  for (const auto& next : *batches) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, next);
    if (rows->num_rows() == 0) continue;
    stored_ = table;
    has_rows_ = true;
    for (int i = 0; i < rows->num_columns(); ++i) {
      if (rows->column(i)->null_count() < rows->num_rows()) columns_[rows->column_name(i)] = true;
    }
  }
  return Status::OK();
}

Result<bool> MirrorContent::HasRows() {
  if (!has_rows_) ARROW_RETURN_NOT_OK(SampleStoredRows());
  return has_rows_;
}

Result<bool> MirrorContent::HasColumn(const std::string& name) {
  if (!columns_.contains(name)) ARROW_RETURN_NOT_OK(SampleStoredRows());
  const auto [column, is_new] = columns_.try_emplace(name, false);
  if (!is_new || !stored_ || !FindField(stored_->schema().fields, name)) return column->second;
  ARROW_ASSIGN_OR_RAISE(const auto batches,
                        stored_->NewReadBuilder().WithProjection({name}).Read());
  for (const auto& next : *batches) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, next);
    column->second = rows->column(0)->null_count() < rows->num_rows();
    if (column->second) break;
  }
  return column->second;
}

}  // namespace headrace
